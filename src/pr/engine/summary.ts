// Sets and stacks: one row for each PR, from the same facts as a tick but with nothing marked or timed.
import { shellQuote } from "../../base/programs";
import { code } from "../output/markdown";
import type { Action, LowerLayer, SummaryResult, SummaryRow } from "../result";
import { type Assessment, assess, defersReviewWork, hasReceipt, readyKey, stackGap } from "./assess";
import { standingRemoval } from "./checks";
import { ghRepo, repoName, tickFlags } from "./commands";
import { marksReady, readyDelayMs, type Situation } from "./input";
import { checkCounts, stackPlace } from "./overview";
import { isWork } from "./review";

const STOP = "Stop polling, and tell the user where the PRs stand.";
const CHECK_AGAIN = "Then run this command again with the same options.";
const KEEP_WAITING = "Nothing to do now. Run this command again with the same options.";

function hint(situation: Situation, assessment: Assessment): [Action, string] {
  const { pr, options } = situation;
  const { mergeStatus, checkWork, hasReviewWork, status, groups } = assessment;
  if (pr.state !== "OPEN") return ["cancel", pr.state.toLowerCase()];
  if (mergeStatus === "CONFLICTS") return ["fix_code", "merge-conflicts"];
  if (checkWork.length > 0) return ["fix_code", "failing-checks"];
  if (hasReviewWork) {
    return defersReviewWork(situation) ? ["wait", "review-work-deferred-while-queued"] : ["fix_code", "review-work"];
  }
  // Only a one-PR run times how long the checks have stayed away.
  if (assessment.mayNeedUndraft && marksReady(situation) && !pr.stack)
    return ["fix_code", "authoritative-poll-required"];
  if (status !== "READY") return ["wait", "pending-or-unknown"];
  if (pr.isDraft) {
    if (!marksReady(situation)) return ["wait", "draft-auto-mark-ready-disabled"];
    return pr.viewer.canUpdate
      ? ["mark_ready", "draft-appears-ready"]
      : ["escalate", "mark-ready-authorization-required"];
  }
  if (pr.queue.entry || (options.merge && pr.autoMerge)) return ["wait", "already-in-merge-queue"];
  const needsReceipt = pr.stack && !hasReceipt(situation, groups);
  if (needsReceipt || stackGap(pr) || standingRemoval(pr)) return ["fix_code", "authoritative-poll-required"];
  return [options.merge ? "merge" : "cancel", "appears-ready"];
}

function row(situation: Situation, assessment: Assessment): SummaryRow {
  const { pr, options, memory, now } = situation;
  const { groups, review } = assessment;
  const [action, reason] = hint(situation, assessment);
  const timer = assessment.status === "READY" && memory.ready?.key === readyKey(pr) ? memory.ready : null;
  return {
    pr: pr.number,
    repo: repoName(pr),
    title: pr.title,
    url: pr.url,
    action,
    reasons: [reason],
    state: pr.state,
    mergeable: pr.mergeable,
    mergeStateStatus: pr.mergeStateStatus,
    reviewDecision: pr.reviewDecision,
    headRefName: pr.headRefName,
    headRefOid: pr.headRefOid,
    baseRefName: pr.baseRefName,
    isDraft: pr.isDraft,
    isInMergeQueue: pr.queue.entry !== null,
    queueRemoval: standingRemoval(pr),
    blockingReviewerInProgress: assessment.blockingReviewer,
    remainingSeconds: timer ? Math.max(0, Math.ceil((timer.since + readyDelayMs(situation) - now) / 1000)) : 0,
    checks: {
      ...checkCounts(groups),
      failing: groups.failing.length,
      ignored: groups.ignored.length,
      incomplete: false,
    },
    review: {
      comments: pr.comments.length,
      reviews: pr.reviews.length,
      threads: pr.threads.length,
      actionable: review.entries.filter(isWork).length,
      incomplete: false,
    },
    stack: stackPlace(pr),
    pollCommand:
      action === "wait" || action === "cancel"
        ? undefined
        : pollCommand(pr.url, "--until-terminal", ...tickFlags(options)),
    readyReceipt: hasReceipt(situation, groups),
  };
}

function pollCommand(...args: string[]): string {
  return shellQuote(["pr-shepherd", ...args]);
}

export function summarizeSet(situations: Situation[]): SummaryResult {
  const prs = situations.map((situation) => row(situation, assess(situation)));
  const steps = prs.flatMap((it) =>
    it.pollCommand ? `Run ${code(it.pollCommand)} for #${it.pr}, and follow it.` : [],
  );
  const finished = prs.every(({ action }) => action === "cancel");
  return {
    mode: "summary",
    repo: prs[0]?.repo ?? "",
    selection: { kind: "prs", requested: prs.map(({ pr }) => pr) },
    reason: steps.length > 0 ? "actionable" : finished ? "all_terminal" : "waiting",
    prs,
    instructions:
      steps.length > 0
        ? [...steps, `They do not depend on each other. ${CHECK_AGAIN}`]
        : [finished ? STOP : KEEP_WAITING],
  };
}

/** Why a stack layer holds back those above it; null when it is ready or merged. */
function unreadiness(situation: Situation, assessment: Assessment): string | null {
  const { pr } = situation;
  const { groups, mergeStatus } = assessment;
  if (pr.state !== "OPEN") return pr.state === "MERGED" ? null : "closed";
  if (pr.isDraft) return "draft";
  if (mergeStatus === "CONFLICTS") return "conflicting";
  if (standingRemoval(pr)) return "queue-removal";
  if (assessment.hasUrgentWork) return "failing-checks";
  const deferred = assessment.hasReviewWork && defersReviewWork(situation);
  if (assessment.hasReviewWork && !deferred) return "review-work";
  if (stackGap(pr)) return "stale-ancestry";
  if (!pr.queue.entry && assessment.status !== "READY") return "pending-or-unknown";
  return deferred || hasReceipt(situation, groups) ? null : "no-ready-receipt";
}

/** The lowest of `layers` (bottom first) that is not ready, or null. */
export function lowestUnready(layers: Situation[]): LowerLayer | null {
  for (const layer of layers) {
    const reason = unreadiness(layer, assess(layer));
    if (reason) return { pr: layer.pr.number, reason };
  }
  return null;
}

/** `layers` are bottom first, and hold the anchor. */
export function summarizeStack(anchor: Situation, layers: Situation[]): SummaryResult {
  const { pr, options } = anchor;
  const shape = (layer: Situation): string =>
    JSON.stringify(layer.pr.stack?.layers.map((it) => [it.number, it.headRefOid]));
  const expected = JSON.stringify(layers.map((layer) => [layer.pr.number, layer.pr.headRefOid]));
  const whole = layers.length === pr.stack?.size;
  // The layers are read one by one, so a push or a restack in between shows as disagreement.
  const steady = layers.every((layer) => layer.pr.state !== "OPEN" || shape(layer) === expected);
  const blocker = lowestUnready(layers);
  const blockerAt = layers.findIndex((layer) => layer.pr.number === blocker?.pr);
  const sessions: string[] = [];
  const humanBlockers = whole ? [] : ["Some layers of the stack cannot be seen, so it cannot be verified."];

  const prs = layers.map((layer, index): SummaryRow => {
    const assessment = assess(layer);
    const base: SummaryRow = { ...row(layer, assessment), pollCommand: undefined };
    const reason = unreadiness(layer, assessment);
    if (blocker && index > blockerAt && base.state === "OPEN") base.blockedByPr = blocker.pr;
    const held = base.isDraft && base.blockedByPr !== undefined;
    const [why = ""] = base.reasons;
    const needsPerson =
      reason === "closed" ||
      (reason === "queue-removal" && why === "authoritative-poll-required") ||
      (!stackGap(layer.pr) && ["mark-ready-authorization-required", "draft-auto-mark-ready-disabled"].includes(why));
    if (needsPerson) humanBlockers.push(`#${base.pr} needs a person: ${reason === "draft" ? why : reason}.`);
    if (!reason || needsPerson) return base;
    const flags = tickFlags({ ...options, merge: false, noAutoMarkReady: options.noAutoMarkReady || held });
    const command = pollCommand(
      base.url,
      ...(held ? ["--timeout", "1s", "--debounce", "0s"] : ["--until-terminal"]),
      ...flags,
    );
    sessions.push(`Run ${code(command)} for #${base.pr} (${reason}), and follow it.`);
    return {
      ...base,
      action: held && base.action === "mark_ready" ? "wait" : base.action,
      pollCommand: command,
      pollProbe: held,
    };
  });

  const open = prs.filter(({ state }) => state === "OPEN");
  const queued = open.some(({ isInMergeQueue }) => isInMergeQueue);
  const number = pr.stack?.number ?? 0;
  // Whatever is above a closed layer stays a held draft, and a session for it would end the same way each time.
  const onlyHeld =
    humanBlockers.length > 0 && prs.every((it) => !it.pollCommand || (it.pollProbe && it.action === "wait"));
  const next = (): [NonNullable<SummaryResult["nextAction"]>, string[]] => {
    if (sessions.length > 0 && !onlyHeld) {
      const order = "Review and CI work on different layers may run at the same time; start with the lowest.";
      return ["shepherd", [...sessions, ...humanBlockers, `${order} ${CHECK_AGAIN}`]];
    }
    if (humanBlockers.length > 0)
      return ["escalate", [...humanBlockers, "Stop polling, and ask the user for direction."]];
    if (queued || !steady) return ["wait", [KEEP_WAITING]];
    if (open.length === 0 || !options.merge) return ["cancel", [STOP]];
    return [
      "merge",
      [
        "If `gh stack --help` fails, run `gh extension install github/gh-stack`.",
        `Run ${code(`GH_REPO=${shellQuote([ghRepo(pr)])} gh stack merge --yes --squash ${number}`)}. Never merge a layer alone.`,
        `${CHECK_AGAIN} Go on until every layer is merged.`,
      ],
    ];
  };
  const [nextAction, instructions] = next();
  return {
    mode: "summary",
    repo: repoName(pr),
    selection: { kind: "stack", anchor: pr.number, stackNumber: number, stackSize: pr.stack?.size ?? 0 },
    reason: nextAction === "wait" ? "waiting" : nextAction === "cancel" ? "all_terminal" : "actionable",
    prs,
    nextAction,
    stackMergeable: whole && steady && !blocker,
    stackAncestry: layers.flatMap((layer) => stackGap(layer.pr) ?? []),
    instructions,
  };
}
