// Tells cheaply which of many pull requests have changed.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { PrRef } from "../types";
import type { GraphQl, Optional, QueryError } from "./graphql";
import { MAX_PAGE_SIZE } from "./paging";
import { inRepository } from "./pr-fields";

/** With four connections each, fifty cost two points. */
const PRS_PER_QUERY = 50;

/** `updatedAt` does not move for a check's result or a resolved thread, so those are read too. */
function probeFields(optional: Optional): string {
  const queue = `isMergeQueueEnabled mergeQueueEntry { position state headCommit { oid statusCheckRollup { state } } }`;
  return `updatedAt state isDraft headRefOid baseRefName baseRefOid mergeable mergeStateStatus reviewDecision
    totalCommentsCount autoMergeRequest { enabledAt }
    ${optional("PullRequest.mergeQueueEntry", queue)}
    ${optional("PullRequest.stack", "stack { number size }")}
    statusCheckRollup { contexts(first: 1) {
      checkRunCountsByState { state count } statusContextCountsByState { state count } } }
    reviewThreads(last: ${MAX_PAGE_SIZE}) { totalCount nodes { isResolved isOutdated } }
    timelineItems(last: ${MAX_PAGE_SIZE}, itemTypes: [ISSUE_COMMENT, PULL_REQUEST_REVIEW]) { nodes {
      ... on IssueComment { isMinimized updatedAt } ... on PullRequestReview { state updatedAt } } }`;
}

/** A run that failed to start shows in no rollup, and a rerun that fails again leaves the rollup's counts as they were. */
function suiteFields(number: number): string {
  return `object(expression: "refs/pull/${number}/head") { ... on Commit {
    checkSuites(last: ${MAX_PAGE_SIZE}) { nodes { conclusion updatedAt } } } }`;
}

export async function probe(graphql: GraphQl, prs: PrRef[]): Promise<(string | null)[]> {
  const marks: (string | null)[] = [];
  for (let start = 0; start < prs.length; start += PRS_PER_QUERY) {
    marks.push(...(await probeBatch(graphql, prs.slice(start, start + PRS_PER_QUERY))));
  }
  return marks;
}

async function probeBatch(graphql: GraphQl, prs: PrRef[]): Promise<(string | null)[]> {
  const aliases = prs.map((_, index) => `pr${index}`);
  const selection = (optional: Optional): string =>
    prs
      .map(({ repo, number }, index) => {
        const fields = `pullRequest(number: ${number}) { ${probeFields(optional)} } ${suiteFields(number)}`;
        return `${aliases[index]}: ${inRepository(repo, fields)}`;
      })
      .join("\n");
  const failed = new Set<string>();
  const noteFailure = ({ path }: QueryError): boolean => {
    failed.add(String(path?.[0]));
    return aliases.includes(String(path?.[0]));
  };
  const data = await graphql.query("Probe", selection, z.record(z.string(), z.unknown()), noteFailure);
  return aliases.map((alias) =>
    failed.has(alias) || !data[alias] ? null : createHash("sha256").update(JSON.stringify(data[alias])).digest("hex"),
  );
}
