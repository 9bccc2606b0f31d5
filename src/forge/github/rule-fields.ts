// What is asked about a branch's protection, and how the answer becomes facts.
import { z } from "zod";
import type { BranchRules } from "../types";
import type { Optional } from "./graphql";
import { MAX_PAGE_SIZE, pageFields, pageOf } from "./paging";

type Rules = Partial<BranchRules>;

const names = z
  .array(z.string().nullable())
  .nullish()
  .transform((list) => (list ?? []).filter((name) => name !== null));

export const RULE_FIELDS = `id type repositoryRuleset { enforcement } parameters {
  ... on PullRequestParameters {
    requiredApprovingReviewCount requireCodeOwnerReview requireLastPushApproval requiredReviewThreadResolution }
  ... on RequiredStatusChecksParameters { strictRequiredStatusChecksPolicy requiredStatusChecks { context } }
  ... on RequiredDeploymentsParameters { requiredDeploymentEnvironments } }`;

export const RuleNode = z
  .object({
    id: z.string(),
    type: z.string(),
    repositoryRuleset: z.object({ enforcement: z.string() }).nullable(),
    parameters: z
      .object({
        requiredApprovingReviewCount: z.number(),
        requireCodeOwnerReview: z.boolean(),
        requireLastPushApproval: z.boolean(),
        requiredReviewThreadResolution: z.boolean(),
        strictRequiredStatusChecksPolicy: z.boolean(),
        requiredStatusChecks: z.array(z.object({ context: z.string() })),
        requiredDeploymentEnvironments: names,
      })
      .partial()
      .nullable(),
  })
  .transform(({ id, type, repositoryRuleset, parameters }) => {
    const demands: Rules = {
      requiredApprovals: parameters?.requiredApprovingReviewCount,
      requiresCodeOwnerReview: parameters?.requireCodeOwnerReview,
      requiresLastPushApproval: parameters?.requireLastPushApproval,
      requiresConversationResolution:
        parameters?.requiredReviewThreadResolution || type === "REQUIRED_REVIEW_THREAD_RESOLUTION",
      requiresUpToDate: parameters?.strictRequiredStatusChecksPolicy,
      requiredChecks: parameters?.requiredStatusChecks?.map(({ context }) => context),
      requiredDeployments: parameters?.requiredDeploymentEnvironments,
      requiresSignedCommits: type === "REQUIRED_SIGNATURES",
      requiresLinearHistory: type === "REQUIRED_LINEAR_HISTORY",
      requiresWorkflows: type === "WORKFLOWS" || type === "REQUIRED_WORKFLOW_STATUS_CHECKS",
      requiresCodeScanning: type === "CODE_SCANNING",
      requiresMergeQueue: type === "MERGE_QUEUE",
    };
    return { id, isEnforced: (repositoryRuleset?.enforcement ?? "ACTIVE") === "ACTIVE", demands };
  });

/** Only an administrator sees `branchProtectionRule`; anyone sees the most of it in `refUpdateRule`. */
export function refFields(optional: Optional): string {
  return `id
    refUpdateRule { requiredApprovingReviewCount requiredStatusCheckContexts requiresCodeOwnerReviews
      requiresConversationResolution requiresLinearHistory requiresSignatures }
    branchProtectionRule { requiresApprovingReviews requiredApprovingReviewCount requiresStatusChecks
      requiredStatusCheckContexts requiresStrictStatusChecks requiresCodeOwnerReviews requiresConversationResolution
      requiresLinearHistory requiresSignatures: requiresCommitSignatures requireLastPushApproval
      requiredDeploymentEnvironments }
    ${optional("Ref.rules", `rules(first: ${MAX_PAGE_SIZE}) ${pageFields(RULE_FIELDS)}`)}`;
}

const Protection = z
  .object({
    requiresApprovingReviews: z.boolean().default(true),
    requiredApprovingReviewCount: z.number().nullable(),
    requiresStatusChecks: z.boolean().default(true),
    requiredStatusCheckContexts: names,
    requiresStrictStatusChecks: z.boolean().default(false),
    requiresCodeOwnerReviews: z.boolean(),
    requiresConversationResolution: z.boolean(),
    requiresLinearHistory: z.boolean(),
    requiresSignatures: z.boolean(),
    requireLastPushApproval: z.boolean().default(false),
    requiredDeploymentEnvironments: names,
  })
  .transform(
    (rule): Rules => ({
      requiredApprovals: rule.requiresApprovingReviews ? (rule.requiredApprovingReviewCount ?? 0) : 0,
      requiredChecks: rule.requiresStatusChecks ? rule.requiredStatusCheckContexts : [],
      requiresUpToDate: rule.requiresStatusChecks && rule.requiresStrictStatusChecks,
      requiresCodeOwnerReview: rule.requiresCodeOwnerReviews,
      requiresConversationResolution: rule.requiresConversationResolution,
      requiresLinearHistory: rule.requiresLinearHistory,
      requiresSignedCommits: rule.requiresSignatures,
      requiresLastPushApproval: rule.requireLastPushApproval,
      requiredDeployments: rule.requiredDeploymentEnvironments,
    }),
  );

export const RefNode = z.object({
  id: z.string(),
  refUpdateRule: Protection.nullable(),
  branchProtectionRule: Protection.nullable(),
  rules: pageOf(RuleNode).nullish(),
});
