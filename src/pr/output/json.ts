import type { SummaryResult, TickResult } from "../result";

/** Present even when false, zero, null or empty, because readers rely on them. */
const ALWAYS = new Set([
  ..."baseBranch passing body runId conclusion path line lines current requiredCount resolved".split(" "),
  ..."unresolvedCount required enabled inQueue hasMutations requiresHeadSha requiresDismissMessage".split(" "),
  "stackMergeable",
]);

/** A result as it goes over the wire: unless `verbose`, without what is false, zero or empty. */
export function toJson(result: TickResult | SummaryResult, verbose = false): Record<string, unknown> {
  if (verbose) return { ...result };
  if ("mode" in result) return lean({ ...result, apiUsage: undefined });
  const failing = result.checks.filter(({ category }) => category === "failing");
  return lean({
    ...result,
    mergeStatus: result.mergeStatus === "CLEAN" ? undefined : result.mergeStatus,
    reviewDecision: result.mergeStatus === "BLOCKED" ? result.reviewDecision : undefined,
    checks: result.action === "fix_code" ? failing : undefined,
    shouldCancel: undefined,
    apiUsage: undefined,
  });
}

function lean(object: object): Record<string, unknown> {
  const leanValue = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(leanValue);
    return value && typeof value === "object" ? lean(value) : value;
  };
  const isEmpty = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);
  const entries = Object.entries(object).map(([key, value]) => [key, leanValue(value)] as const);
  return Object.fromEntries(
    entries.filter(([key, value]) => value !== undefined && (ALWAYS.has(key) || !isEmpty(value))),
  );
}
