// The part of a result that every action has.
import type { Comment, PullRequest } from "../../forge/types";
import type { MergeRequirements, Overview, StackPlace } from "../result";
import type { Assessment } from "./assess";
import { type CheckGroups, removalItem, runningItem, standingRemoval } from "./checks";
import { duration, repoName } from "./commands";
import { type Situation, unix } from "./input";
import { isHuman } from "./review";

/** The list is a hint of what is going on; the items themselves come with FIX_CODE. */
const MAX_RECENT_ITEMS = 20;

const CATEGORIES = {
  failing: "failing",
  inProgress: "in_progress",
  passing: "passed",
  skipped: "skipped",
  superseded: "superseded",
  filtered: "filtered",
  ignored: "ignored",
} as const;

export function overview(situation: Situation, assessment: Assessment): Overview {
  const { pr, options } = situation;
  const { groups } = assessment;
  const { rules } = pr;
  const names = (group: "ignored" | "superseded"): string[] => [...new Set(groups[group].map(({ name }) => name))];
  return {
    pr: pr.number,
    repo: repoName(pr),
    status: assessment.status,
    state: pr.state,
    mergeStateStatus: pr.mergeStateStatus,
    mergeStatus: assessment.mergeStatus,
    reviewDecision: pr.reviewDecision,
    isDraft: pr.isDraft,
    blockingBotReviewInProgress: assessment.blockingReviewer,
    shouldCancel: false,
    summary: checkCounts(groups),
    remainingSeconds: 0,
    readyDelayOverride: options.readyDelaySeconds === undefined ? undefined : duration(options.readyDelaySeconds),
    baseBranch: pr.baseRefName,
    branchProtection: rules.isProtected
      ? {
          requiresApprovingReviews: rules.requiredApprovals > 0,
          requiredApprovingReviewCount: rules.requiredApprovals,
          requiresConversationResolution: rules.requiresConversationResolution,
          requiresStatusChecks: rules.requiredChecks.length > 0,
          requiredStatusCheckContexts: rules.requiredChecks,
        }
      : null,
    mergeRequirements: mergeRequirements(pr, groups),
    mergeQueue: mergeQueue(pr),
    activity: activity(situation),
    checks: Object.entries(CATEGORIES).flatMap(([group, category]) =>
      groups[group as keyof typeof CATEGORIES].map((it) => ({
        ...runningItem(it),
        conclusion: it.conclusion,
        category,
      })),
    ),
    inProgressChecks: groups.inProgress.map(runningItem),
    ignoredNames: names("ignored"),
    supersededNames: names("superseded"),
    unsupported: unsupported(situation, assessment),
  };
}

export function checkCounts(groups: CheckGroups): Overview["summary"] {
  return {
    passing: groups.passing.length,
    skipped: groups.skipped.length,
    filtered: groups.filtered.length,
    inProgress: groups.inProgress.length,
    superseded: groups.superseded.length,
  };
}

export function stackPlace({ stack }: PullRequest): StackPlace | undefined {
  if (!stack) return undefined;
  return { number: stack.number, size: stack.size, position: stack.position, baseRefName: stack.baseRefName };
}

function mergeRequirements(pr: PullRequest, groups: CheckGroups): MergeRequirements {
  const { rules, queue } = pr;
  const required = (applies: boolean): { required: true } | undefined => (applies ? { required: true } : undefined);
  const opinions = pr.reviews.filter(({ state }) => state !== "COMMENTED" && state !== "PENDING");
  const latest = [...new Map(opinions.map(({ author, state }) => [author.login, state])).values()];
  const unresolvedCount = pr.threads.filter((thread) => !thread.isResolved).length;
  const { requiredChecks: contexts, requiredDeployments: environments } = rules;
  const { position, state } = queue.entry ?? {};
  return {
    approvals: { current: latest.filter((it) => it === "APPROVED").length, requiredCount: rules.requiredApprovals },
    conversationsResolved: {
      resolved: unresolvedCount === 0,
      unresolvedCount,
      required: rules.requiresConversationResolution,
    },
    codeOwnerReview: required(rules.requiresCodeOwnerReview),
    lastPushApproval: required(rules.requiresLastPushApproval),
    signedCommits: required(rules.requiresSignedCommits),
    linearHistory: required(rules.requiresLinearHistory),
    requiredWorkflows: required(rules.requiresWorkflows),
    codeScanning: required(rules.requiresCodeScanning),
    branchUpToDate: rules.requiresUpToDate ? { current: pr.mergeStateStatus !== "BEHIND", required: true } : undefined,
    requiredStatusChecks:
      contexts.length > 0 ? { contexts, unreported: pr.state === "OPEN" ? groups.unreported : [] } : undefined,
    requiredDeployments: environments.length > 0 ? { environments } : undefined,
    mergeQueue:
      rules.requiresMergeQueue || queue.enabled || queue.entry
        ? { required: rules.requiresMergeQueue, enabled: queue.enabled, inQueue: queue.entry !== null, position, state }
        : undefined,
    stack: stackPlace(pr),
  };
}

function mergeQueue(pr: PullRequest): Overview["mergeQueue"] {
  const { enabled, entry, latestRemoval, checkCommitOid } = pr.queue;
  const auto = pr.autoMerge;
  if (!enabled && !entry && !latestRemoval && !auto) return undefined;
  return {
    enabled,
    inQueue: entry !== null,
    entry,
    autoMergeRequest: auto && {
      enabledAtUnix: unix(auto.enabledAt),
      mergeMethod: auto.mergeMethod,
      enabledBy: auto.enabledBy,
    },
    latestRemoval: latestRemoval && removalItem(latestRemoval),
    checkCommitOid,
    headUpdatedAfterRemoval: latestRemoval !== null && !entry && !standingRemoval(pr),
  };
}

function activity({ pr, verdicts }: Situation): Overview["activity"] {
  const submitted = pr.reviews.filter(({ state }) => state !== "PENDING");
  const shown = <Item extends { id: string }>(items: Item[]): Item[] =>
    items.filter(({ id }) => !verdicts?.get(id)?.suppress);
  const recent = (kind: string, items: Comment[]): Overview["activity"]["reviewItemsSinceLatestCommit"] =>
    items
      .filter(({ createdAt }) => createdAt > (pr.headCommittedAt ?? Infinity))
      .map(({ id, author, url, createdAt }) => ({
        kind,
        id,
        author: author.login,
        url,
        createdAtUnix: unix(createdAt) ?? 0,
      }));
  const threadComments = shown(pr.threads).flatMap(({ comments }) => comments);
  return {
    commitCount: pr.commitCount,
    reviewRoundCount: new Set(submitted.map(({ commitOid }) => commitOid)).size,
    latestCommitCommittedAtUnix: unix(pr.headCommittedAt),
    reviewItemsSinceLatestCommit: [
      ...recent("review-thread-comment", threadComments),
      ...recent("pr-comment", shown(pr.comments)),
      ...recent("review", shown(submitted)),
    ]
      .sort((a, b) => a.createdAtUnix - b.createdAtUnix)
      .slice(-MAX_RECENT_ITEMS),
  };
}

function unsupported({ pr, capabilities, config }: Situation, { groups }: Assessment): string[] {
  const missing = {
    "resolve threads": !capabilities.resolveThreads && pr.threads.some((thread) => !thread.isResolved),
    "minimize comments": !capabilities.minimize && pr.comments.some(({ author }) => !isHuman(author, config)),
    "rerun checks": !capabilities.ghCommands && groups.failing.length > 0,
  };
  return Object.entries(missing).flatMap(([what, applies]) => (applies ? what : []));
}
