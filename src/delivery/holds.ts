// Which of several true things a session shows. Features lay their facts over the projection in any order.
import type { View } from "../herd/sessions/projection";
import type { Block, Hold, Session } from "../herd/wire";

/** The most pressing first. Naming every code makes the compiler ask for the rank of a new one. */
const HOLDS = Object.keys({
  "worktree-missing": 0,
  unreachable: 0,
  stranded: 0,
  "setup-failed": 0,
  "halted-error": 0,
  "agent-exited": 0,
  "autopilot-paused": 0,
  "blocked-menu": 0,
  "blocked-yes-no": 0,
  "blocked-awaiting-input": 0,
  "blocked-stall": 0,
  "quota-plan": 0,
  "quota-error": 0,
  "quota-review": 0,
  "quota-rework": 0,
  "blocked-generic": 0,
  "browser-login": 0,
  "plan-rework": 0,
  "critic-rework": 0,
  "pr-conflict": 0,
  "ci-red": 0,
  "pr-escalated": 0,
  "pr-feedback": 0,
  "manual-steps": 0,
  "plan-question": 0,
  question: 0,
  "halted-usage": 0,
  "halted-operator": 0,
  "steer-failed": 0,
  "plan-ready": 0,
  "queue-approval": 0,
  "awaiting-merge": 0,
  "train-error": 0,
  "ready-merge": 0,
  "merge-rebasing": 0,
  merging: 0,
} satisfies Record<Hold["code"], 0>);

const PHASES: Session["phase"][] = [
  "finished",
  "halted",
  "needs_input",
  "plan_ready",
  "planning",
  "working",
  "pr_open",
  "idle",
];

export type QuotaKind = NonNullable<Block["quotaKind"]>;
const QUOTAS: QuotaKind[] = ["plan", "error", "review", "rework"];

export interface Overlay {
  phase?: Session["phase"] | null;
  hold?: Hold | null;
  /** A review budget ran out. While the agent rests, this gives the block, its hold and `needs_input`. */
  quota?: { kind: QuotaKind; title: string; params?: Hold["params"] } | null;
}

/** Gives `view` with each part of `over` that outranks its own. */
export function overlay(view: View, over: Overlay): View {
  if (view.session.archivedAt !== null) return view;
  const quota = isAtRest(view) ? over.quota : null;
  const holds = [view.hold, over.hold, quota && { code: `quota-${quota.kind}` as const, params: quota.params }];
  const [hold = null] = holds.filter((it) => it != null).sort((a, b) => HOLDS.indexOf(a.code) - HOLDS.indexOf(b.code));
  const phases = [view.session.phase, over.phase, quota && "needs_input"];
  const phase = PHASES.find((it) => phases.includes(it)) ?? view.session.phase;
  const block = quota ? withQuota(view.block, quota) : view.block;
  return { ...view, hold, block, session: phase === view.session.phase ? view.session : { ...view.session, phase } };
}

/** No turn is under way, no menu is open and no steer is on its way. Unlike `phase`, no overlay changes this. */
export function isAtRest({ session }: View): boolean {
  return (session.status === "idle" || session.status === "done") && session.pendingSteers === 0;
}

function withQuota(block: Block | null, { kind, title }: NonNullable<Overlay["quota"]>): Block {
  if (block && (!block.quotaKind || QUOTAS.indexOf(block.quotaKind) <= QUOTAS.indexOf(kind))) return block;
  return { id: `quota-${kind}`, shape: "quota", quotaKind: kind, title, options: [], takesText: false, tail: [] };
}
