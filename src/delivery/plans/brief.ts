import type { LiveSession } from "../../herd/sessions/live";

/** What other features need of the plan gate. */
export interface Planning {
  /** The task and the operator's amendments, oldest first. Not fenced. */
  taskText(session: LiveSession): string;
  /** The text that the reviewer approved, if the session was released on it. */
  approvedPlan(session: LiveSession): string | null;
  /** A pull request has appeared: planning ends, and its review is cancelled. Not for use within `herd.exclusive`. */
  endPlanning(session: LiveSession): Promise<void>;
}
