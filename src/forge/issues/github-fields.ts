// What GitHub is asked about an issue, and how the answer becomes facts.
import { z } from "zod";
import type { Optional } from "../github/graphql";
import { MAX_PAGE_SIZE, nodesOf } from "../github/paging";
import { AUTHOR_FIELDS, AuthorNode, Time } from "../github/review-fields";
import { foreignTo } from "./references";
import type { History, Issue, Link } from "./types";

/** GitHub allows an issue 100 labels, 100 sub-issues, 50 blockers and 10 assignees, so one page holds each. */
export function issueFields(optional: Optional): string {
  const links = (field: string): string =>
    optional(`Issue.${field}`, `${field}(first: 100) { nodes { number state repository { nameWithOwner } } }`);
  return `id number title body url state createdAt ${AUTHOR_FIELDS} ${links("subIssues")} ${links("blockedBy")}
    labels(first: 100) { nodes { name } } assignees(first: 10) { nodes { login } }`;
}

const LinkNode = z.object({
  number: z.number(),
  state: z.string(),
  repository: z.object({ nameWithOwner: z.string() }),
});

export const IssueNode = z.object({
  id: z.string(),
  number: z.number(),
  title: z.string(),
  body: z.string(),
  url: z.string(),
  state: z.string(),
  createdAt: Time,
  author: AuthorNode,
  labels: nodesOf(z.object({ name: z.string() })),
  assignees: nodesOf(z.object({ login: z.string() })),
  subIssues: nodesOf(LinkNode).optional(),
  blockedBy: nodesOf(LinkNode).optional(),
});

export function issueOf(node: z.infer<typeof IssueNode>, slug: string): Issue {
  const { id, number, title, body, url, createdAt, author } = node;
  const links = (nodes: z.infer<typeof LinkNode>[] = []): Link[] =>
    nodes.map((link) => ({
      number: link.number,
      isOpen: link.state === "OPEN",
      foreignRepo: foreignTo(slug, link.repository.nameWithOwner),
    }));
  return {
    id,
    number,
    title,
    body,
    url,
    createdAt,
    author,
    isOpen: node.state === "OPEN",
    labels: node.labels.map(({ name }) => name),
    assignees: node.assignees.map(({ login }) => login),
    subIssues: links(node.subIssues),
    blockedBy: links(node.blockedBy),
  };
}

/** Edits come newest first, and timeline items oldest first. */
export const HISTORY_FIELDS = `authorAssociation
  userContentEdits(first: ${MAX_PAGE_SIZE}) { nodes { at: editedAt who: editor { login } } }
  renames: timelineItems(last: ${MAX_PAGE_SIZE}, itemTypes: RENAMED_TITLE_EVENT) {
    nodes { ... on RenamedTitleEvent { at: createdAt who: actor { login } } } }
  labellings: timelineItems(last: ${MAX_PAGE_SIZE}, itemTypes: LABELED_EVENT) {
    nodes { ... on LabeledEvent { at: createdAt label { name } } } }`;

const Edits = nodesOf(z.object({ at: Time, who: z.object({ login: z.string() }).nullable() }));

export const HistoryNode = IssueNode.extend({
  authorAssociation: z.string(),
  userContentEdits: Edits,
  renames: Edits,
  labellings: nodesOf(z.object({ at: Time, label: z.object({ name: z.string() }) })),
});

export function historyOf(node: z.infer<typeof HistoryNode>, slug: string): History {
  // A full page may hide older edits, by anyone.
  const unseen = [node.userContentEdits, node.renames]
    .filter((page) => page.length === MAX_PAGE_SIZE)
    .map((page) => ({ at: Math.min(...page.map(({ at }) => at)), who: null }));
  return {
    issue: issueOf(node, slug),
    authorAssociation: node.authorAssociation,
    labelledAt: new Map(node.labellings.map(({ label, at }) => [label.name.toLowerCase(), at])),
    edits: [...node.userContentEdits, ...node.renames, ...unseen].map(({ at, who }) => ({
      at,
      login: who?.login ?? "ghost",
    })),
  };
}
