// What follows from the start and the end of a turn.
import { inBackground } from "../../base/log";
import { truncate } from "../../base/text";
import type { Herd } from "../herd";
import { checkpointTurn } from "../history/checkpoints";
import { indexMessages } from "../history/search";
import { currentBranch, workspaceExists } from "../worktree/create";
import { diffSize } from "../worktree/diff";
import { followTranscript, locateConversation } from "./conversation";
import type { LiveSession } from "./live";
import { terminalActivity } from "./projection";

/** Both CLIs write the end of a turn to the transcript within about 100 ms of reporting it. */
const SETTLE_MS = 350;
/** A prompt's hook can come before the record of its turn. If none follows in this time, the prompt was turned down. */
const TURN_START_MS = 3000;
/** Edits come in bursts, and each look at the worktree costs a few runs of git. */
const EDIT_BURST_MS = 300;

/** Notices a turn starting or ending. It runs on each change of the terminal, so that no short turn is missed. */
export function trackTurn(herd: Herd, session: LiveSession): void {
  const { record } = session;
  const terminal = record.stage === "agent" && !record.terminal ? session.terminal : null;
  if (!terminal) return;
  const state = terminalActivity(session, herd.now());
  const inTurn = state === "working" || state === "blocked";
  const ended = !inTurn && (session.inTurn || terminal.state.turns > session.turnsSeen);
  session.inTurn = inTurn;
  session.turnsSeen = terminal.state.turns;
  if (inTurn && session.expectsTurn) unsettle(herd, session);
  if (!ended) return;
  session.activity = null;
  session.askedCommands = [];
  session.turnEnded = true;
  unsettle(herd, session);
  inBackground("Looking at the worktree after a turn", reviewWorktree(herd, session));
}

/** Marks the transcript as behind. Until it has been read, the session counts as working and asks nothing. */
export function unsettle(
  herd: Herd,
  session: LiveSession,
  { expectsTurn = false }: { expectsTurn?: boolean } = {},
): void {
  session.settled = false;
  session.expectsTurn = expectsTurn;
  const ticket = ++session.settleTicket;
  const settle = async (): Promise<void> => {
    try {
      if (!session.record.conversation?.transcriptPath || !session.hooked) await locateConversation(herd, session);
      await followTranscript(herd, session);
    } finally {
      if (ticket === session.settleTicket) Object.assign(session, { settled: true, expectsTurn: false });
      herd.changed(session);
    }
    if (session.settled && session.turnEnded && !session.inTurn) await finishTurn(herd, session);
  };
  session.own(
    "settle",
    herd.context.clock.after(expectsTurn ? TURN_START_MS : SETTLE_MS, () =>
      inBackground("Reading a transcript", settle()),
    ),
  );
}

async function finishTurn(herd: Herd, session: LiveSession): Promise<void> {
  session.turnEnded = false;
  session.hooked = false;
  const { transcript, turnsSeen, view } = session;
  const spoke = transcript?.lastMessage != null;
  await herd.update(session, ({ prompted }) => ({ transcript, turnsSeen, prompted: prompted || spoke }));
  if (!session.record.prompted) return;
  herd.context.events.publish("session:turn-ended", { id: session.id });
  const failure = view?.session.haltMessage;
  const said = failure ?? view?.question?.text ?? transcript?.lastMessage;
  const what = failure ? "The turn failed" : view?.question ? "The agent asked" : "The turn ended";
  await herd.tell(
    session.id,
    failure ? "turn-failed" : "turn-ended",
    said ? `${what}: ${truncate(said, 200)}` : `${what}.`,
  );
  await indexMessages(herd, session);
}

async function reviewWorktree(herd: Herd, session: LiveSession): Promise<void> {
  await checkpointTurn(herd, session);
  await measureWorktree(herd, session);
}

/** The agent has run a tool that can change files. */
export function noticeEdit(herd: Herd, session: LiveSession): void {
  if (session.owns("edited")) return;
  const measure = (): void => {
    session.own("edited", null);
    inBackground("Measuring a diff", measureWorktree(herd, session));
  };
  session.own("edited", herd.context.clock.after(EDIT_BURST_MS, measure));
}

/** Brings the branch and the size of the diff up to date. */
export async function measureWorktree(herd: Herd, session: LiveSession): Promise<void> {
  if (session.measureQueued) return;
  session.measureQueued = true;
  await herd.serial.run(`worktree ${session.id}`, async () => {
    session.measureQueued = false;
    const workspace = herd.workspace(session.record);
    if (herd.findLive(session.id) !== session || !workspaceExists(workspace)) return;
    herd.context.events.publish("session:edited", { id: session.id });
    const branch = (await currentBranch(workspace)) ?? workspace.branch;
    await herd.update(session, { branch, diffSize: await diffSize({ ...workspace, branch }) });
  });
}
