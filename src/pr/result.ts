// What a tick answers: the JSON of `--format=json --verbose`, of the library and of MCP. The package's declaration
// files re-export these types, so this file imports nothing.

export type Action = "wait" | "mark_ready" | "fix_code" | "merge" | "cancel" | "escalate";
export type Status =
  "MERGED" | "CLOSED" | "FAILING" | "IN_PROGRESS" | "PENDING" | "UNKNOWN" | "UNRESOLVED_COMMENTS" | "READY";
export type MergeStatus = "CLEAN" | "CONFLICTS" | "BLOCKED" | "DRAFT" | "BEHIND" | "UNSTABLE" | "UNKNOWN";
export type Trigger =
  | "fix-thrash"
  | "stall-timeout"
  | "check-follow-up-unavailable"
  | "base-branch-unknown"
  | "authorization-required"
  | "merge-queue-removed";

export interface CommentItem {
  id: string;
  author: string;
  authorType: "User" | "Bot" | "Unknown";
  authorAssociation: string | null;
  body: string;
  url: string;
  edited?: boolean;
  firstLookStatus?: "outdated" | "resolved" | "minimized";
}

export interface ReviewItem extends CommentItem {
  commitOid: string | null;
  staleReview?: boolean;
  staleBotCr?: boolean;
}

export interface ThreadItem extends CommentItem {
  path: string | null;
  line: number | null;
  startLine: number | null;
  reviewId: string | null;
  viewerDidAuthor: boolean;
  /** All of them, the first included. */
  comments: CommentItem[];
  suggestion?: { startLine: number; endLine: number; lines: string[]; author: string };
}

export interface AnnotationItem {
  id: string;
  path: string;
  startLine: number | null;
  endLine: number | null;
  startColumn: number | null;
  endColumn: number | null;
  level: string;
  title: string | null;
  message: string;
  rawDetails: string | null;
  blobUrl: string | null;
}

export interface CheckItem {
  name: string;
  runId: string | null;
  detailsUrl: string | null;
  conclusion: string | null;
  workflowName: string | null;
  summary: string | null;
  runAttempt: number | null;
  jobName?: string;
  failedStep?: string;
  logExcerpt?: string;
  rerunCommand?: string;
  /** The check did not fail, and is here for its annotations. */
  annotationOnly?: boolean;
  annotations: AnnotationItem[];
}

export interface RunningCheck extends Pick<CheckItem, "name" | "runId" | "detailsUrl" | "workflowName" | "summary"> {
  status: string;
}

export interface StalledCheck extends RunningCheck {
  source: string;
  ageSeconds: number;
  createdAtUnix: number | null;
  startedAtUnix: number | null;
  updatedAtUnix: number | null;
}

export interface ReviewCommand {
  /** Holds the literal `$DISMISS_MESSAGE` where the caller's message goes. */
  argv: string[];
  hasMutations: boolean;
  requiresHeadSha: boolean;
  requiresDismissMessage: boolean;
  replyThreadIds: string[];
  resolveThreadIds: string[];
  minimizeCommentIds: string[];
  dismissReviewIds: string[];
}

export interface ReviewCommands {
  resolveCommand: ReviewCommand;
  resolveOnlyCommand?: ReviewCommand;
}

export interface WorkItems {
  threads: ThreadItem[];
  resolutionOnlyThreads: ThreadItem[];
  actionableComments: CommentItem[];
  checks: CheckItem[];
  changesRequestedReviews: ReviewItem[];
  firstLookSummaries: ReviewItem[];
  editedSummaries: ReviewItem[];
  reviewSummaryIds: string[];
  surfacedApprovals: ReviewItem[];
  firstLookThreads: ThreadItem[];
  firstLookComments: CommentItem[];
}

/** How many items of each kind did not fit the output's size budget. */
export type Omitted = Partial<Record<"threads" | "comments" | "reviews" | "checks" | "annotations", number>>;

export interface QueueRemoval {
  reason: string | null;
  actor: string | null;
  createdAtUnix: number;
  beforeCommitOid: string | null;
  beforeCommitParentOids: string[];
}

export interface StackPlace {
  number: number;
  size: number;
  position: number;
  baseRefName: string;
}

export const REQUIRED_RULES = [
  "codeOwnerReview",
  "lastPushApproval",
  "signedCommits",
  "linearHistory",
  "requiredWorkflows",
  "codeScanning",
] as const;

export interface MergeRequirements extends Partial<Record<(typeof REQUIRED_RULES)[number], { required: true }>> {
  approvals: { current: number; requiredCount: number };
  conversationsResolved: { resolved: boolean; unresolvedCount: number; required: boolean };
  branchUpToDate?: { current: boolean; required: true };
  requiredStatusChecks?: { contexts: string[]; unreported: string[] };
  requiredDeployments?: { environments: string[] };
  mergeQueue?: { required: boolean; enabled: boolean; inQueue: boolean; position?: number; state?: string };
  stack?: StackPlace;
}

export interface QuotaWarning {
  resource: string;
  thresholdPercent: number;
  remaining: number;
  limit: number;
  used: number;
  /** Seconds since the epoch. */
  resetAt: number;
  pollIntervalMinutes: number;
  pollTimeoutMinutes: number;
}

export interface ApiFigures {
  quotaWarning?: QuotaWarning;
  apiUsage?: { credentialSources: string[]; graphql: Record<string, number>; rest: Record<string, number | string>[] };
}

export interface Overview extends ApiFigures {
  pr: number;
  repo: string;
  status: Status;
  state: string;
  mergeStateStatus: string;
  mergeStatus: MergeStatus;
  reviewDecision: string | null;
  isDraft: boolean;
  blockingBotReviewInProgress: boolean;
  shouldCancel: boolean;
  summary: Record<"passing" | "skipped" | "filtered" | "inProgress" | "superseded", number>;
  remainingSeconds: number;
  readyDelayOverride?: string;
  baseBranch: string;
  branchProtection: {
    requiresApprovingReviews: boolean;
    requiredApprovingReviewCount: number;
    requiresConversationResolution: boolean;
    requiresStatusChecks: boolean;
    requiredStatusCheckContexts: string[];
  } | null;
  mergeRequirements: MergeRequirements;
  mergeQueue?: {
    enabled: boolean;
    inQueue: boolean;
    entry: {
      position: number;
      state: string;
      estimatedTimeToMerge: number | null;
      headCommitOid: string | null;
    } | null;
    autoMergeRequest: { enabledAtUnix: number | null; mergeMethod: string; enabledBy: string | null } | null;
    latestRemoval: QueueRemoval | null;
    checkCommitOid: string | null;
    headUpdatedAfterRemoval: boolean;
  };
  activity: {
    commitCount: number;
    reviewRoundCount: number;
    latestCommitCommittedAtUnix: number | null;
    reviewItemsSinceLatestCommit: { kind: string; id: string; author: string; url: string; createdAtUnix: number }[];
  };
  /** Without `--verbose`, only the failing ones of a `fix_code`. */
  checks: (RunningCheck & { conclusion: string | null; category: string })[];
  inProgressChecks: RunningCheck[];
  ignoredNames: string[];
  supersededNames: string[];
  /** What this forge cannot do, where that left something without a command. */
  unsupported: string[];
}

export interface LowerLayer {
  pr: number;
  reason: string;
}

export interface Escalation {
  triggers: Trigger[];
  unresolvedThreads: ThreadItem[];
  ambiguousComments: CommentItem[];
  changesRequestedReviews: ReviewItem[];
  checks: CheckItem[];
  stalledChecks: StalledCheck[];
  thrashHistory: { threadId: string; attempts: number }[];
  mergeQueueRemoval?: QueueRemoval;
  pendingReviewCommands?: ReviewCommands;
  omitted: Omitted;
  suggestion: string;
  humanMessage: string;
}

export interface MergePlan {
  mode: "auto" | "queue";
  command: { argv: string[] };
  fallbackCommand?: { argv: string[] };
  queueApiFallbackCommand?: { argv: string[] };
}

export type Outcome =
  | {
      action: "wait" | "mark_ready";
      log: string;
      deferredWork?: Record<"threads" | "comments" | "changesRequestedReviews" | "reviewSummaries", number>;
      stackDraftHold?: { kind: "lower-layer-not-ready" | "auto-mark-ready-disabled"; lowerLayer?: LowerLayer };
      instructions: string[];
    }
  | { action: "cancel"; reason: "merged" | "closed" | "ready-delay-elapsed"; log: string; instructions: string[] }
  | { action: "fix_code"; fix: WorkItems & ReviewCommands & { omitted: Omitted; instructions: string[] } }
  | { action: "merge"; merge: MergePlan; instructions: string[] }
  | { action: "escalate"; escalate: Escalation; instructions: string[] };

export type TickResult = Overview & Outcome;

export interface SummaryRow {
  pr: number;
  repo: string;
  title: string;
  url: string;
  /** A hint: what `pollCommand` answers is the authority. */
  action: Action;
  reasons: string[];
  state: string;
  mergeable: string;
  mergeStateStatus: string;
  reviewDecision: string | null;
  headRefName: string;
  headRefOid: string;
  baseRefName: string;
  isDraft: boolean;
  isInMergeQueue: boolean;
  queueRemoval?: QueueRemoval;
  blockingReviewerInProgress: boolean;
  remainingSeconds: number;
  /** `incomplete` is never set: a read is whole or it fails. */
  checks: Overview["summary"] & { failing: number; ignored: number; incomplete: boolean };
  review: { comments: number; reviews: number; threads: number; actionable: number; incomplete: boolean };
  stack?: StackPlace;
  pollCommand?: string;
  pollProbe?: boolean;
  readyReceipt: boolean;
  blockedByPr?: number;
}

export interface StackGap {
  parentPr: number;
  parentHeadRefName: string;
  parentHeadRefOid: string;
  childPr: number;
  childBaseRefName: string;
  childBaseRefOid: string;
}

export interface SummaryResult extends ApiFigures {
  mode: "summary";
  repo: string;
  selection:
    | { kind: "prs"; requested: number[] }
    | { kind: "stack"; anchor: number; stackNumber: number; stackSize: number };
  reason: "actionable" | "all_terminal" | "waiting" | "timeout";
  prs: SummaryRow[];
  nextAction?: "shepherd" | "escalate" | "wait" | "cancel" | "merge";
  stackMergeable?: boolean;
  /** The layers that are not built on the head of the one below. */
  stackAncestry?: StackGap[];
  instructions: string[];
}
