// What is asked about comments, reviews and threads, and how the answer becomes facts.
import { z } from "zod";
import type { Author, Comment, Review } from "../types";
import type { Optional } from "./graphql";
import { pageFields, pageOf } from "./paging";

export const Time = z.string().transform(Date.parse);

export const AUTHOR_FIELDS = "author { __typename login }";
export const AuthorNode = z
  .object({ __typename: z.string(), login: z.string() })
  .nullable()
  .transform((author): Author => {
    const type = author?.__typename;
    return { login: author?.login ?? "ghost", type: type === "User" || type === "Bot" ? type : "Unknown" };
  });

const TEXT_FIELDS = `id ${AUTHOR_FIELDS} authorAssociation body url createdAt viewerDidAuthor`;
export const COMMENT_FIELDS = `${TEXT_FIELDS} isMinimized viewerCanMinimize`;
export const CommentNode = z.object({
  id: z.string(),
  author: AuthorNode,
  authorAssociation: z.string(),
  body: z.string(),
  url: z.string(),
  createdAt: Time,
  viewerDidAuthor: z.boolean(),
  isMinimized: z.boolean().default(false),
  viewerCanMinimize: z.boolean().default(false),
}) satisfies z.ZodType<Comment>;

export function reviewFields(optional: Optional): string {
  const minimizing = optional("PullRequestReview.isMinimized", "isMinimized viewerCanMinimize");
  return `${TEXT_FIELDS} ${minimizing} state submittedAt commit { oid }`;
}
export const ReviewNode = CommentNode.extend({
  state: z.enum(["APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED", "PENDING"]),
  submittedAt: Time.nullable(),
  commit: z.object({ oid: z.string() }).nullable(),
}).transform(
  ({ commit, submittedAt, ...review }): Review => ({
    ...review,
    createdAt: submittedAt ?? review.createdAt,
    commitOid: commit?.oid ?? null,
  }),
);

export const THREAD_COMMENT_FIELDS = `${COMMENT_FIELDS} state pullRequestReview { id }`;
export const ThreadCommentNode = CommentNode.extend({
  state: z.string(),
  pullRequestReview: z.object({ id: z.string() }).nullable(),
});

export function threadFields(size: number): string {
  return `id path line startLine diffSide isResolved isOutdated viewerCanReply viewerCanResolve
    comments(first: ${size}) ${pageFields(THREAD_COMMENT_FIELDS)}`;
}
export const ThreadNode = z.object({
  id: z.string(),
  path: z.string(),
  line: z.number().nullable(),
  startLine: z.number().nullable(),
  diffSide: z.enum(["LEFT", "RIGHT"]),
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  viewerCanReply: z.boolean(),
  viewerCanResolve: z.boolean(),
  comments: pageOf(ThreadCommentNode),
});
