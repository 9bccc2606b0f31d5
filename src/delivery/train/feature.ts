// The merge train, as the server wires it in.
import { basename, join } from "node:path";
import type { Feature, Stop } from "../../base/feature";
import { inBackground, log } from "../../base/log";
import type { Herd } from "../../herd/herd";
import type { Notifier } from "../../herd/notifications/notifier";
import { removeTree } from "../../herd/worktree/disk";
import { overlay } from "../holds";
import type { Pulls } from "../pulls/feature";
import { Board, LAUNCH_LIFE_MS, launcherOf, wantsTrain } from "./board";
import { Conductor } from "./conductor";
import { trainGit } from "./git";
import type { MergeGuard } from "./ports";
import { trainRoutes } from "./routes";
import { autoMergeEnabled } from "./settings";
import { trainStore } from "./store";

export { trainSettings } from "./settings";
export { trainMigrations } from "./store";

export interface Services {
  herd: Herd;
  pulls: Pulls;
  conductor: Conductor;
  board: Board;
}

export type TrainApi = ReturnType<typeof trainRoutes>;

export interface Train extends Feature<TrainApi> {
  /** Each is asked before each merge. Add to it while features are created. */
  guards: MergeGuard[];
}

export async function createTrain(herd: Herd, pulls: Pulls, notifier: Notifier): Promise<Train> {
  const { db, events, stateDir } = herd.context;
  const { driver } = pulls;
  const scratchDir = join(stateDir, "train");
  await removeTree(scratchDir);
  const conductor: Conductor = new Conductor(driver, {
    git: trainGit(scratchDir),
    store: trainStore(db),
    rides(id) {
      const record = herd.findLive(id)?.record;
      if (!record || !wantsTrain(herd, record)) return false;
      const { autopilot, draftMode } = driver.ports.policy(record.repoPath, id);
      const number = driver.entries.get(id)?.record.pr?.number ?? 0;
      return autopilot && !draftMode && !launcherOf(herd, record.repoPath, number);
    },
    async steer(id, key, text) {
      if (herd.findLive(id)) await driver.ports.sessions.steer(id, { key, text, source: "train" });
    },
    async alert({ repoPath }, body, sessionId) {
      log.warn(`The merge train of ${repoPath}: ${body}`);
      const message = { title: `Merge train: ${basename(repoPath)}`, body, path: "/train" };
      notifier.send({ kind: `train ${repoPath}`, category: "ci", sessionId, compose: () => message });
    },
    landed: ({ repoPath }) => events.publish("mergetrain:landed", { repoPath }),
    changed: ({ repoPath }) => board.touch(repoPath),
  });
  const board = new Board(herd, driver, conductor);
  herd.extensions.push({
    prepare(start) {
      if (!start.automation.mergeTrainPrs) return start;
      const attended = { planGateEnabled: false, planPhase: null, autopilotEnabled: false, autoMergeEnabled: false };
      return { ...start, automation: { ...start.automation, ...attended } };
    },
    view({ id }, view) {
      const hold = board.holds.get(id);
      // Nobody need merge what the train has.
      return hold ? overlay(view.hold?.code === "ready-merge" ? { ...view, hold: null } : view, { hold }) : view;
    },
  });
  pulls.deliveries.add((repoPath) => {
    for (const run of conductor.runs()) if (run.place.repoPath === repoPath) run.reread();
  });
  const services = { herd, pulls, conductor, board };
  return { guards: conductor.guards, routes: trainRoutes(services), start: () => start(services) };
}

async function start({ herd, pulls: { driver }, conductor, board }: Services): Promise<Stop> {
  const { clock, events, settings } = herd.context;
  const launches = new Map<string, () => void>();
  const lookAgain = (): void => {
    for (const id of driver.entries.keys()) driver.poke(id);
  };
  const follow = ({
    id,
    createdAt,
    mergeTrainPrs,
  }: {
    id: string;
    createdAt: number;
    mergeTrainPrs: unknown;
  }): void => {
    if (!mergeTrainPrs) return;
    launches.set(id, clock.after(createdAt + LAUNCH_LIFE_MS - clock.now(), lookAgain));
    lookAgain();
  };
  const releases = [
    driver.onChange((id) => {
      const entry = driver.entries.get(id);
      if (entry?.record.pr) board.touch(entry.repoPath);
    }),
    events.on("session:new", follow),
    events.on("session:archived", ({ id }) => {
      board.holds.delete(id);
      launches.get(id)?.();
      if (launches.delete(id)) lookAgain();
      inBackground(
        "Showing the train",
        herd.record(id).then(({ repoPath }) => board.touch(repoPath)),
      );
    }),
    events.on("settings:changed", ({ repoPath, keys }) => {
      if (!repoPath || !keys.includes(autoMergeEnabled.key)) return;
      board.touch(repoPath);
      if (settings.get(autoMergeEnabled, repoPath)) inBackground("Starting the train", conductor.retry(repoPath));
    }),
  ];
  await conductor.start();
  for (const { session } of herd.views()) follow(session);
  for (const repoPath of new Set(herd.views().map(({ session }) => session.repoPath))) board.update(repoPath);
  return async () => {
    for (const release of [...releases, ...launches.values()]) release();
    await conductor.stop();
  };
}
