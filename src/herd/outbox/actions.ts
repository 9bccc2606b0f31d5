// What people and other agents ask of a running agent.
import { pause } from "../../base/clock";
import { Fault, toFault } from "../../base/errors";
import { log } from "../../base/log";
import { truncate } from "../../base/text";
import type { Terminal } from "../../terminal/types";
import type { Herd } from "../herd";
import { attachUploads } from "../sessions/uploads";
import { agentEnvironment } from "../sessions/environment";
import type { LiveSession } from "../sessions/live";
import { designation } from "../sessions/record";
import { resume } from "../sessions/resume";
import { readScreen } from "../sessions/screen";
import { AFTER_KEY_MS } from "../sessions/terminal";
import type { SteerRow } from "../tables";
import type { Block } from "../wire";
import { addSteer, findSteer, requeueTask, settleSteer } from "./steers";
import { requeueReturned } from "./unread";

/** How long a caller waits for the terminal to show the effect of a key, so that its next read is not stale. */
const EFFECT_MS = 3000;
const TOLD_TITLE_CHARS = 1000;

export interface SteerRequest {
  text: string;
  source: string;
  command?: boolean;
  images?: string[];
  dedupeKey?: string | null;
}

/** Queues a steer. One from the operator also brings back an agent that is gone. */
export async function steer(herd: Herd, session: LiveSession, request: SteerRequest): Promise<SteerRow> {
  const { source, dedupeKey } = request;
  const byOperator = source === "operator";
  const asCommand = byOperator && (request.command ?? (await isCommand(herd, session, request.text)));
  if (byOperator) {
    await resume(herd, session, {});
    // In setup there is no agent yet whose receipt could lift the halt.
    await herd.update(session, ({ stage, halt }) =>
      stage === "setup" && halt?.reason === "operator" ? { halt: null } : {},
    );
  }
  const text = request.text + (await attachUploads(herd, session.record.worktreePath, request.images));
  return addSteer(herd, session, { text, source, asCommand, dedupeKey });
}

/** Only a command that the agent has counts as one: "/tmp is full" stays text. */
export async function isCommand(herd: Herd, session: LiveSession, text: string): Promise<boolean> {
  const name = /^\/\S+/.exec(text)?.[0];
  if (!name || !session.provider) return false;
  const commands = await session.provider.commands(session.record.worktreePath, agentEnvironment(herd.context));
  return commands.some((command) => command.name === name);
}

export function cancelSteer(herd: Herd, session: LiveSession, steerId: string): Promise<void> {
  return herd.exclusive(session, async () => {
    const row = session.pending.find(({ id }) => id === steerId) ?? (await findSteer(herd, session.id, steerId));
    if (row.state === "failed") return herd.update(session, { steerFailedAt: null });
    if (row.state === "cancelled") return;
    if (row.state !== "waiting" || (row.attempt && session.agent)) {
      throw new Fault(409, "steer_typed", "That steer has already been typed, and cannot be taken back.");
    }
    await settleSteer(herd, session, row, "cancelled");
  });
}

/** Answers the menu on screen by number, label or free text, or else the question that ended the turn. */
export async function answer(
  herd: Herd,
  session: LiveSession,
  text: string,
  blockId?: string,
  source = "operator",
): Promise<void> {
  // The status record comes a moment before the menu is drawn.
  const drawn = (): boolean =>
    session.view?.session.lastState !== "blocked" || session.view.block?.options[0] !== undefined;
  await herd.waitUntil(session, EFFECT_MS / 3, drawn);
  const answered = await herd.exclusive(session, async () => {
    const agent = runningAgent(session);
    await readScreen(herd, session);
    await pause(herd.context.clock, session.menuReadyAt - herd.now());
    const screen = await readScreen(herd, session);
    herd.publish(session);
    const block = session.view?.session.lastState === "blocked" ? session.view.block : null;
    if (blockId !== undefined && block?.id !== blockId) throw promptChanged();
    if (!block || !screen) return null;
    const option = pick(block.options, text);
    const keys = option?.send ?? (block.takesText ? session.provider?.answerKeys(text, screen) : undefined);
    if (keys === undefined) throw noSuchOption(block, text);
    if (!(await agent.type(keys, { guard: screen.guard }))) throw promptChanged();
    session.quietUntil = herd.now() + AFTER_KEY_MS;
    // Agents can read the timeline, and what answers a login is a credential.
    const given = option?.label ?? (block.shape === "awaiting-input" ? "a code" : text);
    const asked = truncate(block.title, TOLD_TITLE_CHARS);
    await herd.tell(session.id, "answered", `The ${source} answered "${asked}" with: ${given}`);
    return block;
  });
  if (answered) {
    await herd.waitUntil(session, EFFECT_MS, () => session.view?.block?.id !== answered.id);
    return;
  }
  const question = session.view?.question;
  if (!question) {
    const message = `${designation(session.record)} is not asking anything. Use steer to tell it something.`;
    throw new Fault(409, "nothing_to_answer", message);
  }
  const options = question.options.map((label) => ({ label }));
  await addSteer(herd, session, { text: pick(options, text)?.label ?? text, source });
}

/** A label wins over a number, for options that are themselves numbers. */
function pick<Option extends { label: string }>(options: Option[], text: string): Option | undefined {
  const wanted = text.trim().toLowerCase();
  const byLabel = options.find((option) => option.label.toLowerCase() === wanted);
  return byLabel ?? (/^\d+$/.test(wanted) ? options[Number(wanted) - 1] : undefined);
}

function noSuchOption(block: Block, text: string): Fault {
  const options = block.options.map((option, index) => `${index + 1}. ${option.label}`).join("; ");
  const cure = options ? `Choose one of: ${options}` : "Answer it in the terminal.";
  return new Fault(
    400,
    "unknown_option",
    `"${text}" does not answer "${truncate(block.title, TOLD_TITLE_CHARS)}". ${cure}`,
  );
}

function promptChanged(): Fault {
  return new Fault(409, "prompt_changed", "The prompt on screen has changed, so nothing was typed. Look again.");
}

function runningAgent(session: LiveSession): Terminal {
  if (session.agent) return session.agent;
  throw new Fault(404, "no_agent", `No agent is running in ${designation(session.record)}.`);
}

/** Ends the turn or menu, if there is one. At rest, a second Esc would open the agent's rewind picker. */
export async function interrupt(herd: Herd, session: LiveSession): Promise<void> {
  const engaged = (): boolean => ["working", "blocked"].includes(session.view?.session.lastState ?? "");
  // A steer that was just acknowledged shows as a turn a moment later.
  await herd.waitUntil(session, EFFECT_MS, () => engaged() || session.view?.session.phase !== "working");
  await herd.exclusive(session, async () => {
    runningAgent(session);
    if (!engaged()) return;
    await pressInterrupt(herd, session);
    await herd.tell(session.id, "interrupted", "The turn was interrupted.");
  });
  await herd.waitUntil(session, EFFECT_MS, () => !engaged());
}

/** For callers that already have the session to themselves. */
export async function pressInterrupt(herd: Herd, session: LiveSession): Promise<void> {
  const { agent, provider } = session;
  if (!agent || !provider) return;
  const emptyAtInput = agent.state.inputs;
  await readScreen(herd, session);
  const reading = session.screen?.reading;
  if (reading?.kind === "composer" && reading.draft === "") {
    // The agent that has filled the disk is the one that most needs stopping.
    await herd.update(session, { emptyAtInput }).catch((error) => log.warn("Storing an interrupt failed", error));
  }
  await agent.type(provider.interruptKeys);
  session.quietUntil = herd.now() + AFTER_KEY_MS;
}

/** The emergency stop: interrupts every working agent, and holds the steers that wait for it. The reconciler does both. */
export async function haltAll(herd: Herd): Promise<number> {
  const sessions = [...herd.live.values()].filter((session) => !session.record.terminal);
  const working = sessions.filter(
    (session) =>
      ["working", "planning"].includes(session.view?.session.phase ?? "") ||
      session.view?.session.lastState === "working",
  );
  const outcomes = await Promise.allSettled(
    working.map(async (session) => {
      const halt = { reason: "operator" as const, at: herd.now(), message: null, inputs: session.agent?.state.inputs };
      await herd.update(session, { halt }).catch(async (error) => {
        if (session.agent) await interrupt(herd, session);
        throw error;
      });
      await herd.tell(session.id, "halted", "The operator halted the herd.");
      herd.changed(session);
      await herd.waitUntil(session, EFFECT_MS, () => !session.agent || session.view?.session.lastState !== "working");
    }),
  );
  const failed = outcomes.find((outcome) => outcome.status === "rejected");
  if (failed) {
    const { status, code, message } = toFault(failed.reason);
    throw new Fault(status, code, `The agents were interrupted, but a waiting steer may start one again: ${message}`);
  }
  herd.context.events.publish("halt:done", { halted: working.length });
  const unreachable = sessions.filter((session) => session.host === "unknown").map(({ record }) => designation(record));
  if (unreachable.length > 0) {
    const message = `Halted ${working.length}, but could not reach the terminal of ${unreachable.join(", ")}.`;
    throw new Fault(502, "terminal_unreachable", message);
  }
  return working.length;
}

/** Brings halted sessions back and tells each to go on. */
export async function retry(
  herd: Herd,
  sessions: LiveSession[],
  text: string,
  source = "operator",
): Promise<{ resumed: number; steered: number }> {
  let resumed = 0;
  for (const session of sessions) {
    await requeueTask(herd, session);
    await requeueReturned(herd, session);
    if (await resume(herd, session, {})) resumed++;
    await herd.update(session, { halt: null });
    // A task that has not reached its agent yet says all there is to say.
    if (session.record.prompted || session.pending.length === 0) await addSteer(herd, session, { text, source });
    herd.changed(session);
  }
  return { resumed, steered: sessions.length };
}
