// What is asked about a pull request itself, and how the answer becomes facts.
import { z } from "zod";
import type { PrHeader, RepoRef, Stack } from "../types";
import { CommitNode, commitFields } from "./check-fields";
import { type Optional, quote } from "./graphql";
import { MAX_PAGE_SIZE, nodesOf, pageFields, pageOf } from "./paging";
import {
  AUTHOR_FIELDS,
  AuthorNode,
  COMMENT_FIELDS,
  CommentNode,
  ReviewNode,
  reviewFields,
  ThreadNode,
  Time,
  threadFields,
} from "./review-fields";
import { RefNode, refFields } from "./rule-fields";

export function inRepository({ owner, name }: RepoRef, fields: string): string {
  return `repository(owner: ${quote(owner)}, name: ${quote(name)}) { ${fields} }`;
}

const Oid = z.object({ oid: z.string() }).transform(({ oid }) => oid);
const Login = z.object({ login: z.string().optional() }).transform(({ login }) => login ?? null);

export const PermissionWord = z.enum(["ADMIN", "MAINTAIN", "WRITE", "TRIAGE", "READ"]).nullable().catch(null);
export const MergeStateWord = z
  .enum(["BEHIND", "BLOCKED", "CLEAN", "DIRTY", "DRAFT", "HAS_HOOKS", "UNKNOWN", "UNSTABLE"])
  .catch("UNKNOWN");

const LAYER_FIELDS = "number state isDraft headRefName headRefOid baseRefName baseRefOid";
const LayerNode = z.object({
  number: z.number(),
  state: z.enum(["OPEN", "MERGED", "CLOSED"]),
  isDraft: z.boolean(),
  headRefName: z.string(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  baseRefOid: z.string(),
});

export const HEADER_FIELDS = `${LAYER_FIELDS} id url title body ${AUTHOR_FIELDS}
  headRepo: headRepository { nameWithOwner } mergeCommitOid: mergeCommit { oid }`;
export const HeaderNode = LayerNode.extend({
  id: z.string(),
  url: z.string(),
  title: z.string(),
  body: z.string(),
  author: AuthorNode,
  headRepo: z
    .object({ nameWithOwner: z.string() })
    .transform(({ nameWithOwner }) => nameWithOwner)
    .nullable(),
  mergeCommitOid: Oid.nullable(),
}) satisfies z.ZodType<PrHeader>;

const STACK_FIELDS = `stackEntry { position } stack { number size baseRefName
  entries(first: ${MAX_PAGE_SIZE}) { nodes { position pullRequest { ${LAYER_FIELDS} } } } }`;
const StackNode = z
  .object({
    number: z.number(),
    size: z.number(),
    baseRefName: z.string(),
    entries: nodesOf(z.object({ position: z.number(), pullRequest: LayerNode.nullable() })),
  })
  .transform(
    ({ entries, ...stack }): Omit<Stack, "position"> => ({
      ...stack,
      layers: entries
        .flatMap(({ position, pullRequest }) => (pullRequest ? [{ ...pullRequest, position }] : []))
        .sort((a, b) => a.position - b.position),
    }),
  );

const QUEUE_FIELDS = `isMergeQueueEnabled
  mergeQueueEntry { position state estimatedTimeToMerge headCommitOid: headCommit { oid } }
  removals: timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes {
    ... on RemovedFromMergeQueueEvent { reason createdAt actor { login }
      beforeCommit { oid parents(first: ${MAX_PAGE_SIZE}) { nodes { oid } } } } } }`;
const QueueEntryNode = z.object({
  position: z.number(),
  state: z.string(),
  estimatedTimeToMerge: z.number().nullable(),
  headCommitOid: Oid.nullable(),
});
const RemovalNode = z
  .object({
    reason: z.string().nullable(),
    createdAt: Time,
    actor: Login.nullable(),
    beforeCommit: z.object({ oid: z.string(), parents: nodesOf(Oid) }).nullable(),
  })
  .transform(({ beforeCommit, ...removal }) => ({
    ...removal,
    beforeCommitOid: beforeCommit?.oid ?? null,
    beforeCommitParentOids: beforeCommit?.parents ?? [],
  }));

const LIFECYCLE_EVENTS = {
  CLOSED_EVENT: "ClosedEvent",
  REOPENED_EVENT: "ReopenedEvent",
  CONVERT_TO_DRAFT_EVENT: "ConvertToDraftEvent",
  READY_FOR_REVIEW_EVENT: "ReadyForReviewEvent",
};

/** Teams that were asked to review are left out: their names need a scope that nothing else does. */
export function prFields(optional: Optional, size: number): string {
  const lifecycleFields = Object.values(LIFECYCLE_EVENTS).map((type) => `... on ${type} { createdAt }`);
  return `${HEADER_FIELDS} mergeable mergeStateStatus reviewDecision viewerCanUpdate
    autoMerge: autoMergeRequest { enabledAt mergeMethod enabledBy { login } }
    baseRef { ${refFields(optional)} }
    reviewRequests(first: ${MAX_PAGE_SIZE}) { nodes { requestedReviewer { ... on Actor { login } } } }
    lifecycle: timelineItems(last: 1, itemTypes: [${Object.keys(LIFECYCLE_EVENTS).join(", ")}]) {
      nodes { ${lifecycleFields.join(" ")} } }
    commits(last: 1) { totalCount nodes { commit { ${commitFields(optional, size)} } } }
    reviewThreads(first: ${size}) ${pageFields(threadFields(size))}
    reviews(first: ${size}) ${pageFields(reviewFields(optional))}
    comments(first: ${size}) ${pageFields(COMMENT_FIELDS)}
    ${optional("PullRequest.mergeQueueEntry", QUEUE_FIELDS)}
    ${optional("PullRequest.stack", STACK_FIELDS)}`;
}

export const PrNode = HeaderNode.extend({
  mergeable: z.enum(["MERGEABLE", "CONFLICTING", "UNKNOWN"]),
  mergeStateStatus: MergeStateWord,
  reviewDecision: z.enum(["APPROVED", "CHANGES_REQUESTED", "REVIEW_REQUIRED"]).nullable(),
  viewerCanUpdate: z.boolean(),
  autoMerge: z.object({ enabledAt: Time.nullable(), mergeMethod: z.string(), enabledBy: Login.nullable() }).nullable(),
  baseRef: RefNode.nullable(),
  reviewRequests: nodesOf(z.object({ requestedReviewer: Login.nullable() }).nullable()),
  lifecycle: nodesOf(z.object({ createdAt: Time })),
  commits: z.object({ totalCount: z.number(), nodes: z.array(z.object({ commit: CommitNode })) }),
  reviewThreads: pageOf(ThreadNode),
  reviews: pageOf(ReviewNode),
  comments: pageOf(CommentNode),
  isMergeQueueEnabled: z.boolean().default(false),
  mergeQueueEntry: QueueEntryNode.nullable().default(null),
  removals: nodesOf(RemovalNode).default([]),
  stack: StackNode.nullish(),
  stackEntry: z.object({ position: z.number() }).nullish(),
});

export function headerOf(pr: PrHeader): PrHeader {
  const { id, number, url, title, body, author, state, isDraft, mergeCommitOid } = pr;
  const { headRefName, headRefOid, headRepo, baseRefName, baseRefOid } = pr;
  const refs = { headRefName, headRefOid, headRepo, baseRefName, baseRefOid };
  return { id, number, url, title, body, author, state, isDraft, mergeCommitOid, ...refs };
}
