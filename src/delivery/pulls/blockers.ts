// The one list of reasons why a pull request may not be merged unattended. Empty means ready.
import type { PullRequest } from "../../forge/types";
import { isWork, reviewState } from "../../pr/engine/review";
import { currentVerdict } from "../critic/decide";
import { checkGroups, checksState, isConflicting } from "./checks";
import { isEngaged, type PullFacts } from "./facts";
import { forAgent, reviewersWho, unjudgedObjections } from "./feedback";
import { stepsOwed, withManualSteps } from "./manual-steps";
import { situate } from "./shepherd";
import type { Blocker } from "./wire";

export function blockers(facts: PullFacts): Blocker[] {
  const { pr, survey, session, work, policy, record } = facts;
  if (!record.pr) return [{ code: "not_open", reason: "There is no pull request." }];
  if (record.pr.state !== "open") return [{ code: "not_open", reason: `The pull request is ${record.pr.state}.` }];
  if (facts.stale) return [{ code: "unknown", reason: facts.stale.reason }];
  if (pr?.state !== "OPEN" || !survey) return [{ code: "unknown", reason: "The pull request is being read." }];

  const found: Blocker[] = [];
  const add = (applies: unknown, code: Blocker["code"], reason: string): void => {
    if (applies) found.push({ code, reason });
  };
  const groups = checkGroups(pr, facts.config);
  const checks = checksState(groups);
  const names = (list: { name: string }[]): string => list.map(({ name }) => name).join(", ");
  const skipped = groups.skipped.filter(({ name }) => pr.rules.requiredChecks.includes(name));
  add(isConflicting(pr), "conflict", `It conflicts with ${pr.baseRefName}.`);
  add(checks === "failure", "checks_failed", `Failing: ${names(groups.failing)}.`);
  add(skipped.length > 0, "checks_failed", `Required, and skipped: ${names(skipped)}.`);
  const awaited = [...groups.inProgress, ...groups.unreported.map((name) => ({ name }))];
  add(checks === "pending", "checks_pending", `Waiting for ${names(awaited)}.`);
  add(checks === "none" && !survey.noCi, "checks_pending", "No check has reported yet.");
  add(checks === "none" && survey.noCi, "no_ci", "The repository has no CI, so nothing has tested it.");

  const isBusy = session && (isEngaged(session) || session.isCutOff || record.sending);
  add(isBusy, "agent_busy", "The agent has not finished its turn.");
  add(session && !isBusy && !work, "unknown", "The session's branch is being read.");
  add(!isBusy && work?.commits.length, "unpushed", "The session has commits that the pull request lacks.");
  add(session?.autopilotPaused, "paused", "Waiting for your answer.");

  const verdict = currentVerdict(facts);
  const review = reviewState(situate(facts, pr, 0));
  const hasFindings = verdict?.decision === "changes_requested" && !verdict.dismissed;
  add(hasFindings, "changes_requested", "The critic asks for changes.");
  const isObjected = review.hasChangeRequest || unjudgedObjections(pr, facts).length > 0;
  add(isObjected, "changes_requested", "A reviewer asks for changes.");
  add(review.entries.some(isWork), "feedback", "Review comments wait for the agent.");
  add(verdict?.decision === "error", "critic_error", `The critic gave no verdict: ${verdict?.summary}`);
  const awaitsCritic = record.review || record.reviewWanted || (policy.critic && !verdict);
  add(awaitsCritic, "critic_pending", "The critic has not judged this head yet.");

  add(pr.isDraft, "signoff", policy.draftMode ? "The draft waits for its sign-off." : "It is a draft.");
  const steps = session ? stepsOwed({ ...session, ...withManualSteps(session, pr.body) }) : 0;
  add(steps > 0, "manual_steps", "Its manual steps are not acknowledged.");
  add(pr.stack, "stacked", "It is part of a stack.");
  add(pr.mergeStateStatus === "BEHIND", "behind", `It must be brought up to date with ${pr.baseRefName}.`);
  const isUnknown = pr.mergeable === "UNKNOWN" || pr.mergeStateStatus === "UNKNOWN";
  add(isUnknown && !isConflicting(pr), "not_mergeable", "The forge has not worked out whether it can merge.");
  add(pr.commitCount === 0, "not_mergeable", `It has no commits that ${pr.baseRefName} lacks.`);
  add(pr.mergeStateStatus === "BLOCKED", "protection_blocked", `The rules of ${pr.baseRefName} are not met yet.`);
  return found;
}

export function isSignedOff(facts: PullFacts, pr: PullRequest): boolean {
  const byHuman = reviewersWho("APPROVED", forAgent(pr, facts)).length > 0;
  const byCritic = currentVerdict(facts)?.decision === "commented";
  return { human: byHuman, critic: byCritic, either: byHuman || byCritic }[facts.policy.signoff];
}
