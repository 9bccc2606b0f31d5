// What clients are shown of a pull request, as pure functions of its facts.
import type { Check } from "../../forge/types";
import type { Hold } from "../../herd/wire";
import { currentVerdict, spentBudget } from "../critic/decide";
import type { Overlay } from "../holds";
import { blockers } from "./blockers";
import { checkGroups, checksState, isConflicting } from "./checks";
import { isUnattended, type PullFacts, type Wait } from "./facts";
import { remark, withheld } from "./feedback";
import { stepsOwed } from "./manual-steps";
import { mergeGate } from "./takeover";
import type { Blocker, GitState, PrDetail, Verdict } from "./wire";

const STAGES: Partial<Record<Blocker["code"], GitState["stage"]>> = {
  unknown: "checks",
  checks_pending: "checks",
  not_mergeable: "checks",
  conflict: "fixing",
  checks_failed: "fixing",
  changes_requested: "fixing",
  agent_busy: "fixing",
  feedback: "review",
  critic_pending: "review",
  signoff: "review",
};

function waitingOf(waiting: Wait | null): GitState["waiting"] {
  return waiting && { reason: waiting.reason, until: waiting.until ?? null };
}

export function gitState(facts: PullFacts, waiting: Wait | null): GitState | null {
  const { record, pr, survey } = facts;
  if (!record.pr) return null;
  const found = blockers(facts);
  // These two stop only a merge that nobody watches.
  const first = found.find(({ code }) => code !== "no_ci" && (code !== "feedback" || isUnattended(facts)));
  const gate = pr?.state === "OPEN" && survey ? mergeGate(pr, survey.roles) : null;
  const review = pr?.reviews.findLast(({ state }) => state !== "PENDING");
  return {
    ...record.pr,
    checks: pr ? checksState(checkGroups(pr, facts.config)) : "none",
    noCi: survey?.noCi ?? false,
    isDraft: pr?.isDraft ?? false,
    mergeable: !pr || pr.mergeable === "UNKNOWN" ? null : !isConflicting(pr),
    mergeStateStatus: pr?.mergeStateStatus.toLowerCase() ?? "unknown",
    latestReview: review
      ? { author: review.author.login, state: review.state.toLowerCase(), submittedAt: review.createdAt }
      : null,
    handoff: gate?.handoff ?? null,
    handoffWho: gate?.handoffWho ?? null,
    mergeGate: gate,
    openThreads: pr?.threads.filter(({ isResolved }) => !isResolved).length ?? 0,
    stage: record.pr.state !== "open" ? record.pr.state : first ? (STAGES[first.code] ?? "blocked") : "ready",
    blockers: found,
    waiting: waitingOf(waiting),
    stale: facts.stale ?? (pr ? null : { reason: "The pull request is being read.", until: null }),
    mergeError: mergeError(facts),
  };
}

function mergeError({ record: { merge, pr } }: PullFacts): string | null {
  return pr?.state === "open" && merge?.headSha === pr.headSha ? merge.error : null;
}

export function verdictOf({ id, record, policy }: PullFacts): Verdict | null {
  if (!record.verdict) return null;
  const { key: _key, ...verdict } = record.verdict;
  const { addressRound, errorRound } = record;
  return { ...verdict, sessionId: id, addressRound, addressCap: policy.reviewCap, errorRound };
}

export function prDetail(facts: PullFacts, waiting: Wait | null): PrDetail {
  const { pr } = facts;
  const groups = pr && checkGroups(pr, facts.config);
  const rows = (state: PrDetail["checks"][number]["state"], checks: Check[] = []): PrDetail["checks"] =>
    checks.map(({ id, name, summary, detailsUrl: url }) => ({
      name,
      state,
      summary,
      url,
      log: facts.evidence.get(id)?.logExcerpt ?? null,
    }));
  const unreported = { state: "pending", summary: "Required, and not reported yet", url: null, log: null } as const;
  return {
    pr: gitState(facts, waiting),
    waiting: waitingOf(waiting),
    checks: [
      ...rows("failure", groups?.failing),
      ...rows("pending", groups?.inProgress),
      ...(groups?.unreported ?? []).map((name) => ({ ...unreported, name })),
      ...rows("success", groups?.passing),
      ...rows("skipped", groups?.skipped),
    ],
    threads: (pr?.threads ?? [])
      .filter(({ isResolved }) => !isResolved)
      .map(({ id, path, line, comments }) => ({ id, path, line, comments: comments.map(remark) })),
    withheld: pr && isUnattended(facts) ? withheld(pr, facts) : [],
    verdict: verdictOf(facts),
    reviewing: facts.record.review !== null,
    autopilot: facts.policy.autopilot,
  };
}

/** What the automation is about to deal with is nobody else's to do, and so no hold. */
export function overlays(facts: PullFacts, waiting: Wait | null): Overlay[] {
  const { session, record, pr, survey } = facts;
  if (!session) return [];
  const all: Overlay[] = [{ hold: waiting?.hold }];
  const hold = (applies: unknown, code: Hold["code"], params: Hold["params"] = {}): void => {
    if (applies) all.push({ hold: { code, params: { ...params, pr: record.pr?.number } } });
  };
  if (session.autopilotPaused) all.push({ phase: "needs_input" });
  hold(session.autopilotPaused, "autopilot-paused", { question: session.autopilotQuestion ?? "" });
  const isWorking = session.activity === "busy";
  if (!isWorking && (record.pr?.state === "merged" || session.autopilotComplete)) all.push({ phase: "finished" });
  if (record.pr && record.pr.state !== "open") return all;
  hold(session.readyToMerge, "ready-merge");
  if (!record.pr) return all;
  all.push({ phase: "pr_open", quota: spentBudget(facts) });
  if (!pr) return all;

  const unattended = isUnattended(facts);
  const verdict = currentVerdict(facts);
  const isLeft = !unattended || (record.addressed === verdict?.key && session.activity === "resting");
  const hasFindings = verdict?.decision === "changes_requested" && !verdict.dismissed && !record.review;
  hold(hasFindings && isLeft, "critic-rework", { findings: verdict?.findings.length });
  hold(!unattended && !isWorking && isConflicting(pr), "pr-conflict");
  hold(!unattended && checksState(checkGroups(pr, facts.config)) === "failure", "ci-red");
  hold(mergeError(facts) && !facts.claim, "pr-escalated", { reason: mergeError(facts) ?? "" });
  hold(unattended && withheld(pr, facts).length > 0, "pr-feedback");
  hold(stepsOwed(session), "manual-steps", { steps: stepsOwed(session) });
  const isReady = gitState(facts, waiting)?.stage === "ready";
  const isOthers = survey && mergeGate(pr, survey.roles);
  hold(isReady && isOthers, "awaiting-merge");
  hold(isReady && !facts.claim, "ready-merge");
  return all;
}
