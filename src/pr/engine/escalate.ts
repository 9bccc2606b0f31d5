// The closed list of reasons to stop and ask a person.
import { code, inline } from "../output/markdown";
import type { Escalation, Outcome, StalledCheck, Trigger } from "../result";
import type { Assessment } from "./assess";
import { runIsGoing, runningItem } from "./checks";
import { type Situation, unix } from "./input";
import { attemptsOn, select } from "./select";

const ADVICE: Record<Trigger, string> = {
  "fix-thrash":
    "A thread keeps coming back without an answer. Decide how to settle it, then reply to it or resolve it.",
  "stall-timeout": "Nothing has changed for the whole stall timeout. Find out what the PR is waiting for.",
  "check-follow-up-unavailable":
    "Checks are failing, with no log, link or rerun that the agent could use. Look at them on the forge.",
  "base-branch-unknown": "The base branch's name is empty or unsafe to put in a command. Rename it or retarget the PR.",
  "authorization-required":
    "The draft is ready, but this token may not mark it so. Mark it ready, or use another token.",
  "merge-queue-removed": "The merge queue removed this very head. Find out why before it is queued again.",
};

export function stallTimeoutMs({ options, config }: Situation): number {
  const seconds = options.stallTimeoutSeconds ?? config.iterate.stallTimeoutMinutes * 60;
  return seconds > 0 ? seconds * 1000 : Infinity;
}

export function thrashHistory(situation: Situation, { review }: Assessment): Escalation["thrashHistory"] {
  return review.entries
    .map((entry) => ({ threadId: entry.id, attempts: attemptsOn(situation, entry) ?? 0 }))
    .filter(({ attempts }) => attempts >= situation.config.iterate.fixAttemptsPerThread);
}

/** Why work cannot be handed to the agent. */
export function workTriggers(situation: Situation, assessment: Assessment): Trigger[] {
  const { pr } = situation;
  const { checkWork, hasReviewWork, hasUrgentWork, mergeStatus, review } = assessment;
  const triggers: Trigger[] = [];
  if (thrashHistory(situation, assessment).length > 0) triggers.push("fix-thrash");

  const hasWayForward = checkWork.some(
    ({ rerunCommand, logExcerpt, annotations, runId, detailsUrl, runAttempt }) =>
      rerunCommand ||
      logExcerpt ||
      annotations.length > 0 ||
      (runId === null ? detailsUrl : runIsGoing(pr, runId)) ||
      ((runAttempt ?? 1) > 1 && pr.mergeStateStatus === "BEHIND"),
  );
  if (!hasReviewWork && mergeStatus !== "CONFLICTS" && !hasWayForward) triggers.push("check-follow-up-unavailable");

  const mayPush =
    hasUrgentWork || review.entries.some((it) => !it.hidden && !it.item.firstLookStatus && it.kind !== "approval");
  if (mayPush && !/^[\w./-]+$/.test(pr.baseRefName)) triggers.push("base-branch-unknown");
  return triggers;
}

/** Checks that have waited for a runner, or for their first report, for the whole stall timeout. */
export function stalledChecks(situation: Situation, { groups }: Assessment): StalledCheck[] {
  return groups.inProgress.flatMap((check) => {
    const ageMs = situation.now - (check.updatedAt ?? check.createdAt ?? situation.now);
    if (check.status === "IN_PROGRESS" || ageMs < stallTimeoutMs(situation)) return [];
    return {
      ...runningItem(check),
      source: check.source,
      ageSeconds: Math.floor(ageMs / 1000),
      createdAtUnix: unix(check.createdAt),
      startedAtUnix: unix(check.startedAt),
      updatedAtUnix: unix(check.updatedAt),
    };
  });
}

export function escalate(
  situation: Situation,
  assessment: Assessment,
  triggers: Trigger[],
  { detail, ...more }: Partial<Escalation> & { detail?: string } = {},
): Outcome {
  const history = thrashHistory(situation, assessment);
  const thrashing = new Set(history.map(({ threadId }) => threadId));
  // Only what an escalation prints may be in its commands, and the threads that caused it come first.
  const listed = assessment.review.entries
    .filter(
      ({ kind, item, hidden, plan }) =>
        hidden ||
        kind === "changeRequest" ||
        (kind === "thread" && plan.length > 0) ||
        (!item.firstLookStatus && (kind === "thread" || kind === "comment")),
    )
    .map((entry) => ({ ...entry, fresh: thrashing.has(entry.id) }));
  const { items, commands, omitted } = select(situation, assessment, listed);
  const suggestion = triggers.map((trigger) => ADVICE[trigger]).join(" ");
  const because = `${triggers.map(code).join(", ")}${detail ? `: ${inline(detail, 1000)}` : "."}`;
  return {
    action: "escalate",
    escalate: {
      triggers,
      unresolvedThreads: [...items.threads, ...items.resolutionOnlyThreads],
      ambiguousComments: items.actionableComments,
      changesRequestedReviews: items.changesRequestedReviews,
      checks: items.checks,
      stalledChecks: [],
      thrashHistory: history,
      pendingReviewCommands: commands.resolveCommand.hasMutations ? commands : undefined,
      omitted,
      suggestion,
      humanMessage: `PR #${situation.pr.number} needs a person. Reason: ${because} ${suggestion}`,
      ...more,
    },
    instructions: [
      "Stop polling, and give the user the message and the items above.",
      ...(commands.resolveCommand.hasMutations ? ["Run the pending review commands only if the user says so."] : []),
      "Once the user has given direction, run pr-shepherd again with the same options.",
    ],
  };
}
