// What epics put on the wire.
import { z } from "zod";

export const RunChange = z.strictObject({
  status: z.enum(["idle", "running", "paused"]).optional(),
  mode: z.enum(["auto", "attended"]).optional(),
  agentProvider: z.string().max(64).nullish(),
  model: z.string().max(200).nullish(),
  effort: z.string().max(32).nullish(),
});
export type RunChange = z.infer<typeof RunChange>;

export const EpicRun = z.object({
  repoPath: z.string(),
  parentIssueNumber: z.number(),
  status: RunChange.shape.status.unwrap(),
  mode: RunChange.shape.mode.unwrap(),
  agentProvider: z.string().nullable(),
  model: z.string().nullable(),
  effort: z.string().nullable(),
  approved: z.boolean().describe("In attended mode: the next start has been approved"),
});
export type EpicRun = z.infer<typeof EpicRun>;

export const EpicChild = z.object({
  number: z.number(),
  title: z.string(),
  url: z.string(),
  body: z.string(),
  order: z.number(),
  blockedBy: z.array(z.number()),
  state: z.enum(["merged", "in-review", "running", "ready", "blocked"]),
  sessionId: z.string().nullable(),
  prNumber: z.number().nullable(),
  issueClosed: z.boolean(),
  integrationMerged: z.boolean(),
  claimed: z.boolean(),
  waiting: z.string().nullable().describe("Why it does not start, or why its pull request is not merged"),
});
export type EpicChild = z.infer<typeof EpicChild>;

export const CompletedEpic = z.object({
  repoPath: z.string(),
  parentIssueNumber: z.number(),
  parentTitle: z.string(),
  completedAt: z.number(),
  landingState: z.enum(["pending", "open", "merged", "none", "error"]),
  landingPrNumber: z.number().nullable(),
  landingPrUrl: z.string().nullable(),
  waiting: z.string().nullable().describe("Why it has not landed"),
  needsYou: z.boolean(),
  overdue: z.boolean().describe("Ready, and still not landed 6 hours after its last child"),
});
export type CompletedEpic = z.infer<typeof CompletedEpic>;

const Source = z.enum(["native", "markdown"]);

export const Epic = z.object({
  repoPath: z.string(),
  parentIssueNumber: z.number(),
  parentTitle: z.string(),
  parentUrl: z.string(),
  source: Source,
  warnings: z.array(z.string()),
  noDependencyEdges: z.boolean().describe("Several children could start at once, and nothing orders them"),
  branch: z.string().nullable().describe("The integration branch, once the epic has been started"),
  run: EpicRun,
  children: z.array(EpicChild),
  landing: CompletedEpic.nullable(),
});
export type Epic = z.infer<typeof Epic>;

export const EpicList = z.object({
  epics: z.array(
    z.object({
      parentIssueNumber: z.number(),
      parentTitle: z.string(),
      total: z.number(),
      merged: z.number(),
      status: EpicRun.shape.status,
      source: Source,
    }),
  ),
  subIssues: z.array(z.number()),
});

const Key = z.string().trim().min(1).max(64);
const Points = z.array(z.string().trim().min(1).max(1000)).max(30).default([]);
const DraftIssue = z.object({
  title: z.string().trim().min(1).max(200),
  body: z.string().max(16_000).default(""),
  acceptanceCriteria: Points,
});

export const DraftContent = z.object({
  parent: DraftIssue.extend({ nonGoals: Points }),
  children: z
    .array(
      DraftIssue.extend({
        key: Key.describe("A short name, unique in the draft"),
        blockedBy: z.array(Key).max(30).default([]).describe("The keys of the children that must be merged first"),
      }),
    )
    .min(1)
    .max(50),
});
export type DraftContent = z.infer<typeof DraftContent>;

export const EpicDraft = DraftContent.extend({
  sessionId: z.string(),
  revision: z.number().describe("Send it with the approval, so that a later rewrite is not approved unseen"),
  status: z.enum(["draft", "materializing", "approved"]),
  materializedChildren: z.record(z.string(), z.number()),
  parentNumber: z.number().nullable(),
  parentUrl: z.string().nullable(),
});
export type EpicDraft = z.infer<typeof EpicDraft>;

declare module "../../base/events" {
  interface Events {
    "epic:update": { repoPath: string; parentIssueNumber: number };
    "epic:completed": { repoPath: string; parentIssueNumber: number };
    "session:epic-draft": EpicDraft;
  }
}
