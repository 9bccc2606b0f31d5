// What a forge says about a pull request, with nothing judged. Enumerations use GitHub's words on every forge, because
// they are also wire names. Times are milliseconds since the epoch. Every list is whole, or the read fails.

export interface RepoRef {
  /** The web host in lower case, with its port if it has one. */
  host: string;
  owner: string;
  name: string;
}

export type PrState = "OPEN" | "MERGED" | "CLOSED";
export type MergeMethod = "merge" | "squash" | "rebase";
export type Permission = "ADMIN" | "MAINTAIN" | "WRITE" | "TRIAGE" | "READ";

export interface Author {
  /** `ghost` for a deleted account. A bot's login has no `[bot]` suffix. */
  login: string;
  type: "User" | "Bot" | "Unknown";
}

export interface Comment {
  id: string;
  author: Author;
  /** OWNER, MEMBER, COLLABORATOR, NONE and so on; null where the forge has no such notion. */
  authorAssociation: string | null;
  body: string;
  url: string;
  createdAt: number;
  isMinimized: boolean;
  viewerDidAuthor: boolean;
  viewerCanMinimize: boolean;
}

export interface Review extends Comment {
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED" | "PENDING";
  /** The commit that was reviewed. */
  commitOid: string | null;
}

export interface Thread {
  id: string;
  path: string | null;
  /** Null once the line is gone from the diff. */
  line: number | null;
  startLine: number | null;
  /** LEFT when the thread is on removed lines. */
  side: "LEFT" | "RIGHT";
  isResolved: boolean;
  isOutdated: boolean;
  /** Whether its first comment is. */
  isMinimized: boolean;
  /** The review that its first comment belongs to. */
  reviewId: string | null;
  viewerCanReply: boolean;
  viewerCanResolve: boolean;
  /** Oldest first. */
  comments: [Comment, ...Comment[]];
}

export interface Annotation {
  /** `check_annotation_<database id>`. */
  id: string;
  path: string;
  startLine: number | null;
  endLine: number | null;
  startColumn: number | null;
  endColumn: number | null;
  level: "FAILURE" | "WARNING" | "NOTICE";
  title: string | null;
  message: string;
  rawDetails: string | null;
  blobUrl: string | null;
}

export type CheckStatus = "COMPLETED" | "IN_PROGRESS" | "QUEUED" | "PENDING" | "WAITING" | "REQUESTED";
export type CheckConclusion =
  | "SUCCESS"
  | "FAILURE"
  | "NEUTRAL"
  | "SKIPPED"
  | "CANCELLED"
  | "TIMED_OUT"
  | "STALE"
  | "ACTION_REQUIRED"
  | "STARTUP_FAILURE";

export interface WorkflowRun {
  /** Decimal digits; a later run has a higher number. */
  id: string;
  attempt: number | null;
  /** What started it, such as `pull_request` or `merge_group`. */
  event: string | null;
  workflowId: string | null;
  workflowName: string | null;
}

export interface Check {
  id: string;
  name: string;
  /** `startup_failure` stands for a workflow run that never got any jobs. */
  source: "check_run" | "status_context" | "startup_failure";
  /** A pending or expected commit status is PENDING. */
  status: CheckStatus;
  /** Null until completed. A commit status in error is FAILURE. */
  conclusion: CheckConclusion | null;
  detailsUrl: string | null;
  /** A check run's title or else its summary; a commit status's description. */
  summary: string | null;
  /** Null for an app's check and for a commit status. */
  run: WorkflowRun | null;
  /** Set when `Forge.readJob` may have more to tell. */
  jobId: string | null;
  createdAt: number | null;
  startedAt: number | null;
  updatedAt: number | null;
  completedAt: number | null;
  annotations: Annotation[];
}

/** Evidence for a finished job. Each part is null when it could not be had. */
export interface Job {
  failedStep: { name: string; startedAt: number | null; completedAt: number | null } | null;
  /** As the forge serves it, with timestamps and colour. Of a huge log, the end. */
  log: string | null;
}

/** What the base branch demands: classic protection and rulesets, folded together. */
export interface BranchRules {
  /** False when nothing protects the branch. */
  isProtected: boolean;
  requiredApprovals: number;
  requiresConversationResolution: boolean;
  requiresCodeOwnerReview: boolean;
  requiresLastPushApproval: boolean;
  requiresSignedCommits: boolean;
  requiresLinearHistory: boolean;
  requiresWorkflows: boolean;
  requiresCodeScanning: boolean;
  requiresUpToDate: boolean;
  requiresMergeQueue: boolean;
  /** Check names. One that is not among the PR's checks has not reported yet. */
  requiredChecks: string[];
  requiredDeployments: string[];
}

export interface MergeQueue {
  enabled: boolean;
  /** Set while the PR is queued. */
  entry: { position: number; state: string; estimatedTimeToMerge: number | null; headCommitOid: string | null } | null;
  latestRemoval: {
    reason: string | null;
    actor: string | null;
    createdAt: number;
    /** Null when that commit is gone. */
    beforeCommitOid: string | null;
    beforeCommitParentOids: string[];
  } | null;
  /** The queue's commit: the entry's, or that of a latest removal which has the PR's head as a parent. */
  checkCommitOid: string | null;
  /** The checks of `checkCommitOid`. */
  checks: Check[];
}

export interface StackLayer {
  number: number;
  /** 1 is the bottom. */
  position: number;
  state: PrState;
  isDraft: boolean;
  headRefName: string;
  headRefOid: string;
  baseRefName: string;
  baseRefOid: string;
}

/** The forge's own record of a stack, never a guess from base branches. */
export interface Stack {
  number: number;
  size: number;
  /** This PR's position. */
  position: number;
  baseRefName: string;
  /** Bottom first. Fewer than `size` when some cannot be seen. */
  layers: StackLayer[];
}

export interface Mergeability {
  mergeable: "MERGEABLE" | "CONFLICTING" | "UNKNOWN";
  mergeStateStatus: "BEHIND" | "BLOCKED" | "CLEAN" | "DIRTY" | "DRAFT" | "HAS_HOOKS" | "UNKNOWN" | "UNSTABLE";
}

/** The part of a PR that one cheap request gives. */
export interface PrHeader {
  id: string;
  number: number;
  url: string;
  title: string;
  body: string;
  author: Author;
  state: PrState;
  isDraft: boolean;
  headRefName: string;
  headRefOid: string;
  /** `owner/name`; null when the fork was deleted. */
  headRepo: string | null;
  baseRefName: string;
  baseRefOid: string;
  mergeCommitOid: string | null;
}

/** Of a merged or closed PR, the checks, threads, comments and reviews are not read and are empty. */
export interface PullRequest extends PrHeader, Mergeability {
  repo: RepoRef;
  reviewDecision: "APPROVED" | "CHANGES_REQUESTED" | "REVIEW_REQUIRED" | null;
  viewer: { login: string; permission: Permission | null; canUpdate: boolean; canAdminister: boolean };
  commitCount: number;
  headCommittedAt: number | null;
  /** When it was last closed, reopened, made a draft or marked ready; null if never. */
  lifecycleChangedAt: number | null;
  /** Logins; teams are left out. */
  requestedReviewers: string[];
  /** All of them, oldest first. */
  reviews: Review[];
  threads: Thread[];
  comments: Comment[];
  /** Those of the head commit, startup failures included. */
  checks: Check[];
  rules: BranchRules;
  autoMerge: { enabledAt: number | null; mergeMethod: string; enabledBy: string | null } | null;
  queue: MergeQueue;
  stack: Stack | null;
}
