// Issues as work: the backlog, Up Next, the drain and epics, as the server wires them in.
import { every } from "../../base/clock";
import type { Migration } from "../../base/database";
import type { Feature, Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import type { Setting } from "../../base/setting";
import { Drain } from "../drain/driver";
import { startDrain } from "../drain/follow";
import { herdPorts } from "../drain/herd-ports";
import type { Gate } from "../drain/ports";
import { drainRoutes } from "../drain/routes";
import { drainSettings } from "../drain/settings";
import { intakeTable, loadRecords } from "../drain/store";
import { draftExtension, draftRoutes } from "../epics/draft-routes";
import { Drafts, draftsTable } from "../epics/drafts";
import { epicRoutes } from "../epics/routes";
import { Backlogs } from "./backlog";
import { issueExtension, warnOfInjection } from "./extension";
import type { Parts } from "./parts";
import { issueRoutes } from "./routes";
import { hidden, skipCliPicker } from "./settings";
import { MAX_AGE_MS, UpNext } from "./up-next";

export const issueMigrations: Migration[] = [intakeTable, draftsTable];

export const issueSettings: Setting[] = [hidden, skipCliPicker, ...drainSettings];

export type IssuesApi = ReturnType<typeof issueRoutes> &
  ReturnType<typeof drainRoutes> &
  ReturnType<typeof epicRoutes> &
  ReturnType<typeof draftRoutes>;

export interface Intake extends Feature<IssuesApi> {
  /** Add to it while features are created. */
  gates: Gate[];
  /** Has the drain ask its gates again now. */
  retry(repoPath: string): void;
}

export async function createIssues(parts: Parts): Promise<Intake> {
  const { herd } = parts;
  const drain = new Drain(herdPorts(parts), await loadRecords(herd.context.db));
  const [backlogs, upNext, drafts] = [new Backlogs(parts), new UpNext(parts, drain), new Drafts(parts)];
  herd.extensions.push(issueExtension(parts, drain), draftExtension(drafts));
  return {
    gates: drain.ports.gates,
    retry(repoPath) {
      drain.desks.get(repoPath)?.troubles.delete("start");
      drain.poke(repoPath);
    },
    routes: {
      ...issueRoutes(parts, drain, backlogs, upNext),
      ...drainRoutes(parts, drain),
      ...epicRoutes(parts, drain),
      ...draftRoutes(herd, drafts),
    },
    async start() {
      const stopFollowing = followChanges(parts, drain, backlogs, upNext);
      const stopDrain = await startDrain(parts, drain);
      return async () => {
        await stopFollowing();
        await stopDrain();
      };
    },
  };
}

function followChanges(parts: Parts, drain: Drain, backlogs: Backlogs, upNext: UpNext): Stop {
  const { events, clock, presence } = parts.herd.context;
  const changedOnForge = (repoPath: string): void => {
    backlogs.expire(repoPath);
    if (presence.anyoneActive()) upNext.reread(repoPath);
    else upNext.expire();
  };
  drain.listeners.add((repoPath, hasEnded) => (hasEnded ? changedOnForge(repoPath) : upNext.changed()));
  parts.pulls.deliveries.add(changedOnForge);
  const releases = [
    events.on("session:new", (session) => session.host || warnOfInjection(parts, session)),
    events.on("session:changed", ({ id, changes }) => {
      if (changes.archiveReason === "merged") backlogs.expire(parts.herd.live.get(id)?.record.repoPath ?? "");
    }),
    events.on("settings:changed", ({ keys }) => {
      if (!keys.includes(hidden.key)) return;
      upNext.expire();
      upNext.changed();
      events.publish("backlog:update", {});
    }),
    every(clock, MAX_AGE_MS, () => {
      if (upNext.hasRead && presence.anyoneActive()) inBackground("Reading issues", upNext.refresh());
    }),
  ];
  return () => releases.forEach((release) => release());
}
