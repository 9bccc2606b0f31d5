import { code, names } from "../output/markdown";
import type { Outcome, TickResult } from "../result";
import { type Assessment, assess, defersReviewWork, hasReceipt, readyEvidence, readyKey, stackGap } from "./assess";
import { standingRemoval } from "./checks";
import { duration, mergePlan } from "./commands";
import { escalate, stalledChecks, stallTimeoutMs, workTriggers } from "./escalate";
import { marksReady, readyDelayMs, type Situation } from "./input";
import { fixInstructions, restackInstructions, stackMergeInstructions } from "./instructions";
import { digest, type MemoryChange, runTimer } from "./memory";
import { overview } from "./overview";
import { type Entry, isWork } from "./review";
import { select } from "./select";

export interface Decision {
  /** For `mark_ready`, the caller marks the PR ready before it shows this. */
  result: TickResult;
  /** Timers and the receipt: to remember whether or not anyone sees the result. */
  observed: MemoryChange;
  /** Seen markers and attempts: to remember only once the result has reached its reader. */
  shown: MemoryChange;
}

interface Step {
  outcome: Outcome;
  shown?: MemoryChange;
  /** Waiting that has its own end, or that the forge is in charge of. */
  neverStalls?: boolean;
}

const POLL_AGAIN = "Nothing to do now. Poll again with the same options.";
/** Ample for any CI to announce a check. One that has not by then skips drafts. */
export const CHECKS_START_MS = 10 * 60_000;

/** The one next action for a PR. Pure: it reads nothing but its argument, and changes nothing. */
export function decide(situation: Situation, assessment: Assessment = assess(situation)): Decision {
  const { pr, memory, now, options } = situation;
  const base = overview(situation, assessment);
  if (pr.state !== "OPEN") {
    const reason = pr.state === "MERGED" ? "merged" : "closed";
    return {
      result: { ...cancel(reason, `The PR is ${reason}.`), ...base, shouldCancel: true },
      observed: { ready: null, stall: null, receipt: null },
      shown: {},
    };
  }

  const { status, hasReviewWork, hasUrgentWork, groups, review } = assessment;
  const isReady = status === "READY" && !hasReviewWork && !hasUrgentWork && !pr.isDraft && !stackGap(pr);
  const ready = isReady ? runTimer(memory.ready, readyKey(pr), now) : null;
  const remainingMs = ready ? Math.max(0, ready.since + readyDelayMs(situation) - now) : null;
  const handedOver = options.merge && (pr.queue.entry || pr.autoMerge);
  const earned = remainingMs === 0 && !handedOver && !standingRemoval(pr);
  const kept = hasReceipt(situation, groups) ? memory.receipt : null;
  const receipt = earned ? { evidence: readyEvidence(pr, groups), baseOid: pr.baseRefOid } : kept;

  const { outcome, shown = {}, neverStalls } = nextStep(situation, assessment, remainingMs);
  const guarded = !neverStalls && (outcome.action === "wait" || outcome.action === "fix_code");
  const stall = guarded ? runTimer(memory.stall, fingerprint(situation, assessment, outcome), now) : null;
  const stalled = guarded && outcome.action === "wait" ? stalledChecks(situation, assessment) : [];
  const observed = { ready, stall, receipt, seen: review.suppressed };
  const head = { ...base, remainingSeconds: Math.ceil((remainingMs ?? 0) / 1000) };

  if (stalled.length > 0 || (stall && now - stall.since >= stallTimeoutMs(situation))) {
    const detail = outcome.action === "wait" ? outcome.log : "The same work came back each time.";
    const escalation = escalate(situation, assessment, ["stall-timeout"], { detail, stalledChecks: stalled });
    // Once a person has been told, the next run gets a whole timeout again.
    return { result: { ...escalation, ...head }, observed, shown: { stall: null } };
  }
  return { result: { ...outcome, ...head, shouldCancel: outcome.action === "cancel" }, observed, shown };
}

function nextStep(situation: Situation, assessment: Assessment, remainingMs: number | null): Step {
  const { pr, options } = situation;
  const { hasReviewWork, hasUrgentWork, review } = assessment;
  const only = (instructions: string[]): Outcome => {
    const { items, commands } = select(situation, assessment, []);
    return { action: "fix_code", fix: { ...items, ...commands, omitted: {}, instructions } };
  };

  if (hasUrgentWork || (hasReviewWork && !defersReviewWork(situation))) {
    const triggers = workTriggers(situation, assessment);
    if (triggers.length > 0) return { outcome: escalate(situation, assessment, triggers) };
    const selection = select(situation, assessment);
    const { items, commands, omitted, shown } = selection;
    const instructions = fixInstructions(situation, assessment, selection);
    return { outcome: { action: "fix_code", fix: { ...items, ...commands, omitted, instructions } }, shown };
  }

  if (options.merge && (pr.queue.entry || pr.autoMerge)) {
    const log = pr.queue.entry ? `In the merge queue at position ${pr.queue.entry.position}.` : "Auto-merge is on.";
    const deferredWork = hasReviewWork ? deferred(review.entries) : undefined;
    return { outcome: { action: "wait", log, deferredWork, instructions: [POLL_AGAIN] }, neverStalls: true };
  }

  const removal = options.merge && standingRemoval(pr);
  if (removal) {
    const more = { mergeQueueRemoval: removal, detail: removal.reason ? `${code(removal.reason)}.` : undefined };
    return { outcome: escalate(situation, assessment, ["merge-queue-removed"], more) };
  }

  const gap = stackGap(pr);
  if (gap) return { outcome: only(restackInstructions(situation, gap)) };
  if (pr.isDraft && (assessment.status === "READY" || checksSkipDraft(situation, assessment))) {
    return { outcome: draftStep(situation, assessment) };
  }
  if (remainingMs === null) return { outcome: wait(waitingFor(situation, assessment)) };
  if (remainingMs > 0) {
    const left = duration(Math.ceil(remainingMs / 1000));
    return { outcome: wait(`Ready; ${left} of the ready delay left for late reviews.`), neverStalls: true };
  }
  if (!options.merge) return { outcome: cancel("ready-delay-elapsed", "The PR stayed ready for the whole delay.") };
  if (pr.stack) return { outcome: only(stackMergeInstructions(situation)) };
  const instructions = [
    "Run the `command:` under `## Merge command` as it is. It acts only on the head that was judged.",
    "If the forge refuses that way of merging, run the fallback. If it refuses for lack of permission, stop and tell the user.",
    "Poll again with the same options until the PR is merged.",
  ];
  return { outcome: { action: "merge", merge: mergePlan(situation), instructions } };
}

/** Whether a draft has waited for its required checks, with nothing else happening, for longer than they take to start. */
function checksSkipDraft(situation: Situation, assessment: Assessment): boolean {
  if (!assessment.mayNeedUndraft || !marksReady(situation)) return false;
  const { memory, now } = situation;
  const { since } = runTimer(memory.stall, fingerprint(situation, assessment, wait("")), now);
  return now - since >= CHECKS_START_MS;
}

function draftStep(situation: Situation, assessment: Assessment): Outcome {
  const { pr, lowerLayer } = situation;
  if (pr.stack && pr.stack.position > 1 && lowerLayer !== null && (lowerLayer || marksReady(situation))) {
    const below = lowerLayer ? `#${lowerLayer.pr} (${lowerLayer.reason})` : "the layers";
    return {
      action: "wait",
      log: `The draft waits for ${below} below it in the stack.`,
      stackDraftHold: { kind: "lower-layer-not-ready", lowerLayer },
      instructions: ["Nothing to do on this layer. Shepherd the layers below it, then check the stack again."],
    };
  }
  if (!marksReady(situation)) {
    return {
      action: "wait",
      log: "The draft is ready, but marking drafts ready is turned off.",
      stackDraftHold: pr.stack ? { kind: "auto-mark-ready-disabled" } : undefined,
      instructions: [POLL_AGAIN],
    };
  }
  if (!pr.viewer.canUpdate) return escalate(situation, assessment, ["authorization-required"]);
  const why = assessment.mayNeedUndraft ? `, so that ${names(assessment.groups.unreported)} can start` : "";
  return { action: "mark_ready", log: `The draft was marked ready for review${why}.`, instructions: [POLL_AGAIN] };
}

function waitingFor({ pr }: Situation, { groups, blockingReviewer, review, status }: Assessment): string {
  const running = groups.inProgress.map(({ name }) => name);
  if (running.length > 0) return `Waiting for ${names(running)}.`;
  if (blockingReviewer) return "Waiting for a blocking reviewer to finish.";
  if (groups.unreported.length > 0) return `Waiting for required checks to report: ${names(groups.unreported)}.`;
  if (review.hasChangeRequest) return "Waiting for a reviewer who asked for changes to look again.";
  if (status === "UNKNOWN") return "Waiting for the forge to work out whether the PR can merge.";
  if (pr.mergeStateStatus === "BEHIND") return `Behind ${code(pr.baseRefName)}; updating the branch lets it merge.`;
  return `The forge reports ${pr.mergeStateStatus}, and no check has passed yet.`;
}

function wait(log: string): Outcome {
  return { action: "wait", log, instructions: [POLL_AGAIN] };
}

function cancel(reason: Extract<Outcome, { action: "cancel" }>["reason"], log: string): Outcome {
  return { action: "cancel", reason, log, instructions: ["Stop polling this PR, and tell the user where it stands."] };
}

function deferred(entries: Entry[]): Extract<Outcome, { action: "wait" | "mark_ready" }>["deferredWork"] {
  const count = (...kinds: Entry["kind"][]): number =>
    entries.filter((it) => isWork(it) && kinds.includes(it.kind)).length;
  return {
    threads: count("thread"),
    comments: count("comment"),
    changesRequestedReviews: count("changeRequest"),
    reviewSummaries: count("summary", "approval"),
  };
}

/** Equal for as long as nothing happens. */
function fingerprint({ pr }: Situation, { status, groups, review, checkWork }: Assessment, outcome: Outcome): string {
  const runs = (group: "failing" | "inProgress"): string[] =>
    groups[group].map(({ name, run }) => [name, run?.id, run?.attempt].join()).sort();
  return digest([
    [outcome.action, pr.headRefOid, status, pr.mergeStateStatus, pr.isDraft, runs("failing"), runs("inProgress")],
    review.entries.filter(isWork).map((entry) => [entry.id, entry.digest]),
    checkWork.flatMap((check) => check.annotations.map(({ id }) => id)),
  ]);
}
