// Many mutations in few requests, each with its own outcome.
import { z } from "zod";
import type { Clock } from "../../base/clock";
import { errorMessage, Fault } from "../../base/errors";
import { isForgeFault, rateLimitEnd } from "../faults";
import type { BatchResult, ReviewMutation } from "../types";
import { type GraphQl, isRateLimit, isTransient, quote } from "./graphql";
import { MAX_PAGE_SIZE, nodesOf } from "./paging";

const REVIEW_BATCH_SIZE = 10;
/** Marking a file creates no content, so it may go in larger batches. */
const FILE_BATCH_SIZE = 50;
/** GitHub's advice for staying under its secondary limits. */
const WRITE_SPACING_MS = 1000;
/** How far back in a thread to look for a reply that was sent moments ago. */
const RECENT_COMMENTS = 20;

interface Plan<Item> {
  size: number;
  field(item: Item): string;
  /** Of the items whose answer was lost, those that are known to have been done. */
  confirm?(items: Item[]): Promise<Item[]>;
}

type Reply = Extract<ReviewMutation, { kind: "reply" }>;

export function markFilesViewed(
  graphql: GraphQl,
  clock: Clock,
  prId: string,
  paths: string[],
): Promise<BatchResult<string>> {
  const field = (path: string): string =>
    `markFileAsViewed(input: { pullRequestId: ${quote(prId)}, path: ${quote(path)} })`;
  return runBatches(graphql, clock, paths, { size: FILE_BATCH_SIZE, field });
}

/**
 * A reply is the one mutation that is not idempotent. It is never sent twice in one call, and not at all if it
 * already ends its thread, as it does when an earlier call never learnt that it had arrived.
 */
export async function mutateReviews(
  graphql: GraphQl,
  clock: Clock,
  mutations: ReviewMutation[],
): Promise<BatchResult<ReviewMutation>> {
  let before: Map<string, RecentComment[]>;
  try {
    before = await readRecent(graphql, mutations.filter(isReply));
  } catch (error) {
    const retryAt = rateLimitEnd(error);
    if (retryAt === null) throw error;
    return { done: [], failed: [], left: mutations, rateLimit: { message: errorMessage(error), retryAt } };
  }
  const confirm = async (items: ReviewMutation[]): Promise<ReviewMutation[]> => {
    const replies = items.filter(isReply);
    const after = await readRecent(graphql, replies);
    const isNew = (reply: Reply, { id }: RecentComment): boolean => !before.get(reply.id)?.some((old) => old.id === id);
    return replies.filter((reply) =>
      after.get(reply.id)?.some((comment) => says(comment, reply) && isNew(reply, comment)),
    );
  };
  const posted = mutations.filter((item) => isReply(item) && says(before.get(item.id)?.at(-1), item));
  const owed = mutations.filter((item) => !posted.includes(item));
  const result = await runBatches(graphql, clock, owed, { size: REVIEW_BATCH_SIZE, field: reviewField, confirm });
  return { ...result, done: mutations.filter((item) => posted.includes(item) || result.done.includes(item)) };
}

function isReply(mutation: ReviewMutation): mutation is Reply {
  return mutation.kind === "reply";
}

function says(comment: RecentComment | undefined, reply: Reply): boolean {
  return !!comment?.viewerDidAuthor && comment.body.trim() === reply.body.trim();
}

function reviewField(mutation: ReviewMutation): string {
  const id = quote(mutation.id);
  switch (mutation.kind) {
    case "reply":
      return `addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: ${id}, body: ${quote(mutation.body)} })`;
    case "resolve":
      return `resolveReviewThread(input: { threadId: ${id} })`;
    case "minimize":
      return `minimizeComment(input: { subjectId: ${id}, classifier: RESOLVED })`;
    case "dismiss":
      return `dismissPullRequestReview(input: { pullRequestReviewId: ${id}, message: ${quote(mutation.message)} })`;
  }
}

const RecentComment = z.object({ id: z.string(), body: z.string(), viewerDidAuthor: z.boolean() });
type RecentComment = z.infer<typeof RecentComment>;
const RecentAnswer = z.object({
  nodes: z.array(z.object({ comments: nodesOf(RecentComment).default([]) }).nullable()),
});

async function readRecent(graphql: GraphQl, replies: Reply[]): Promise<Map<string, RecentComment[]>> {
  const recent = new Map<string, RecentComment[]>();
  for (let start = 0; start < replies.length; start += MAX_PAGE_SIZE) {
    const ids = replies.slice(start, start + MAX_PAGE_SIZE).map(({ id }) => id);
    const selection = `nodes(ids: [${ids.map(quote).join(", ")}]) { ... on PullRequestReviewThread {
      comments(last: ${RECENT_COMMENTS}) { nodes { id body viewerDidAuthor } } } }`;
    // An unknown id gets its own error from the mutation.
    const { nodes } = await graphql.query(
      "RecentComments",
      () => selection,
      RecentAnswer,
      ({ type }) => type === "NOT_FOUND",
    );
    for (const [index, id] of ids.entries()) recent.set(id, nodes[index]?.comments ?? []);
  }
  return recent;
}

/** Stops at a rate limit or at an outcome that stays unknown, since what follows may build on it. */
async function runBatches<Item>(
  graphql: GraphQl,
  clock: Clock,
  items: Item[],
  plan: Plan<Item>,
): Promise<BatchResult<Item>> {
  const result: BatchResult<Item> = { done: [], failed: [], left: [], rateLimit: null };
  const fail = (failed: Item[], message: string): number =>
    result.failed.push(...failed.map((item) => ({ item, message })));
  let sentAt: number | null = null;
  for (let start = 0; start < items.length; start += plan.size) {
    const [batch, rest] = [items.slice(start, start + plan.size), items.slice(start + plan.size)];
    const wait = sentAt === null ? 0 : sentAt + WRITE_SPACING_MS - clock.now();
    if (wait > 0) await new Promise<void>((resolve) => clock.after(wait, resolve));
    sentAt = clock.now();

    const { done, refused, stopped, cause } = await sendBatch(graphql, batch, plan);
    result.done.push(...done);
    result.failed.push(...refused);
    if (!cause) continue;
    const retryAt = rateLimitEnd(cause);
    if (retryAt !== null)
      return { ...result, left: [...stopped, ...rest], rateLimit: { message: cause.message, retryAt } };

    const isLost = isForgeFault(cause, "forge_unavailable", "forge_bad_response");
    const confirmed = isLost && plan.confirm ? await plan.confirm(stopped).catch((): Item[] => []) : [];
    result.done.push(...confirmed);
    if (confirmed.length === stopped.length) continue;
    if (result.done.length + result.failed.length === 0) throw cause;
    const unconfirmed = stopped.filter((item) => !confirmed.includes(item));
    fail(unconfirmed, isLost ? `Not confirmed, and safe to repeat: ${cause.message}` : cause.message);
    fail(rest, `Not sent: ${cause.message}`);
    break;
  }
  return result;
}

interface Outcome<Item> {
  done: Item[];
  refused: BatchResult<Item>["failed"];
  /** Those that `cause` kept from getting an answer. */
  stopped: Item[];
  cause: Fault | null;
}

async function sendBatch<Item>(graphql: GraphQl, batch: Item[], plan: Plan<Item>): Promise<Outcome<Item>> {
  const outcome: Outcome<Item> = { done: [], refused: [], stopped: [], cause: null };
  const fields = batch.map((item, index) => `m${index}: ${plan.field(item)} { clientMutationId }`);
  try {
    const { data, errors, rateLimit } = await graphql.send(`mutation Batch { ${fields.join("\n")} }`);
    for (const [index, item] of batch.entries()) {
      const error = errors.find(({ path }) => path?.[0] === `m${index}`);
      if (!error && data[`m${index}`]) outcome.done.push(item);
      else if (error && !isRateLimit(error) && !isTransient(error)) {
        outcome.refused.push({ item, message: graphql.http.clean(error.message) });
      } else outcome.stopped.push(item);
    }
    if (outcome.stopped.length === 0) return outcome;
    return { ...outcome, cause: rateLimit ?? graphql.fault(errors.length > 0 ? errors : [{ message: "no result" }]) };
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { ...outcome, stopped: batch, cause: error };
  }
}
