// Pull requests, the critic and autopilot, as the server wires them in.
import { every } from "../../base/clock";
import type { Feature, Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import type { Herd } from "../../herd/herd";
import { removeTree } from "../../herd/worktree/disk";
import { standAsideForSlot } from "../autopilot/heavy-slot";
import { classifier } from "../autopilot/role";
import { followOwnerless, reposReviewingAll } from "../critic/ownerless";
import { critic } from "../critic/role";
import { criticRoutes, subjectOf } from "../critic/routes";
import type { Jobs } from "../jobs/feature";
import { PullDriver } from "./driver";
import { pullsExtension } from "./extension";
import { Forges } from "./forges";
import { gitPort } from "./git";
import { engineConfig, policyOf, sessionPort } from "./herd-ports";
import { checkoutsDir } from "./local-check";
import { pullRoutes } from "./routes";
import { criticAllPrs } from "./settings";
import { Showing } from "./showing";
import { prunePulls, pullStore } from "./store";
import { webhookRoutes } from "./webhook-routes";

export { pullSettings } from "./settings";
export { pullMigrations } from "./store";

/** How often each repository is looked at for moved bases, and for PRs that were opened outside. */
const SWEEP_MS = 2 * 60_000;

export interface Services {
  herd: Herd;
  /** Each session's facts, `onChange`, `merge` and `claims`. `blockers(driver.facts(id))` says what stops a merge. */
  driver: PullDriver;
  /** `of(repoPath)`, and the watcher that every PR should be followed with. */
  forges: Forges;
  showing: Showing;
  /** Each is told the repository that a signed webhook delivery was about. */
  deliveries: Set<(repoPath: string) => void>;
}

export type PullsApi = ReturnType<typeof pullRoutes> &
  ReturnType<typeof webhookRoutes> &
  ReturnType<typeof criticRoutes>;

export type Pulls = Feature<PullsApi> & Services;

export async function createPulls(herd: Herd, { runner, planning }: Jobs): Promise<Pulls> {
  const { clock, db } = herd.context;
  const forges = new Forges(herd);
  const roles = { critic: runner.define(critic), classifier: runner.define(classifier) };
  const driver = new PullDriver({
    ...roles,
    clock,
    sessions: sessionPort(herd, planning),
    git: gitPort(herd, forges),
    watcher: forges.watcher,
    forge: (repoPath) => forges.of(repoPath),
    config: engineConfig(herd),
    policy: (repoPath, id) => policyOf(herd, repoPath, id),
    store: pullStore(db),
  });
  const services: Services = { herd, driver, forges, showing: new Showing(herd, driver), deliveries: new Set() };
  herd.extensions.push(pullsExtension(services));
  standAsideForSlot(herd.context.events, driver);
  driver.onChange((id) => services.showing.update(id));
  for (const role of Object.values(roles)) role.onChange(({ key }) => driver.poke(subjectOf(key)));
  return {
    ...services,
    routes: { ...pullRoutes(services), ...webhookRoutes(services), ...criticRoutes(services, roles.critic) },
    start: () => start(services),
  };
}

async function start(services: Services): Promise<Stop> {
  const { herd, driver, forges } = services;
  const { clock, db, events, settings } = herd.context;
  await Promise.all([prunePulls(db), removeTree(checkoutsDir(herd))]);

  const sweeps = new Serial();
  const sweep = (repoPath: string): void => {
    const work = async (): Promise<void> => {
      await followOwnerless(driver, repoPath, settings.get(criticAllPrs, repoPath));
      await driver.sweep(repoPath);
    };
    inBackground(`Looking at the pull requests of ${repoPath}`, sweeps.run(repoPath, work));
  };
  const sweepAll = async (): Promise<void> => {
    const inUse = [...driver.entries.values()].map(({ repoPath }) => repoPath);
    new Set([...inUse, ...(await reposReviewingAll(db))]).forEach(sweep);
  };
  const releases = [
    followSessions(services),
    every(clock, SWEEP_MS, () => inBackground("Looking at pull requests", sweepAll())),
    events.on("settings:changed", ({ repoPath, keys }) => {
      for (const id of driver.entries.keys()) driver.poke(id);
      if (repoPath && keys.includes(criticAllPrs.key)) sweep(repoPath);
    }),
  ];
  const tasks = herd.views().filter(({ session }) => !session.terminal);
  await Promise.all(tasks.map(({ session }) => driver.add(session.id, session.repoPath)));
  // Before the first read, so that a stored PR or hand-back never seems to be gone.
  for (const { session } of tasks) services.showing.update(session.id);
  (await reposReviewingAll(db)).forEach(sweep);
  return async () => {
    for (const release of releases) release();
    await Promise.all([driver.stop(), sweeps.idle()]);
    await forges.stop();
  };
}

/** Fields that change many times in a turn, and that no decision reads. */
const CHATTER = new Set(["activity", "tokens", "subagents", "diffSize", "updatedAt"]);

function followSessions({ herd, driver }: Services): () => void {
  /** The terminal's count of a person's keystrokes when the last turn ended. */
  const keystrokes = new Map([...herd.live].map(([id, { terminal }]) => [id, terminal?.state.inputs ?? 0]));
  const answered = (id: string): void => inBackground("Resuming autopilot", driver.answered(id));
  return herd.context.events.subscribe((frame) => {
    if (frame.event === "session:new") {
      const { id, repoPath, terminal } = frame.data;
      if (!terminal) inBackground("Taking up a session", driver.add(id, repoPath));
    } else if (frame.event === "session:archived") {
      keystrokes.delete(frame.data.id);
      driver.poke(frame.data.id);
    } else if (frame.event === "session:turn-ended") {
      keystrokes.set(frame.data.id, herd.live.get(frame.data.id)?.terminal?.state.inputs ?? 0);
      driver.poke(frame.data.id);
    } else if (frame.event === "session:steer") {
      const { id, steerId, state } = frame.data;
      const steer = herd.live.get(id)?.pending.find((it) => it.id === steerId);
      if (state === "waiting" && steer?.source === "operator" && driver.entries.has(id)) answered(id);
      driver.poke(id);
    } else if (frame.event === "session:block") {
      driver.poke(frame.data.id);
    } else if (frame.event === "session:changed") {
      const { id, changes } = frame.data;
      const inputs = herd.live.get(id)?.terminal?.state.inputs ?? 0;
      if (changes.status === "running" && inputs > (keystrokes.get(id) ?? 0) && driver.entries.has(id)) {
        keystrokes.set(id, inputs);
        answered(id);
      }
      if (Object.keys(changes).some((key) => !CHATTER.has(key))) driver.poke(id);
    }
  });
}
