import type { BranchRules } from "./types";

const NO_RULES: BranchRules = {
  isProtected: false,
  requiredApprovals: 0,
  requiresConversationResolution: false,
  requiresCodeOwnerReview: false,
  requiresLastPushApproval: false,
  requiresSignedCommits: false,
  requiresLinearHistory: false,
  requiresWorkflows: false,
  requiresCodeScanning: false,
  requiresUpToDate: false,
  requiresMergeQueue: false,
  requiredChecks: [],
  requiredDeployments: [],
};

/** Every source of rules applies, so the strictest of each wins. */
export function foldRules(sources: Partial<BranchRules>[]): BranchRules {
  const folded: Record<string, boolean | number | string[]> = { ...NO_RULES, isProtected: sources.length > 0 };
  for (const [key, value] of sources.flatMap((source) => Object.entries(source))) {
    const known = folded[key];
    if (Array.isArray(value)) folded[key] = [...new Set([...(known as string[]), ...value])];
    else if (Number(value) > Number(known)) folded[key] = value;
  }
  return { ...NO_RULES, ...folded };
}
