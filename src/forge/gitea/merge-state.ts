// Gitea reports one boolean about merging. The rest of a merge state follows from the branch's rules.
import type { BranchRules, Check, Mergeability, PullRequest } from "../types";
import type { Pull } from "./api";
import type { GiteaReview } from "./discussion";

/** After a push to either branch `mergeable` is false until a background test has run, which takes seconds. */
const CONFLICT_TEST_MS = 15_000;

export function mergeableOf(pull: Pull, now: number): Mergeability["mergeable"] {
  // For a draft it is always false, so a conflict shows only once the draft is marked ready.
  if (pull.mergeable || (pull.draft && pull.state === "open")) return "MERGEABLE";
  const changedAt = Math.max(pull.updated_at, pull.base.repo?.updated_at ?? 0);
  const mayBeTesting = pull.merge_base === pull.base.sha || Math.abs(now - changedAt) < CONFLICT_TEST_MS;
  return mayBeTesting || pull.state !== "open" ? "UNKNOWN" : "CONFLICTING";
}

export interface Gates {
  rules: BranchRules;
  checks: Check[];
  reviewDecision: PullRequest["reviewDecision"];
  hasOpenDependency: boolean;
}

export function mergeStateOf(
  pull: Pull,
  mergeable: Mergeability["mergeable"],
  gates: Gates,
): Mergeability["mergeStateStatus"] {
  const { rules, checks, reviewDecision, hasOpenDependency } = gates;
  if (mergeable !== "MERGEABLE") return mergeable === "CONFLICTING" ? "DIRTY" : "UNKNOWN";
  if (pull.draft) return "DRAFT";
  if (rules.requiresUpToDate && pull.merge_base !== pull.base.sha) return "BEHIND";
  const passed = checks.filter(({ conclusion }) => conclusion === "SUCCESS" || conclusion === "SKIPPED");
  const lacksCheck = rules.requiredChecks.some((name) => !passed.some((check) => check.name === name));
  if (lacksCheck || hasOpenDependency || (reviewDecision ?? "APPROVED") !== "APPROVED") return "BLOCKED";
  return passed.length < checks.length ? "UNSTABLE" : "CLEAN";
}

/** Null, as on GitHub, where the branch asks for no review. */
export function reviewDecisionOf(
  reviews: GiteaReview[],
  rule: { requiredApprovals: number; blocksOnRejection: boolean; ignoresStale: boolean },
): PullRequest["reviewDecision"] {
  const standing = reviews.filter(({ official, dismissed }) => official && !dismissed);
  if (rule.blocksOnRejection && standing.some(({ state }) => state === "REQUEST_CHANGES")) return "CHANGES_REQUESTED";
  if (rule.requiredApprovals === 0) return null;
  const approvals = standing.filter(({ state, stale }) => state === "APPROVED" && !(stale && rule.ignoresStale));
  return approvals.length >= rule.requiredApprovals ? "APPROVED" : "REVIEW_REQUIRED";
}

/** Required checks are patterns. Each becomes the names that it matches, or stays as it is until one reports. */
export function expandRequired(patterns: string[], checks: Check[]): string[] {
  return patterns.flatMap((pattern) => {
    const names = checks.map(({ name }) => name).filter((name) => matchesGlob(pattern, name));
    return names.length > 0 ? names : [pattern];
  });
}

/** Gitea's globs: `*`, `**`, `?`, `[a-z]`, `[!a-z]` and `{a,b}`. In a branch's pattern, `*` stops at a slash. */
export function matchesGlob(pattern: string, text: string, { isBranch = false } = {}): boolean {
  const any = isBranch ? "[^/]" : ".";
  const translate = (glob: string): string =>
    glob.replace(/\\.|\*+|\?|\[!?(?:\w-\w|\w)+\]|\{[^{}]*\}|[^\w\s]/g, (token) => {
      if (token.startsWith("*")) return token === "*" ? `${any}*` : ".*";
      if (token === "?") return any;
      if (token.length === 1) return `\\${token}`;
      if (token.startsWith("\\")) return token.slice(1).replace(/\W/, "\\$&");
      if (token.startsWith("[")) return token.replace("[!", "[^");
      return `(?:${token.slice(1, -1).split(",").map(translate).join("|")})`;
    });
  try {
    return pattern === text || new RegExp(`^${translate(pattern)}$`, "s").test(text);
  } catch {
    // A backward range, such as [z-a], matches nothing.
    return false;
  }
}
