import type { Session } from "../wire";
import type { PullRequest } from "./lookup";

/** Each state with its exit code. When several that were asked for hold, the first of these is reported. */
export const EXIT_CODES = { done: 13, halted: 14, "needs-input": 10, "plan-ready": 11, pr: 12, idle: 15 } as const;

export type State = keyof typeof EXIT_CODES;

export const STATES = Object.keys(EXIT_CODES) as State[];

export function doneReason(session: Session, pr: PullRequest | undefined): "merged" | "archived" | "complete" | null {
  if (pr?.state === "merged" || session.archiveReason === "merged") return "merged";
  if (session.status === "archived") return "archived";
  return session.phase === "finished" ? "complete" : null;
}

/** An archived session will reach nothing more, so it is `done` even when that was not asked for. */
export function reachedState(session: Session, pr: PullRequest | undefined, wanted: State[]): State | null {
  const isArchived = session.status === "archived";
  // What was last seen of a machine that is gone may be long over.
  if (!isArchived && session.connection?.state === "disconnected") return null;
  const isAtRest = ["idle", "done"].includes(session.status) && !["working", "halted"].includes(session.phase);
  const holds: Record<State, boolean> = {
    done: doneReason(session, pr) !== null,
    halted: session.phase === "halted",
    "needs-input": session.phase === "needs_input",
    "plan-ready": session.phase === "plan_ready",
    pr: pr?.state === "open" || pr?.state === "merged",
    idle: isAtRest && session.pendingSteers === 0,
  };
  return STATES.find((state) => holds[state] && wanted.includes(state)) ?? (isArchived ? "done" : null);
}
