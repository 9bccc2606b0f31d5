import type { PullRequest, StackLayer } from "../../forge/types";
import type { CheckItem, MergeStatus, StackGap, Status } from "../result";
import { type CheckGroups, checkWork, groupChecks } from "./checks";
import type { Situation } from "./input";
import { digest } from "./memory";
import { isWork, type ReviewState, reviewState, threadDigest } from "./review";

/** What the facts amount to, before any timer or option has its say. */
export interface Assessment {
  status: Status;
  mergeStatus: MergeStatus;
  blockingReviewer: boolean;
  groups: CheckGroups;
  review: ReviewState;
  checkWork: CheckItem[];
  hasReviewWork: boolean;
  /** A failure, an annotation or a conflict: what is never put off. */
  hasUrgentWork: boolean;
  /** A draft that lacks only required checks, which may not start before it is marked ready. */
  mayNeedUndraft: boolean;
}

export function assess(situation: Situation): Assessment {
  const { pr, config } = situation;
  const groups = groupChecks(pr, config);
  const review = reviewState(situation);
  const reviewing = [
    ...pr.requestedReviewers,
    ...[...new Map(pr.reviews.map((it) => [it.author.login, it.state]))].flatMap(([login, state]) =>
      state === "PENDING" ? login : [],
    ),
  ];
  const blockingReviewer = reviewing.some((login) =>
    config.mergeStatus.blockingReviewerLogins.some((prefix) => login.toLowerCase().startsWith(prefix.toLowerCase())),
  );
  const mergeStatus = mergeStatusOf(pr, blockingReviewer);
  const checks = checkWork(situation, groups);
  return {
    status: statusOf(pr, mergeStatus, blockingReviewer, groups, review),
    mergeStatus,
    blockingReviewer,
    groups,
    review,
    checkWork: checks,
    hasReviewWork: review.entries.some(isWork),
    hasUrgentWork: checks.length > 0 || mergeStatus === "CONFLICTS",
    mayNeedUndraft:
      pr.isDraft &&
      groups.unreported.length > 0 &&
      statusOf(pr, mergeStatus, blockingReviewer, { ...groups, unreported: [] }, review) === "READY",
  };
}

function mergeStatusOf(pr: PullRequest, blockingReviewer: boolean): MergeStatus {
  if (pr.mergeable === "CONFLICTING") return "CONFLICTS";
  if (blockingReviewer) return "BLOCKED";
  if (pr.mergeStateStatus === "DIRTY") return "CONFLICTS";
  if (pr.isDraft) return "DRAFT";
  if (pr.mergeStateStatus === "HAS_HOOKS") return "BLOCKED";
  if (pr.mergeStateStatus === "CLEAN" && pr.mergeable === "UNKNOWN") return "UNKNOWN";
  // DRAFT on a PR that is no draft has not been computed again yet.
  return pr.mergeStateStatus === "DRAFT" ? "UNKNOWN" : pr.mergeStateStatus;
}

export function mergeabilityUnknown(pr: PullRequest): boolean {
  return pr.mergeable === "UNKNOWN" || pr.mergeStateStatus === "UNKNOWN";
}

function statusOf(
  pr: PullRequest,
  merge: MergeStatus,
  blockingReviewer: boolean,
  groups: CheckGroups,
  review: ReviewState,
): Status {
  if (pr.state !== "OPEN") return pr.state;
  if (merge === "CONFLICTS" || groups.failing.length > 0) return "FAILING";
  if (groups.inProgress.length > 0) return "IN_PROGRESS";
  const hasFeedback =
    review.hasChangeRequest ||
    review.entries.some(
      ({ kind, item, hidden, plan }) =>
        (kind === "thread" || kind === "comment") && !hidden && (!item.firstLookStatus || plan.length > 0),
    );
  if (merge === "BLOCKED" || merge === "UNSTABLE") {
    const checked = groups.passing.length > 0 || (merge === "UNSTABLE" && groups.ignored.length > 0);
    if (hasFeedback || blockingReviewer || !checked) return "PENDING";
  }
  if (merge === "BEHIND") return "PENDING";
  if (merge === "UNKNOWN") return "UNKNOWN";
  if (hasFeedback) return "UNRESOLVED_COMMENTS";
  if (mergeabilityUnknown(pr)) return "UNKNOWN";
  return groups.unreported.length > 0 ? "PENDING" : "READY";
}

/** With `--merge`, a push for review work alone would throw the PR out of the queue. */
export function defersReviewWork({ pr, options, config }: Situation): boolean {
  return Boolean(options.merge && pr.queue.entry && !config.actions.workWhileQueued);
}

/** All that a READY receipt vouches for, but the base commit. */
export function readyEvidence(pr: PullRequest, { ignored }: CheckGroups): string {
  const checks = pr.checks.filter((check) => !ignored.includes(check));
  return digest([
    [pr.headRefOid, pr.baseRefName, pr.isDraft, pr.lifecycleChangedAt],
    pr.threads.map((thread) => [thread.id, thread.isResolved, threadDigest(thread)]),
    pr.comments.map(({ id, body }) => [id, body]),
    pr.reviews.map(({ id, state, body }) => [id, state, body]),
    checks.map(({ name, run, status, conclusion }) => [name, run?.id, run?.attempt, status, conclusion].join()).sort(),
  ]);
}

export function hasReceipt({ pr, memory: { receipt } }: Situation, groups: CheckGroups): boolean {
  if (!receipt || pr.state !== "OPEN" || receipt.evidence !== readyEvidence(pr, groups)) return false;
  return receipt.baseOid === pr.baseRefOid || pr.queue.entry !== null;
}

/** Names what the ready timer runs for: a new head, or a close, reopen or draft change, starts it again. */
export function readyKey(pr: PullRequest): string {
  return `${pr.headRefOid}:${pr.lifecycleChangedAt ?? ""}`;
}

/** Set when the PR is not built on the head of the open layer below it. */
export function stackGap(pr: PullRequest): StackGap | undefined {
  const isParent = (layer: StackLayer): boolean => layer.position === (pr.stack?.position ?? 0) - 1;
  const parent = pr.stack?.layers.find(isParent);
  if (pr.state !== "OPEN" || parent?.state !== "OPEN" || parent.headRefOid === pr.baseRefOid) return undefined;
  return {
    parentPr: parent.number,
    parentHeadRefName: parent.headRefName,
    parentHeadRefOid: parent.headRefOid,
    childPr: pr.number,
    childBaseRefName: pr.baseRefName,
    childBaseRefOid: pr.baseRefOid,
  };
}
