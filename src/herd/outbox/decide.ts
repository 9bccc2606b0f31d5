// What to do next with the oldest steer of a session. The courier carries it out.
import type { ScreenReading } from "../../agents/provider";
import type { TerminalState } from "../../terminal/types";
import type { WaitingFor } from "../wire";

/** Above the slowest receipt seen from either CLI on an idle machine (300 ms), with room for a busy one. */
export const RECEIPT_MS = 1500;
/** How long an agent must rest with an empty composer and no trace of a steer before that counts as lost. */
export const LOST_MS = 20_000;
export const MAX_ATTEMPTS = 3;
export const MAX_ENTERS = 6;

/** One typing of a steer. It is stored before the keys are sent, so that a restart can tell what became of it. */
export interface Attempt {
  id: string;
  at: number;
  terminalId: number;
  /** The terminal's counts at the time. */
  inputs: number;
  turns: number;
  atRest: boolean;
  transcriptPath: string | null;
  transcriptOffset: number;
  /** Further presses of Enter. */
  enters: number;
}

export interface OutboxFacts {
  /** The oldest steer. Where it has an attempt, the transcript has just been searched for it in vain. */
  steer: { attempts: number; attempt: Attempt | null; expectsReceipt: boolean };
  terminalId: number;
  /** Null while no agent runs. */
  agent: TerminalState | null;
  inSetup: boolean;
  state: "working" | "blocked" | "resting";
  halted: boolean;
  reading: ScreenReading;
  /** A menu is about to open, or a command is about to take effect. */
  quietUntil: number;
  emptyAtInput: number;
}

export type Step =
  | { act: "type" | "press-enter" | "clear-composer" | "forget-attempt" | "mark-sent" }
  | { act: "fail"; error: string }
  | { act: "wait"; reason: WaitingFor; until?: number };

const wait = (reason: WaitingFor, until?: number): Step => ({ act: "wait", reason, until });

export function nextStep(facts: OutboxFacts, now: number): Step {
  const { agent, steer, reading } = facts;
  if (facts.inSetup) return wait("starting");
  if (!agent) return wait("no-agent");
  if (steer.attempt) return afterTyping(facts, agent, steer.attempt, now);
  if (facts.halted) return wait("halted");
  if (facts.state === "blocked" || reading.kind === "menu") return wait("menu");
  if (reading.kind === "unknown") return wait("screen");
  if (now < facts.quietUntil) return wait("screen", facts.quietUntil);
  // One typed just as the turn ends would overtake those that the agent still holds.
  if (reading.queued && facts.state === "working") return wait("earlier-steer");
  if (reading.draft === "") return { act: "type" };
  if (facts.emptyAtInput !== agent.inputs) return wait("draft");
  // It is the last steer, which the next frame takes away, or a prompt that an interrupt has put back.
  return facts.state === "resting" ? { act: "clear-composer" } : wait("screen");
}

function afterTyping(facts: OutboxFacts, agent: TerminalState, attempt: Attempt, now: number): Step {
  const { steer, reading } = facts;
  const reachedThisTerminal = attempt.terminalId === facts.terminalId && agent.lastTypedId === attempt.id;
  if (!reachedThisTerminal) return retry(steer.attempts);
  if (!steer.expectsReceipt) return { act: "mark-sent" };
  if (facts.state === "blocked" || reading.kind === "menu") return wait("menu");

  const dueAt = attempt.at + RECEIPT_MS * 2 ** attempt.enters;
  if (now < dueAt) return wait("receipt", dueAt);
  if (reading.kind === "unknown") return wait("receipt");
  const touched = agent.inputs !== attempt.inputs;
  if (reading.draft !== "") {
    if (touched) return wait("draft");
    if (now < facts.quietUntil) return wait("receipt", facts.quietUntil);
    if (attempt.enters < MAX_ENTERS) return { act: "press-enter" };
    return { act: "fail", error: "The text stands in the agent's composer, but the agent does not submit it." };
  }
  // An agent that has shown nothing since has not read the keys yet, however long that takes.
  if (facts.state === "working" || agent.lastOutputAt < attempt.at) return wait("receipt");
  const lostAt = agent.lastOutputAt + LOST_MS;
  if (now < lostAt) return wait("receipt", lostAt);
  if (touched) return { act: "fail", error: "Someone changed the text at the terminal before the agent took it." };
  // A turn that nothing else can have started: the agent took the text in a form that we do not recognise.
  if (attempt.atRest && agent.turns > attempt.turns) return { act: "mark-sent" };
  return retry(steer.attempts);
}

function retry(attempts: number): Step {
  if (attempts < MAX_ATTEMPTS) return { act: "forget-attempt" };
  return { act: "fail", error: `The agent did not take it in ${MAX_ATTEMPTS} attempts.` };
}
