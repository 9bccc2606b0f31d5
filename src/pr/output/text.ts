import { shellQuote } from "../../base/programs";
import { MESSAGE_PLACEHOLDER } from "../engine/commands";
import {
  type ApiFigures,
  type CheckItem,
  type Escalation,
  type Omitted,
  type Outcome,
  REQUIRED_RULES,
  type ReviewCommand,
  type ReviewCommands,
  type SummaryResult,
  type SummaryRow,
  type TickResult,
} from "../result";
import { annotationText, checkText, commentText, reviewText, threadText } from "./items";
import { code, instructionsSection, label, names, section } from "./markdown";

const RULE_NAMES: Record<(typeof REQUIRED_RULES)[number], string> = {
  codeOwnerReview: "Code Owner Review",
  lastPushApproval: "Last Push Approval",
  signedCommits: "Signed Commits",
  linearHistory: "Linear History",
  requiredWorkflows: "Workflows",
  codeScanning: "Code Scanning",
};
const MAX_STALLED_LISTED = 20;

/** A result as Markdown for an agent. `verbose` adds every check and cuts no text. */
export function renderText(result: TickResult | SummaryResult, verbose = false): string {
  if ("mode" in result) return summaryText(result, verbose);
  const steps = result.action === "fix_code" ? result.fix.instructions : result.instructions;
  const everyCheck = result.checks.map((it) => `- ${label(it.name)} ${it.conclusion ?? it.status} [${it.category}]`);
  return [
    `# PR #${result.pr} [${result.action.toUpperCase()}]${result.action === "cancel" ? ` — ${result.reason}` : ""}`,
    header(result),
    ...outcomeText(result, verbose),
    ...(verbose ? section("Checks", everyCheck, "\n") : []),
    ...apiText(result, verbose),
    ...instructionsSection(steps),
  ].join("\n\n");
}

function counts(figures: Record<string, number | boolean | undefined>): string {
  return Object.entries(figures)
    .filter(([name, count]) => count || name === "passing")
    .map(([name, count]) => `${count} ${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`)
    .join(", ");
}

function header(result: TickResult): string {
  const { mergeRequirements: rules, mergeQueue: queue } = result;
  const { approvals, conversationsResolved: conversations, requiredStatusChecks: checks, stack } = rules;
  const need = (required: boolean): string => (required ? "[Required]" : "[Not Required]");
  const yesNo = (value: boolean): string => (value ? "Yes" : "No");
  const fields = (all: Record<string, string | false | null | undefined>): string[] =>
    Object.entries(all).flatMap(([name, value]) => (value ? `**${name}** ${value}` : []));
  const approved = approvals.requiredCount > 0 ? `${approvals.current}/${approvals.requiredCount}` : approvals.current;
  const entry = queue?.entry;
  return [
    fields({
      status: code(result.status),
      merge: code(result.mergeStateStatus),
      reviewDecision: result.mergeStatus === "BLOCKED" && result.reviewDecision && code(result.reviewDecision),
      state: code(result.state),
      repo: code(result.repo),
    }).join(" · "),
    fields({
      summary: counts(result.summary),
      remainingSeconds: result.remainingSeconds > 0 && String(result.remainingSeconds),
      "ready-delay": result.readyDelayOverride && code(result.readyDelayOverride),
      draft: result.isDraft && "yes",
      "blocking reviewer": result.blockingBotReviewInProgress && "yes",
      branch: result.mergeStateStatus === "BEHIND" && `behind ${label(result.baseBranch)}`,
    }).join(" · "),
    `Approvals: ${approved || "None"} ${need(approvals.requiredCount > 0)}`,
    `Conversations Resolved: ${yesNo(conversations.resolved)} ${need(conversations.required)}`,
    ...REQUIRED_RULES.map((rule) => rules[rule] && `${RULE_NAMES[rule]}: [Required]`),
    rules.branchUpToDate && `Branch Up To Date: ${yesNo(rules.branchUpToDate.current)} [Required]`,
    checks && `Status Checks: ${names(checks.contexts)} [Required]`,
    checks?.unreported.length && `Not Reported Yet: ${names(checks.unreported)}`,
    rules.requiredDeployments && `Deployments: ${names(rules.requiredDeployments.environments)} [Required]`,
    rules.mergeQueue &&
      `Merge Queue: ${entry ? `position ${entry.position}, ${entry.state}` : "No"} ${need(rules.mergeQueue.required)}`,
    queue?.autoMergeRequest && `Auto-merge: ${queue.autoMergeRequest.mergeMethod}`,
    stack && `Stack: #${stack.number}, layer ${stack.position} of ${stack.size}, onto ${label(stack.baseRefName)}`,
    ...fields({
      ignored: names(result.ignoredNames),
      superseded: names(result.supersededNames),
      "this forge cannot": result.unsupported.join(", "),
    }),
  ]
    .filter(Boolean)
    .join("\n");
}

function outcomeText(result: TickResult, whole: boolean): string[] {
  switch (result.action) {
    case "fix_code":
      return fixText(result.fix, result.baseBranch, whole);
    case "escalate":
      return escalationText(result.escalate, whole);
    case "merge": {
      const { command, fallbackCommand, queueApiFallbackCommand } = result.merge;
      const commands = { command, fallback: fallbackCommand, "queue API fallback": queueApiFallbackCommand };
      const lines = Object.entries(commands).flatMap(([name, it]) =>
        it ? `- ${name}: ${code(shellQuote(it.argv))}` : [],
      );
      return section("Merge command", [`- mode: ${result.merge.mode}`, ...lines], "\n");
    }
    case "cancel":
      return [result.log];
    default:
      return [result.log, ...(result.deferredWork ? [`**deferred while queued** ${counts(result.deferredWork)}`] : [])];
  }
}

function fixText(fix: Extract<Outcome, { action: "fix_code" }>["fix"], base: string, whole: boolean): string[] {
  const each = <Item>(items: Item[], text: (item: Item, whole: boolean) => string): string[] =>
    items.map((item) => text(item, whole));
  const toResolve = new Set(fix.resolutionOnlyThreads.map(({ id }) => id));
  const firstLookThreads = fix.firstLookThreads.filter(({ id }) => !toResolve.has(id));
  const minimizeQueue = fix.reviewSummaryIds.map((id) => `- ${code(id)}`);
  return [
    ...section("Review threads", each(fix.threads, threadText)),
    ...section("Review threads to resolve", each(fix.resolutionOnlyThreads, threadText)),
    ...section("Actionable comments", each(fix.actionableComments, commentText)),
    ...checkSections(fix.checks),
    ...section("Changes-requested reviews", each(fix.changesRequestedReviews, reviewText)),
    ...section("Review summaries (first look)", each(fix.firstLookSummaries, reviewText)),
    ...section("Review summaries (edited)", each(fix.editedSummaries, reviewText)),
    ...section("Review IDs to minimize queue", minimizeQueue, "\n"),
    ...section("Approvals", each(fix.surfacedApprovals, reviewText)),
    ...section("First-look items", [
      ...each(firstLookThreads, threadText),
      ...each(fix.firstLookComments, commentText),
    ]),
    ...omittedText(fix.omitted),
    ...section("Post-fix actions", [`- base: ${label(base)}`, ...commandLines(fix)], "\n"),
  ];
}

function checkSections(checks: CheckItem[]): string[] {
  const annotations = checks.flatMap((check) => check.annotations.map((it) => annotationText(check, it)));
  return [
    ...section("Failing checks", checks.map(checkText).filter(Boolean)),
    ...section("Check annotations", annotations),
  ];
}

function omittedText(omitted: Omitted): string[] {
  const left = counts(omitted);
  return section("Left for the next tick", left ? [`${left} did not fit, and none of them was marked as seen.`] : []);
}

function commandLines({ resolveCommand, resolveOnlyCommand }: ReviewCommands): string[] {
  const line = (name: string, command: ReviewCommand | undefined): string[] => {
    if (!command?.hasMutations) return [];
    const words = command.argv.map((word) => (word === MESSAGE_PLACEHOLDER ? `"${word}"` : shellQuote([word])));
    if (command.requiresHeadSha) words.push("--require-sha", '"$HEAD_SHA"');
    return [`- ${name}: ${code(words.join(" "))}`];
  };
  return [...line("resolve-only", resolveOnlyCommand), ...line("apply review", resolveCommand)];
}

function escalationText(escalation: Escalation, whole: boolean): string[] {
  const { unresolvedThreads: threads, ambiguousComments, changesRequestedReviews, pendingReviewCommands } = escalation;
  const stalled = escalation.stalledChecks
    .slice(0, whole ? undefined : MAX_STALLED_LISTED)
    .map(
      ({ name, status, ageSeconds }) => `- ${label(name)} has been ${status} for ${Math.floor(ageSeconds / 60)} min`,
    );
  const attempts = escalation.thrashHistory
    .filter(({ threadId }) => threads.some(({ id }) => id === threadId))
    .map(({ threadId, attempts: count }) => `- ${code(`threadId=${threadId}`)} was delivered ${count} times`);
  return [
    escalation.humanMessage,
    ...section("Fix attempts", attempts, "\n"),
    ...section("Stalled checks", stalled, "\n"),
    ...section(
      "Review threads",
      threads.map((it) => threadText(it, whole)),
    ),
    ...section(
      "Actionable comments",
      ambiguousComments.map((it) => commentText(it, whole)),
    ),
    ...checkSections(escalation.checks),
    ...section(
      "Changes-requested reviews",
      changesRequestedReviews.map((it) => reviewText(it, whole)),
    ),
    ...omittedText(escalation.omitted),
    ...section("Pending review commands", pendingReviewCommands ? commandLines(pendingReviewCommands) : [], "\n"),
  ];
}

function apiText({ quotaWarning: quota, apiUsage }: ApiFigures, verbose: boolean): string[] {
  const warning = quota && [
    `${quota.remaining} of ${quota.limit} ${quota.resource} points are left until ${new Date(quota.resetAt * 1000).toISOString()}.`,
    `Poll with \`--interval ${quota.pollIntervalMinutes}m --timeout ${quota.pollTimeoutMinutes}m\` until then.`,
  ];
  return [
    ...section("API quota warning", warning ?? [], " "),
    ...section("API usage", verbose && apiUsage ? [code(JSON.stringify(apiUsage))] : []),
  ];
}

function rowText(row: SummaryRow): string {
  const notes = [
    ...row.reasons,
    counts(row.checks),
    row.review.actionable > 0 && `${row.review.actionable} review items`,
    row.isDraft && "draft",
    row.readyReceipt && "READY receipt",
    row.blockedByPr && `blocked by #${row.blockedByPr}`,
  ];
  return `- #${row.pr} [${row.action.toUpperCase()}] ${label(row.title)} — ${notes.filter(Boolean).join(" · ")}`;
}

function summaryText(result: SummaryResult, verbose: boolean): string {
  const { selection } = result;
  const title = selection.kind === "stack" ? `Stack #${selection.stackNumber}` : `${result.prs.length} PRs`;
  const gaps = (result.stackAncestry ?? []).map(
    (gap) =>
      `- #${gap.childPr} is built on ${code(gap.childBaseRefOid)}; #${gap.parentPr} is at ${code(gap.parentHeadRefOid)}`,
  );
  return [
    `# ${title} [${(result.nextAction ?? result.reason).toUpperCase()}]`,
    `**repo** ${code(result.repo)} · **reason** ${code(result.reason)}`,
    ...section("Pull requests", result.prs.map(rowText), "\n"),
    ...section("Stack ancestry", gaps, "\n"),
    ...apiText(result, verbose),
    ...instructionsSection(result.instructions),
  ].join("\n\n");
}
