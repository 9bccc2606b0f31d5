// Facts for the pure engine, written by hand.
import { defaultConfig } from "../../src/pr/config/defaults";
import { emptyMemory } from "../../src/pr/engine/memory";

export const NOW = Date.UTC(2027, 0, 1);
export const HEAD = "a".repeat(40);
export const ROBOT = { login: "robot", type: "Bot" };

export const comment = (id, more = {}) => ({
  id,
  author: { login: "reviewer", type: "User" },
  authorAssociation: "MEMBER",
  body: `Text of ${id}.`,
  url: `https://github.com/owner/repo/pull/42#${id}`,
  createdAt: NOW,
  isMinimized: false,
  viewerDidAuthor: false,
  viewerCanMinimize: true,
  ...more,
});

export const review = (id, state, more = {}) => ({ ...comment(id), state, commitOid: HEAD, ...more });

export const thread = (id, more = {}, first = {}) => ({
  id,
  path: "src/a.ts",
  line: 1,
  startLine: null,
  side: "RIGHT",
  isResolved: false,
  isOutdated: false,
  isMinimized: false,
  reviewId: null,
  viewerCanReply: true,
  viewerCanResolve: true,
  comments: [comment(`${id}_first`, first)],
  ...more,
});

export const check = (name, conclusion = "SUCCESS", more = {}, run = {}) => ({
  id: name,
  name,
  source: "check_run",
  status: conclusion ? "COMPLETED" : "IN_PROGRESS",
  conclusion,
  detailsUrl: null,
  summary: null,
  run: { id: "100", attempt: 1, event: "pull_request", workflowId: "1", workflowName: "CI", ...run },
  jobId: "1",
  createdAt: NOW,
  startedAt: NOW,
  updatedAt: NOW,
  completedAt: null,
  annotations: [],
  ...more,
});

/** A green, open PR with no ready delay. `config` is laid over the defaults section by section. */
export function situation(
  { rules = {}, queue = {}, viewer = {}, ...pr } = {},
  { config = {}, options = {}, ...more } = {},
) {
  const merged = defaultConfig();
  for (const [key, value] of Object.entries(config))
    merged[key] = Array.isArray(value) ? value : { ...merged[key], ...value };
  return {
    pr: {
      id: "PR_1",
      number: 42,
      url: "https://github.com/owner/repo/pull/42",
      title: "Change",
      repo: { host: "github.com", owner: "owner", name: "repo" },
      state: "OPEN",
      isDraft: false,
      headRefName: "feature",
      headRefOid: HEAD,
      baseRefName: "main",
      baseRefOid: "b".repeat(40),
      mergeable: "MERGEABLE",
      mergeStateStatus: "CLEAN",
      reviewDecision: null,
      viewer: { login: "viewer", permission: "ADMIN", canUpdate: true, canAdminister: true, ...viewer },
      commitCount: 1,
      headCommittedAt: NOW,
      lifecycleChangedAt: null,
      requestedReviewers: [],
      reviews: [],
      threads: [],
      comments: [],
      checks: [check("test")],
      rules: { isProtected: false, requiredApprovals: 0, requiredChecks: [], requiredDeployments: [], ...rules },
      autoMerge: null,
      queue: { enabled: false, entry: null, latestRemoval: null, checkCommitOid: null, checks: [], ...queue },
      stack: null,
      ...pr,
    },
    capabilities: {
      resolveThreads: true,
      minimize: true,
      viewedFiles: true,
      mergeQueue: true,
      stacks: true,
      ghCommands: true,
    },
    config: merged,
    options: { readyDelaySeconds: 0, ...options },
    memory: emptyMemory(),
    now: NOW,
    ...more,
  };
}
