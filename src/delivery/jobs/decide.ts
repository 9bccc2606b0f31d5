// What to do next at the terminal of a job that has no result yet.
import { MENU_SETTLE_MS, type ScreenReading } from "../../agents/provider";
import { MAX_ENTERS, RECEIPT_MS } from "../../herd/outbox/decide";
import type { TerminalState } from "../../terminal/types";
import type { JobFailure } from "./role";

/** Both CLIs are ready within two seconds; this is for a machine under heavy load. */
const START_MS = 90_000;
/** A prompt that stands this long is no flicker, and nobody is there to answer it. */
const PROMPT_MS = 2000;
/** claude takes in a fetched tool, and the end of a turn, a few frames later. Text that comes sooner overtakes them. */
const SETTLE_MS = 400;
/** A turn that ends within a frame leaves no status record. One that goes on keeps the screen moving. */
const SILENT_MS = 5000;

/** The last text for the agent. It is stored before it is typed, and the host types each id only once. */
export interface Sent {
  id: string;
  kind: "brief" | "reminder";
  at: number;
  /** The terminal's count of turns at the time. */
  turns: number;
  enters: number;
}

export interface RunFacts {
  terminal: TerminalState;
  reading: ScreenReading;
  /** Since when a menu has been open. */
  promptSince: number | null;
  /** When the agent fetched the result tool. Its first request must offer it. */
  toolFetchedAt: number | null;
  sent: Sent | null;
  /** Whether this server sent the reminder. An answer to an earlier one may have found no server. */
  reminded: boolean;
  deadline: number;
}

export type Move =
  | { act: "send"; kind: Sent["kind"] }
  | { act: "type"; sent: Sent }
  | { act: "press-enter"; sent: Sent }
  | { act: "trust"; keys: string }
  | { act: "fail"; code: JobFailure["code"]; message: string }
  | { act: "wait"; until: number };

const fail = (code: JobFailure["code"], message: string): Move => ({ act: "fail", code, message });

export function nextMove(facts: RunFacts, now: number): Move {
  const { terminal, reading, sent, promptSince, deadline } = facts;
  const wait = (until = deadline): Move => ({ act: "wait", until: Math.min(until, deadline) });
  if (terminal.exit) return fail("exited", `The agent exited with code ${terminal.exit.code} and gave no result.`);
  if (now >= deadline) return fail("timeout", "The agent gave no result within its time limit.");
  if (promptSince !== null) {
    if (reading.kind === "menu" && reading.trust) {
      const readyAt = promptSince + MENU_SETTLE_MS;
      return now < readyAt ? wait(readyAt) : { act: "trust", keys: reading.trust.send };
    }
    if (now < promptSince + PROMPT_MS) return wait(promptSince + PROMPT_MS);
    const title = reading.kind === "menu" ? reading.title : (terminal.status?.message ?? "see its last output");
    return fail("prompt", `The agent stopped at a prompt: ${title}`);
  }
  const isWorking = terminal.status?.state === "working";
  const isReady = !isWorking && reading.kind === "composer" && reading.draft === "";
  const send = (kind: Sent["kind"], since: number): Move =>
    now < since + SETTLE_MS ? wait(since + SETTLE_MS) : { act: "send", kind };
  if (!sent) {
    if (isReady && facts.toolFetchedAt !== null) return send("brief", facts.toolFetchedAt);
    const dueAt = terminal.startedAt + START_MS;
    return now < dueAt ? wait(dueAt) : fail("prompt", "The agent did not become ready.");
  }
  if (isWorking) return wait();
  if (terminal.lastTypedId !== sent.id && sent.enters === 0) return isReady ? { act: "type", sent } : wait();
  const silentAt = terminal.lastOutputAt > sent.at ? terminal.lastOutputAt + SILENT_MS : deadline;
  if (terminal.turns > sent.turns || (isReady && now >= silentAt)) {
    const failed = terminal.status?.state === "error";
    if (failed) return fail("agent-error", terminal.status?.message ?? "The agent's request to its model failed.");
    if (facts.reminded) return fail("no-result", "The agent ended its turn twice without a result.");
    return isReady ? send("reminder", terminal.status?.at ?? 0) : wait();
  }
  const dueAt = sent.at + RECEIPT_MS * 2 ** sent.enters;
  if (now < dueAt) return wait(dueAt);
  if (isReady) return wait(silentAt);
  if (reading.kind !== "composer") return wait();
  return sent.enters < MAX_ENTERS ? { act: "press-enter", sent } : fail("prompt", "The agent did not take its prompt.");
}
