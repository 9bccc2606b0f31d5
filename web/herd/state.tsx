import type { ReactNode } from "react";
import type { Hold, Session } from "../../src/herd/wire";
import { useIsLive } from "../data/live";
import { StateGlyph, type StateKind } from "../ui/state-glyph";
import styles from "./state.module.css";

export interface State {
  kind: StateKind;
  label: string;
}

const HOLDS: Record<Hold["code"], State> = {
  "worktree-missing": { kind: "failed", label: "Worktree missing" },
  stranded: { kind: "failed", label: "Stranded" },
  unreachable: { kind: "unknown", label: "Unreachable" },
  "setup-failed": { kind: "failed", label: "Setup failed" },
  "halted-error": { kind: "failed", label: "Failed" },
  "agent-exited": { kind: "paused", label: "Agent exited" },
  "blocked-menu": { kind: "asking", label: "Needs a choice" },
  "blocked-yes-no": { kind: "asking", label: "Needs a choice" },
  "blocked-awaiting-input": { kind: "asking", label: "Needs input" },
  "blocked-stall": { kind: "paused", label: "Stalled" },
  "blocked-generic": { kind: "asking", label: "Needs input" },
  question: { kind: "asking", label: "Has a question" },
  "halted-usage": { kind: "paused", label: "Usage limit" },
  "halted-operator": { kind: "paused", label: "Halted" },
  "steer-failed": { kind: "failed", label: "Steer failed" },
  "autopilot-paused": { kind: "asking", label: "Autopilot paused" },
  "quota-plan": { kind: "paused", label: "Plan rounds spent" },
  "quota-error": { kind: "failed", label: "Critic failing" },
  "quota-review": { kind: "paused", label: "Reviews spent" },
  "quota-rework": { kind: "paused", label: "Rework spent" },
  "plan-rework": { kind: "asking", label: "Plan rejected" },
  "plan-question": { kind: "asking", label: "Plan questions" },
  "plan-ready": { kind: "asking", label: "Plan ready" },
  "queue-approval": { kind: "asking", label: "Steps to approve" },
  "browser-login": { kind: "asking", label: "Needs a login" },
  "critic-rework": { kind: "asking", label: "Has findings" },
  "pr-conflict": { kind: "failed", label: "Conflict" },
  "pr-escalated": { kind: "asking", label: "PR needs you" },
  "pr-feedback": { kind: "asking", label: "Has feedback" },
  "ci-red": { kind: "failed", label: "Checks failed" },
  "manual-steps": { kind: "asking", label: "Manual steps" },
  "awaiting-merge": { kind: "idle", label: "Awaiting merge" },
  "train-error": { kind: "failed", label: "Merge failed" },
  "ready-merge": { kind: "asking", label: "Ready to merge" },
  "merge-rebasing": { kind: "working", label: "Rebasing" },
  merging: { kind: "working", label: "Merging" },
};

const PHASES: Record<Session["phase"], State> = {
  working: { kind: "working", label: "Working" },
  idle: { kind: "idle", label: "Idle" },
  needs_input: { kind: "asking", label: "Needs input" },
  planning: { kind: "working", label: "Planning" },
  plan_ready: { kind: "asking", label: "Plan ready" },
  pr_open: { kind: "idle", label: "PR open" },
  halted: { kind: "paused", label: "Halted" },
  finished: { kind: "finished", label: "Archived" },
};

export function stateOf(session: Session, hold: Hold | null): State {
  if (session.connection?.state === "disconnected") return { kind: "unknown", label: "Disconnected" };
  if (hold) return HOLDS[hold.code];
  if (session.phase === "working" && session.stage === "setup") return { kind: "working", label: "Setting up" };
  if (session.terminal && session.phase === "idle") {
    return { kind: "shell", label: session.liveness === "husk" ? "Exited" : "Shell" };
  }
  if (session.phase === "finished" && session.archivedAt === null) return { kind: "finished", label: "Finished" };
  return PHASES[session.phase];
}

interface SessionStateProps {
  session: Session;
  hold?: Hold | null;
  /** The word is then only the glyph's label. */
  glyphOnly?: boolean;
}

/** A session's state as a glyph and a word. It reads "Unknown" while the connection is lost. */
export function SessionState({ session, hold = null, glyphOnly }: SessionStateProps): ReactNode {
  const known = useIsLive() || session.archivedAt !== null;
  const { kind, label }: State = known ? stateOf(session, hold) : { kind: "unknown", label: "Unknown" };
  if (glyphOnly) return <StateGlyph kind={kind} label={label} />;
  return (
    <span className={styles.state} data-kind={kind}>
      <StateGlyph kind={kind} />
      {label}
    </span>
  );
}
