// What the backlog and Up Next put on the wire.
import { z } from "zod";
import { AgentChoice, IssueRef, Session } from "../../herd/wire";

export const InRepo = z.object({ repo: z.string().min(1) });

const count = z.number().nullable().describe("Null is unknown");

export const Project = z.object({
  path: z.string(),
  display: z.string(),
  slug: z.string().nullable(),
  kind: z.enum(["github", "gitea", "local"]).nullable(),
  lastUsedAt: z.number().nullable(),
  recentAgentCount: z.number().describe("Sessions of the last 3 days"),
  openIssues: count,
  openPRs: count,
  prKinds: z.object({ release: z.number(), dependabot: z.number(), regular: z.number() }).nullable(),
  workflows: z.number().describe("Workflow files in the checkout"),
  ciStatus: z.enum(["success", "failure", "pending"]).nullable(),
  hidden: z.boolean(),
  error: z.string().nullable().describe("Why the forge could not be read"),
});
export type Project = z.infer<typeof Project>;

export const Backlog = z.object({
  pinnedPath: z.string().nullable(),
  totals: z.object({ openIssues: z.number(), openPRs: z.number() }),
  projects: z.array(Project),
});
export type Backlog = z.infer<typeof Backlog>;

export const ListedIssue = IssueRef.extend({
  body: z.string(),
  labels: z.array(z.string()),
  createdAt: z.number(),
  assignees: z.array(z.string()),
  author: z.string(),
  isEpic: z.boolean(),
  blockedBy: z.array(z.number()).optional().describe("Its open blockers, where the forge lists them"),
});
export type ListedIssue = z.infer<typeof ListedIssue>;

export const IssueList = z.object({
  slug: z.string().nullable(),
  webUrl: z.string().nullable(),
  viewer: z.string().nullable(),
  issues: z.array(ListedIssue),
  total: count,
  error: z.literal("fetch_failed").optional(),
  message: z.string().optional(),
});

export const OpenPr = z.object({
  number: z.number(),
  title: z.string(),
  url: z.string(),
  author: z.string(),
  isDraft: z.boolean(),
  headSha: z.string(),
  headRefName: z.string(),
  baseRefName: z.string(),
  kind: z.enum(["release", "dependabot", "regular"]),
  sessionId: z.string().nullable(),
});
export type OpenPr = z.infer<typeof OpenPr>;

export const UpNextItem = z.object({
  repoPath: z.string(),
  repoSlug: z.string(),
  repoLabel: z.string(),
  number: z.number(),
  title: z.string(),
  url: z.string(),
  kind: z.enum(["epic", "bug", "feature"]),
  priority: z.boolean(),
  createdAt: z.number(),
  labels: z.array(z.string()),
  epicParent: z.object({ number: z.number(), title: z.string() }).optional(),
  issueRef: IssueRef.omit({ body: true }).describe("Without the body, which a start reads afresh"),
});
export type UpNextItem = z.infer<typeof UpNextItem>;

export const UpNextSnapshot = z.object({
  generatedAt: z.number(),
  repoCount: z.number(),
  failedRepoCount: z.number(),
  failures: z.array(z.object({ repoPath: z.string(), repoLabel: z.string(), message: z.string() })),
  fallback: z.boolean().describe("Some rows are from an earlier read, since their forge failed"),
  sections: z.array(
    z.object({
      kind: z.enum(["priority", "repo"]),
      repoPath: z.string().nullable(),
      repoSlug: z.string().nullable(),
      repoLabel: z.string().nullable(),
      totalCount: z.number(),
      items: z.array(UpNextItem),
    }),
  ),
});
export type UpNextSnapshot = z.infer<typeof UpNextSnapshot>;

export const StartRequest = AgentChoice.extend({
  items: z
    .array(
      z.object({
        repoPath: z.string().min(1),
        issueRef: IssueRef.extend({ body: IssueRef.shape.body.unwrap().optional() }),
      }),
    )
    .min(1)
    .max(50),
});
export type StartRequest = z.infer<typeof StartRequest>;

export const StartResult = z.object({
  created: z.array(Session),
  held: z.array(z.object({ id: z.string(), repoPath: z.string(), number: z.number(), reused: z.boolean().optional() })),
  errors: z.array(z.object({ number: z.number(), error: z.string() })),
  error: z.string().optional().describe("When every item failed: all the reasons"),
});
export type StartResult = z.infer<typeof StartResult>;

declare module "../../base/events" {
  interface Events {
    "backlog:update": Record<string, never>;
    "upnext:changed": { generatedAt: number };
    "session:injection-detected": { id: string; count: number; labels: string[] };
  }
}
