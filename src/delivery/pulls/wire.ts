// What pull requests and their reviews put on the wire.
import { z } from "zod";

export const Blocker = z.object({
  code: z.enum([
    "unknown",
    "not_open",
    "conflict",
    "checks_failed",
    "checks_pending",
    "no_ci",
    "agent_busy",
    "unpushed",
    "paused",
    "changes_requested",
    "feedback",
    "critic_error",
    "critic_pending",
    "signoff",
    "manual_steps",
    "stacked",
    "behind",
    "not_mergeable",
    "protection_blocked",
  ]),
  reason: z.string(),
});
export type Blocker = z.infer<typeof Blocker>;

export const MergeGate = z.object({
  handoff: z.enum(["reviewer", "merger"]).nullable(),
  handoffWho: z.string().nullable(),
  reviewBlockBy: z.string().nullable(),
});
export type MergeGate = z.infer<typeof MergeGate>;

export const PrSummary = z.object({
  kind: z.enum(["github", "gitea", "local"]),
  state: z.enum(["open", "merged", "closed"]),
  number: z.number(),
  url: z.string().describe("Empty for a local pull request"),
  title: z.string(),
  headSha: z.string(),
  baseRefName: z.string(),
});
export type PrSummary = z.infer<typeof PrSummary>;

export const Checks = z.enum(["none", "pending", "success", "failure"]);
export type Checks = z.infer<typeof Checks>;

const Waiting = z.object({ reason: z.string(), until: z.number().nullable() });

export const GitState = PrSummary.extend({
  checks: Checks,
  noCi: z.boolean(),
  isDraft: z.boolean(),
  mergeable: z.boolean().nullable().describe("Null while the forge works it out"),
  mergeStateStatus: z.string(),
  latestReview: z.object({ author: z.string(), state: z.string(), submittedAt: z.number() }).nullable(),
  handoff: MergeGate.shape.handoff,
  handoffWho: MergeGate.shape.handoffWho,
  mergeGate: MergeGate.nullable(),
  openThreads: z.number(),
  stage: z.enum(["checks", "review", "fixing", "blocked", "ready", "merged", "closed"]),
  blockers: z.array(Blocker).describe("Why it cannot be merged unattended, the most pressing first"),
  waiting: Waiting.nullable().describe("What the server's automation waits for"),
  stale: Waiting.nullable().describe("Set while the forge cannot be read, and the rest may be out of date"),
  mergeError: z.string().nullable().describe("Why the last merge of this head was refused"),
});
export type GitState = z.infer<typeof GitState>;

export const Verdict = z.object({
  sessionId: z.string(),
  headSha: z.string(),
  patchId: z.string(),
  decision: z.enum(["changes_requested", "commented", "error"]).describe("Clean is `commented`"),
  summary: z.string(),
  body: z.string(),
  findings: z.array(z.string()),
  addressRound: z.number(),
  addressCap: z.number(),
  errorRound: z.number(),
  dismissed: z.boolean(),
  updatedAt: z.number(),
});
export type Verdict = z.infer<typeof Verdict>;

export const Remark = z.object({
  id: z.string(),
  author: z.string(),
  body: z.string(),
  url: z.string(),
  digest: z.string().describe("Names this very text, for forwarding or dismissing it"),
});
export type Remark = z.infer<typeof Remark>;

export const PrDetail = z.object({
  pr: GitState.nullable(),
  waiting: Waiting.nullable(),
  checks: z.array(
    z.object({
      name: z.string(),
      state: z.enum(["failure", "pending", "success", "skipped"]),
      summary: z.string().nullable(),
      url: z.string().nullable(),
      log: z.string().nullable(),
    }),
  ),
  threads: z.array(
    z.object({ id: z.string(), path: z.string().nullable(), line: z.number().nullable(), comments: z.array(Remark) }),
  ),
  withheld: z.array(Remark).describe("Feedback from people without write access, which no agent has been given"),
  verdict: Verdict.nullable(),
  reviewing: z.boolean(),
  autopilot: z.boolean(),
});
export type PrDetail = z.infer<typeof PrDetail>;

export const MergeOptions = z.object({
  method: z.enum(["merge", "squash", "rebase"]).optional(),
  deleteBranch: z.boolean().default(true),
  headSha: z.string().optional().describe("The head that you looked at. Any other is refused"),
  confirm: z.unknown().optional().describe("For a takeover: headSha, baseRefName and the fields of the merge gate"),
});
export type MergeOptions = z.infer<typeof MergeOptions>;

export const OpenOptions = z.object({
  title: z.string().trim().min(1).max(250).optional(),
  body: z.string().max(60_000).optional(),
  draft: z.boolean().optional(),
});
export type OpenOptions = z.infer<typeof OpenOptions>;

declare module "../../base/events" {
  interface Events {
    "session:git": { id: string; git: GitState | null };
    /** Any part of its PrDetail changed. */
    "session:pr-detail": { id: string };
    "session:review": { id: string; review: Verdict | null };
    "session:reviewing": { id: string; reviewing: boolean };
    "session:ready": { id: string; ready: boolean };
    "session:manual-steps": { id: string; manualSteps: { id: string; text: string; postMerge: boolean }[] };
    "session:autopilot": { id: string; paused: boolean; complete: boolean; question: string | null; enabled: boolean };
  }
}
