// Reviews, comments and threads. Gitea has no thread object: a thread is the review comments on one line.
import { z } from "zod";
import { forgeFault } from "../faults";
import type { Author, Comment, Review, Thread } from "../types";
import { type GiteaApi, Time, User } from "./api";

const Text = z.object({ id: z.number(), user: User, body: z.string(), html_url: z.string() });
const IssueComment = Text.extend({ created_at: Time });
const LineComment = IssueComment.extend({
  path: z.string(),
  /** The line in the new file, or else 0 and the line in the old one. */
  position: z.number(),
  original_position: z.number(),
  resolver: z.object({}).nullable(),
});
const GiteaReview = Text.extend({
  state: z.string(),
  commit_id: z.string(),
  stale: z.boolean(),
  dismissed: z.boolean(),
  /** Whether it counts towards the branch's required approvals. */
  official: z.boolean(),
  comments_count: z.number(),
  submitted_at: Time,
});
export type GiteaReview = z.infer<typeof GiteaReview>;
type Remark = z.infer<typeof LineComment> & { review: GiteaReview };
export type Conversation = [Remark, ...Remark[]];

const REVIEW_STATES: Record<string, Review["state"]> = {
  APPROVED: "APPROVED",
  REQUEST_CHANGES: "CHANGES_REQUESTED",
  COMMENT: "COMMENTED",
  PENDING: "PENDING",
};

export function readReviews(api: GiteaApi, number: number): Promise<GiteaReview[]> {
  return api.list(`/pulls/${number}/reviews`, z.array(GiteaReview).nullable());
}

export async function readConversations(
  api: GiteaApi,
  number: number,
  reviews: GiteaReview[],
): Promise<Conversation[]> {
  const remarks = await Promise.all(
    reviews
      .filter(({ state, comments_count }) => comments_count > 0 && state !== "PENDING")
      .map(async (review) => {
        const comments = await api.get(`/pulls/${number}/reviews/${review.id}/comments`, z.array(LineComment));
        return comments.map((comment): Remark => ({ ...comment, review }));
      }),
  );
  const conversations: Conversation[] = [];
  const latest = new Map<string, Conversation>();
  for (const remark of remarks.flat().sort((a, b) => a.id - b.id)) {
    const place = JSON.stringify([remark.path, remark.position, remark.original_position]);
    const open = latest.get(place);
    // New feedback on a later commit must not vanish into a resolved thread that had the same line number.
    if (open && !(open[0].resolver && open[0].review.commit_id !== remark.review.commit_id)) open.push(remark);
    else {
      const conversation: Conversation = [remark];
      conversations.push(conversation);
      latest.set(place, conversation);
    }
  }
  return conversations;
}

export function threadId([first]: Conversation): string {
  return `thread-${first.id}`;
}

export function reviewId({ id }: GiteaReview): string {
  return `review-${id}`;
}

function toComment(comment: z.infer<typeof IssueComment>, viewer: string): Comment {
  return {
    id: `comment-${comment.id}`,
    author: comment.user,
    authorAssociation: null,
    body: comment.body,
    url: comment.html_url,
    createdAt: comment.created_at,
    isMinimized: false,
    viewerDidAuthor: comment.user.login === viewer,
    viewerCanMinimize: false,
  };
}

export async function readComments(api: GiteaApi, number: number, viewer: string): Promise<Comment[]> {
  const comments = await api.list(`/issues/${number}/comments`, z.array(IssueComment).nullable());
  return comments.map((comment) => toComment(comment, viewer));
}

export function toThread(conversation: Conversation, viewer: string): Thread {
  const [first, ...replies] = conversation;
  return {
    id: threadId(conversation),
    path: first.path,
    line: first.position || first.original_position || null,
    startLine: null,
    side: first.position === 0 && first.original_position > 0 ? "LEFT" : "RIGHT",
    isResolved: first.resolver !== null,
    isOutdated: first.review.stale,
    isMinimized: false,
    reviewId: reviewId(first.review),
    viewerCanReply: true,
    viewerCanResolve: false,
    comments: [toComment(first, viewer), ...replies.map((reply) => toComment(reply, viewer))],
  };
}

export function toReviews(reviews: GiteaReview[], viewer: string): Review[] {
  return reviews.flatMap((review): Review[] => {
    const state = REVIEW_STATES[review.state];
    if (!state) return [];
    const isDismissed = review.dismissed && (state === "APPROVED" || state === "CHANGES_REQUESTED");
    const comment = toComment({ ...review, created_at: review.submitted_at }, viewer);
    return [
      {
        ...comment,
        id: reviewId(review),
        state: isDismissed ? "DISMISSED" : state,
        commitOid: review.commit_id || null,
      },
    ];
  });
}

/** A request is a row among the reviews. The PR's own `requested_reviewers` also lists all who have reviewed. */
export function requestedReviewers(reviews: GiteaReview[]): Author["login"][] {
  const latest = new Map(reviews.map((review) => [review.user.login, review]));
  return [...latest.values()]
    .filter(({ state, user }) => state === "REQUEST_REVIEW" && user.type !== "Unknown")
    .map(({ user }) => user.login);
}

export function endsWithReply(conversation: Conversation, viewer: string, body: string): boolean {
  const last = conversation.at(-1);
  return last?.user.login === viewer && last.body.trim() === body.trim();
}

/** The nearest thing to a reply is a review with one comment on the same line of the same commit. */
export async function postReply(
  api: GiteaApi,
  number: number,
  [first]: Conversation,
  body: string,
  hasPendingReview: boolean,
): Promise<void> {
  if (hasPendingReview) {
    throw forgeFault("forge_refused", "A reply would also submit your pending review. Submit or delete it first.");
  }
  const comment = { path: first.path, new_position: first.position, old_position: first.original_position, body };
  await api.send("POST", `/pulls/${number}/reviews`, {
    event: "COMMENT",
    commit_id: first.review.commit_id,
    comments: [comment],
  });
}
