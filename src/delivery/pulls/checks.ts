// A commit's checks, as one state.
import type { Check, PullRequest } from "../../forge/types";
import type { PrConfig } from "../../pr/config/defaults";
import { type CheckGroups, groupChecks } from "../../pr/engine/checks";
import { CHECKS_START_MS } from "../../pr/engine/decide";
import type { PullFacts } from "./facts";
import type { Checks } from "./wire";

/** Only the newest run of each check counts. */
export function newestRuns(checks: Check[]): Check[] {
  if (checks.every(({ run }) => !run)) return checks;
  const keyOf = ({ name, run }: Check): string => [run?.workflowId ?? run?.workflowName, run?.event, name].join("\n");
  const newest = new Map<string, number>();
  for (const check of checks) {
    newest.set(keyOf(check), Math.max(newest.get(keyOf(check)) ?? 0, Number(check.run?.id ?? 0)));
  }
  return checks.filter((check) => !check.run || Number(check.run.id) === newest.get(keyOf(check)));
}

/** The user's engine configuration, as the server applies it. */
export function serverConfig(config: PrConfig): PrConfig {
  return {
    ...config,
    // Many repositories test only on push, and a merge must not overlook those runs.
    checks: { ...config.checks, ciTriggerEvents: [...config.checks.ciTriggerEvents, "push"] },
    // Tidying comments is not worth an agent's turn.
    iterate: { ...config.iterate, minimizeComments: "none", minimizeApprovals: false },
  };
}

/** Each read of a PR is a new object, and every decision about it asks for its groups many times. */
const grouped = new WeakMap<PullRequest, { config: PrConfig; groups: CheckGroups }>();

export function checkGroups(pr: PullRequest, config: PrConfig): CheckGroups {
  const known = grouped.get(pr);
  if (known?.config === config) return known.groups;
  const groups = groupChecks({ ...pr, checks: newestRuns(pr.checks) }, config);
  grouped.set(pr, { config, groups });
  return groups;
}

export function checksState({ failing, inProgress, unreported, passing }: CheckGroups): Checks {
  if (failing.length > 0) return "failure";
  if (inProgress.length > 0 || unreported.length > 0) return "pending";
  return passing.length > 0 ? "success" : "none";
}

export function checksCleared({ config, survey }: PullFacts, pr: PullRequest): boolean {
  const state = checksState(checkGroups(pr, config));
  return state === "success" || (state === "none" && survey?.noCi === true);
}

/**
 * When to stop expecting checks that have not begun: many skip drafts, and Gitea cannot say that it has no CI.
 * Null unless only such checks are awaited.
 */
export function silenceEnd(facts: PullFacts, pr: PullRequest): number | null {
  const { failing, inProgress, unreported } = checkGroups(pr, facts.config);
  const isSilent = failing.length + inProgress.length === 0 && (pr.isDraft || unreported.length === 0);
  return isSilent && !checksCleared(facts, pr) ? facts.checksChangedAt + CHECKS_START_MS : null;
}

/** Enough for a review or a sign-off, and never for a merge. */
export function checksOver(facts: PullFacts, pr: PullRequest, now: number): boolean {
  return checksCleared(facts, pr) || now >= (silenceEnd(facts, pr) ?? Infinity);
}

export function isConflicting({ mergeable, mergeStateStatus }: PullRequest): boolean {
  return mergeable === "CONFLICTING" || mergeStateStatus === "DIRTY";
}
