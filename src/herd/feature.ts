// The herd as the server wires it in.
import { every } from "../base/clock";
import type { Context } from "../base/context";
import type { Feature, Stop } from "../base/feature";
import { inBackground, log } from "../base/log";
import { Herd } from "./herd";
import { checkWorktrees, prune } from "./housekeeping";
import { loadPending } from "./outbox/steers";
import { reconcile } from "./reconcile";
import { type HerdApi, herdRoutes } from "./routes";
import { finishArchiving } from "./sessions/archive";
import { followTranscript, locateConversation } from "./sessions/conversation";
import { undoStart } from "./sessions/create";
import { settleDispatches } from "./sessions/dispatches";
import { LiveSession } from "./sessions/live";
import { designation, type SessionRecord } from "./sessions/record";
import { readScreen } from "./sessions/screen";
import { reconnect } from "./sessions/terminal";
import { trackTurn, unsettle } from "./sessions/turns";
import { terminalSockets } from "./terminal-routes";

const CHECK_WORKTREES_MS = 30_000;
const PRUNE_MS = 6 * 3600_000;

export function createHerd(context: Context, addresses: Herd["addresses"]): Herd {
  return new Herd(context, addresses, reconcile);
}

export function herdFeature(herd: Herd): Feature<HerdApi> {
  return { routes: herdRoutes(herd), sockets: terminalSockets(herd), start: () => startHerd(herd) };
}

/** Takes up the stored sessions where they stand. Gives what lets go of them again, leaving their agents running. */
async function startHerd(herd: Herd): Promise<Stop> {
  const { clock, events } = herd.context;
  const records = await herd.records.open();
  await Promise.all(
    records.map((record) =>
      adopt(herd, record).catch((error) => log.warn(`Taking up ${designation(record)} failed`, error)),
    ),
  );
  await settleDispatches(herd);
  const count = herd.views().filter((view) => view.session.liveness === "stranded").length;
  if (count > 0) log.info(`${count} session(s) lost their terminal. \`shepherd revive\` resumes them.`);

  const releases = [
    every(clock, CHECK_WORKTREES_MS, () => checkWorktrees(herd, herd.live.values())),
    every(clock, PRUNE_MS, () => inBackground("Pruning", prune(herd))),
    events.on("settings:changed", () => herd.live.forEach((session) => herd.changed(session))),
  ];
  return async () => {
    herd.stopped = true;
    for (const release of releases) release();
    await herd.serial.idle();
    for (const session of herd.live.values()) session.releaseAll();
  };
}

async function adopt(herd: Herd, record: SessionRecord): Promise<void> {
  const session = new LiveSession(record, null, herd.now());
  if (record.unfinished === "creating") return undoStart(herd, session);
  if (record.unfinished === "removing") return finishArchiving(herd, session);
  session.transitions++;
  herd.live.set(session.id, session);
  try {
    session.pending = await loadPending(herd, session.id);
    await reconnect(herd, session);
    checkWorktrees(herd, [session]);
    if (record.terminal) return;
    session.provider = herd.provider(record.agentProvider);
    await readScreen(herd, session);
    await locateConversation(herd, session);
    // A long backlog of transcript must not hold up the start; until it is read, the session counts as working.
    if (session.terminal && session.terminal.state.turns > record.turnsSeen) unsettle(herd, session);
    inBackground("Reading a transcript", followTranscript(herd, session));
    trackTurn(herd, session);
  } finally {
    session.view = herd.project(session);
    session.transitions--;
    herd.changed(session);
  }
}
