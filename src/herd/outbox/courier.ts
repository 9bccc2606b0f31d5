// Carries the oldest steer to the agent, one step of decide.ts at a time.
import type { AgentProvider } from "../../agents/provider";
import type { Screen, Terminal } from "../../terminal/types";
import type { Herd } from "../herd";
import { locateConversation, transcriptSize } from "../sessions/conversation";
import type { LiveSession } from "../sessions/live";
import { haltOf, terminalActivity } from "../sessions/projection";
import { unsettle } from "../sessions/turns";
import type { SteerRow } from "../tables";
import { type Attempt, nextStep, type OutboxFacts, RECEIPT_MS } from "./decide";
import { acknowledge, announceSteer, changeSteer, settleSteer } from "./steers";

/** A command has no receipt, and may open a picker or redraw everything. */
const AFTER_COMMAND_MS = 1500;
/** Time for the keys that empty a composer to show. */
const AFTER_CLEARING_MS = 300;
const START_PAUSE_MS = 1000;
/** For a CLI that never draws anything, or never stops. */
const LONGEST_START_MS = 20_000;

/** Takes one step, given the screen as just read. Returns when to look again, if time alone can change anything. */
export async function carry(herd: Herd, session: LiveSession, screen: Screen | null): Promise<number | null> {
  const [steer] = session.pending;
  if (!steer) return null;
  const attempt: Attempt | null = steer.attempt === null ? null : JSON.parse(steer.attempt);
  if (attempt && (await inTranscript(herd, session, steer, attempt))) {
    unsettle(herd, session);
    await acknowledge(herd, session, steer);
    return null;
  }
  // Its receipt came while we were reading.
  if (session.pending[0] !== steer) return null;

  const { agent, provider } = session;
  const step = nextStep(outboxFacts(herd, session, steer, attempt), herd.now());
  if (step.act === "wait") {
    if (session.waitingFor !== step.reason) {
      session.waitingFor = step.reason;
      announceSteer(herd, session, steer);
    }
    return step.until ?? null;
  }
  if (step.act === "fail") await settleSteer(herd, session, steer, "failed", step.error);
  else if (step.act === "mark-sent") await acknowledge(herd, session, steer, "sent");
  else if (step.act === "forget-attempt") await changeSteer(herd, steer, { attempt: null });
  else if (!agent || !provider || !screen) return null;
  else if (step.act === "type") await type(herd, session, { steer, agent, provider, screen });
  else if (step.act === "press-enter" && attempt) {
    await changeSteer(herd, steer, { attempt: JSON.stringify({ ...attempt, enters: attempt.enters + 1 }) });
    await agent.type("\r", { guard: screen.guard });
  } else if (session.screen?.reading.kind === "composer") {
    await agent.type(provider.clearKeys(session.screen.reading.draft), { guard: screen.guard });
    session.quietUntil = herd.now() + AFTER_CLEARING_MS;
  }
  herd.changed(session);
  return null;
}

function outboxFacts(herd: Herd, session: LiveSession, steer: SteerRow, attempt: Attempt | null): OutboxFacts {
  const { record, provider } = session;
  const state = terminalActivity(session, herd.now());
  return {
    steer: { attempts: steer.attempts, attempt, expectsReceipt: provider?.transcripts != null && !steer.asCommand },
    terminalId: record.terminalId,
    agent: provider ? (session.agent?.state ?? null) : null,
    inSetup: record.stage === "setup" && state === "working",
    state: state === "working" || state === "blocked" ? state : "resting",
    // A turn that has failed holds steers at once, before the transcript has said why.
    halted: haltOf(session, true) !== null,
    reading: session.screen?.reading ?? { kind: "unknown" },
    quietUntil: Math.max(session.quietUntil, startingUntil(session)),
    emptyAtInput: record.emptyAtInput,
  };
}

/**
 * A CLI that we cannot read may drop keys while it starts, and gives no receipt. So it is first typed to once it has
 * drawn something and paused.
 */
function startingUntil({ agent, provider, screen, screenMovedAt }: LiveSession): number {
  if (!agent || provider?.transcripts || agent.state.lastTypedId !== null || agent.state.status) return 0;
  const paused = screen?.tail.length ? screenMovedAt + START_PAUSE_MS : Infinity;
  return Math.min(paused, agent.state.startedAt + LONGEST_START_MS);
}

interface Typing {
  steer: SteerRow;
  agent: Terminal;
  provider: AgentProvider;
  screen: Screen;
}

async function type(herd: Herd, session: LiveSession, { steer, agent, provider, screen }: Typing): Promise<void> {
  const { attempts } = steer;
  const transcriptPath = session.record.conversation?.transcriptPath ?? null;
  const attempt: Attempt = {
    id: crypto.randomUUID(),
    at: herd.now(),
    terminalId: session.record.terminalId,
    inputs: agent.state.inputs,
    turns: agent.state.turns,
    atRest: terminalActivity(session, herd.now()) !== "working",
    transcriptPath,
    transcriptOffset: transcriptSize(transcriptPath),
    enters: 0,
  };
  if (!(await changeSteer(herd, steer, { attempt: JSON.stringify(attempt), attempts: attempts + 1 }))) return;
  await herd.update(session, { emptyAtInput: attempt.inputs });
  const attaches = steer.source === "task" ? !session.record.parentId : steer.source === "operator";
  const keys = provider.steerKeys(steer.text, { asCommand: steer.asCommand === 1, attaches, screen });
  // From here a hook that announces a menu waits for the receipt; one that came just before stops the typing.
  const typed = herd.now() >= session.quietUntil && (await agent.type(keys, { id: attempt.id, guard: screen.guard }));
  if (!typed) {
    await changeSteer(herd, steer, { attempt: null, attempts });
  } else if (steer.asCommand || !provider.transcripts) {
    session.quietUntil = herd.now() + AFTER_COMMAND_MS;
    unsettle(herd, session);
    await acknowledge(herd, session, steer, "sent");
  }
}

/** Hooks are lost while the server is down, so the transcript has the last word on whether a steer arrived. */
async function inTranscript(herd: Herd, session: LiveSession, steer: SteerRow, attempt: Attempt): Promise<boolean> {
  const transcripts = session.provider?.transcripts;
  if (!transcripts) return false;
  const { transcriptPath: before, transcriptOffset } = attempt;
  if (before && (await transcripts.tookSteer(before, transcriptOffset, steer.text))) return true;
  const overdue = herd.now() >= attempt.at + RECEIPT_MS || attempt.terminalId !== session.record.terminalId;
  if (overdue) await locateConversation(herd, session);
  const current = session.record.conversation?.transcriptPath;
  return current != null && current !== before && transcripts.tookSteer(current, 0, steer.text);
}
