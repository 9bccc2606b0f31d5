// What upkeep puts on the wire.
import { z } from "zod";

export const DocRun = z.object({
  id: z.string(),
  repoPath: z.string(),
  trigger: z.enum(["manual", "pre-merge", "merge", "nightly"]),
  pr: z.number().nullable().describe("The code's pull request, for a pre-merge run"),
  outcome: z
    .enum(["pushed", "pr", "observe", "nochange", "error"])
    .nullable()
    .describe("Null while it runs. `pushed`: onto the code's pull request. `pr`: in one of its own"),
  url: z.string().nullable(),
  detail: z.string().describe("The agent's summary, or what went wrong"),
  files: z.array(z.string()),
  dropped: z.array(z.string()).describe("Edited outside the globs"),
  startedAt: z.number(),
});
export type DocRun = z.infer<typeof DocRun>;

export const SignalKind = z.enum([
  "reply",
  "critic",
  "block",
  "stall",
  "egress_drop",
  "backup_stale",
  "injection_detected",
  "untrusted_author",
]);

export const Signal = z.object({
  id: z.string(),
  repoPath: z.string(),
  sessionId: z.string().nullable(),
  kind: SignalKind,
  payload: z.string(),
  ts: z.number(),
});
export type Signal = z.infer<typeof Signal>;

export const Incident = z.object({ kind: SignalKind, occurrences: z.number(), sessions: z.number() });
export type Incident = z.infer<typeof Incident>;

const Sample = z.object({ value: z.number().nullable().describe("Null when n is 0"), n: z.number() });
export type Sample = z.infer<typeof Sample>;

export const Stats = z.object({
  mergedTasks: z.number(),
  unreviewed: z.number(),
  criticErrors: z.number(),
  firstPassRate: Sample,
  reworkCyclesMedian: Sample,
  reworkCyclesMean: Sample,
  planRoundsMedian: Sample,
  planReworkRate: Sample,
  planDriftRate: Sample,
  timeToFirstReviewMs: Sample,
  leadTimeMs: Sample,
  firstPushGreenRate: Sample,
});
export type Stats = z.infer<typeof Stats>;

export const Range = z.enum(["24h", "7d", "30d", "all"]);
export type Range = z.infer<typeof Range>;

export const Lens = z.object({
  range: Range,
  generatedAt: z.number(),
  since: z.number().nullable(),
  measuringSince: z.number().nullable(),
  totals: Stats,
  repos: z.array(Stats.extend({ repoPath: z.string() })),
  incidents: z.array(Incident),
  trend: z.array(Stats.pick({ mergedTasks: true, firstPassRate: true, leadTimeMs: true }).extend({ day: z.string() })),
  tasks: z.array(
    z.object({
      sessionId: z.string(),
      desig: z.string(),
      title: z.string(),
      repoPath: z.string(),
      mergedAt: z.number(),
      leadTimeMs: z.number().nullable(),
      reviewRounds: z.number(),
      reworkCycles: z.number(),
    }),
  ),
});
export type Lens = z.infer<typeof Lens>;

export const RuleText = z.string().trim().min(1).max(500);

export const Learning = z.object({
  id: z.string(),
  repoPath: z.string(),
  rule: z.string(),
  rationale: z.string(),
  evidence: z.array(z.string()).describe("Ids of signals"),
  status: z.enum(["proposed", "active", "promoted", "retired", "dismissed"]),
  scopeGlobs: z.array(z.string()),
  replaces: z.string().nullable().describe("The rule that approving this one retires"),
  evidenceCount: z.number(),
  injectedCount: z.number(),
  helpfulCount: z.number(),
  ineffectiveCount: z.number(),
  promotion: z.object({ number: z.number(), url: z.string(), merged: z.boolean() }).nullable(),
  lastEvidenceAt: z.number(),
});
export type Learning = z.infer<typeof Learning>;

export const Readiness = z.object({
  applicable: z.boolean(),
  ecosystem: z.enum(["js-ts", "rust"]).nullable(),
  score: z.number(),
  checks: z.array(
    z.object({
      id: z.string(),
      label: z.string(),
      present: z.boolean(),
      weight: z.number(),
      evidence: z.array(z.string()),
      prompt: z.string().describe("A task that closes the gap"),
    }),
  ),
  hasAgentInstructions: z.boolean(),
  claudeMd: z.string(),
});
export type Readiness = z.infer<typeof Readiness>;

export const Reading = z.object({
  id: z.string().describe("The band, and for two of them its subject"),
  band: z.enum(["critic_error_rate", "incident_spike", "first_pass_collapse", "dead_code_drift"]),
  subject: z.string().nullable(),
  value: z.number().nullable().describe("Null below the minimum sample, or when it could not be measured"),
  sample: z.number(),
  tier: z.number(),
  text: z.string(),
  at: z.number(),
});
export type Reading = z.infer<typeof Reading>;

export const MaintainRun = z.object({
  id: z.string(),
  reading: Reading,
  outcome: z.enum(["filed", "opened", "skipped", "error"]).nullable().describe("Null while it runs"),
  detail: z.string(),
  number: z.number().nullable().describe("Of the issue or pull request"),
  url: z.string().nullable(),
  endedAt: z.number().nullable(),
});
export type MaintainRun = z.infer<typeof MaintainRun>;

declare module "../base/events" {
  interface Events {
    "doc-agent:started": { repoPath: string };
    "doc-agent:done": Pick<DocRun, "repoPath" | "url" | "outcome">;
    "learnings:update": { pending: number };
    "delivery:update": { repoPath: string };
    "maintain:update": { running: boolean };
  }
}
