// When the build queue speaks to its agent.
import type { Queue, QueueStep } from "./wire";

export const REMIND_AFTER_MS = 2 * 60_000;
export const MAX_REMINDERS = 3;

export interface QueueState {
  steps: QueueStep[];
  approvalKind: Queue["approvalKind"] | null;
  /** The agent was told to wait, and has not yet been told to begin. */
  waits: boolean;
  /** When it was last told to begin or reminded. Only a rest that starts later counts. */
  toldAt: number;
  reminders: number;
}

export interface QueueFacts {
  state: QueueState;
  isPlanning: boolean;
  isUnattended: boolean;
  /** Since when the agent has rested after a turn, with nothing else that it waits for. */
  restingSince: number | null;
}

export type QueueMove = { act: "approve" | "begin" | "remind" } | { act: "wait"; until: number | null };

export function nextQueueMove({ state, isPlanning, isUnattended, restingSince }: QueueFacts, now: number): QueueMove {
  const wait = (until: number | null = null): QueueMove => ({ act: "wait", until });
  if (!state.approvalKind) return isUnattended ? { act: "approve" } : wait();
  if (isPlanning) return wait();
  if (state.waits) return { act: "begin" };
  const has = (status: QueueStep["status"]): boolean => state.steps.some((step) => step.status === status);
  const hasStopped = restingSince !== null && restingSince > state.toldAt && has("pending") && !has("active");
  if (!hasStopped || state.reminders >= MAX_REMINDERS) return wait();
  return now < restingSince + REMIND_AFTER_MS ? wait(restingSince + REMIND_AFTER_MS) : { act: "remind" };
}
