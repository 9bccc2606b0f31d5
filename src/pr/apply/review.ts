import type { BatchResult, Forge, ReviewMutation } from "../../forge/types";
import type { RateLimit, ReviewMutations, ReviewResult } from "../api";
import { MESSAGE_PLACEHOLDER } from "../engine/commands";
import { REPLY_MARKER } from "../engine/review";
import { dataFault, preconditionFault, usageFault } from "../exit";
import { type Session, sleep } from "../session";

export function checkSha(sha: string | undefined): void {
  if (sha === undefined || /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(sha)) return;
  throw dataFault(
    `The required head must be a whole commit id in lower case, as \`git rev-parse HEAD\` prints, not "${sha}".`,
  );
}

/** Checks a request, and puts it in the order in which it is sent. */
export function reviewMutations(request: ReviewMutations): ReviewMutation[] {
  const { message = "", minimizeCommentIds = [] } = request;
  const ids = (list: string[] = []): string[] => [...new Set(list.map((id) => id.trim()).filter(Boolean))];
  const mutations: ReviewMutation[] = [
    ...ids(request.replyThreadIds).map((id) => ({ kind: "reply", id, body: `${REPLY_MARKER}\n${message}` }) as const),
    ...ids(request.resolveThreadIds).map((id) => ({ kind: "resolve", id }) as const),
    ...ids(minimizeCommentIds).map((id) => ({ kind: "minimize", id }) as const),
    ...ids(request.dismissReviewIds)
      .filter((id) => !minimizeCommentIds.includes(id))
      .map((id) => ({ kind: "dismiss", id, message }) as const),
  ];
  if (mutations.length === 0) throw usageFault("Give at least one id to reply to, resolve, minimize or dismiss.");
  if (mutations.some(({ kind }) => kind === "reply" || kind === "dismiss")) {
    if (!message.trim()) throw usageFault("Replies and dismissals need a message.");
    if (message.trim() === MESSAGE_PLACEHOLDER) throw usageFault(`Replace ${MESSAGE_PLACEHOLDER} with the message.`);
  }
  const inThread = ids(minimizeCommentIds).find((id) => id.startsWith("PRRC_"));
  if (inThread)
    throw dataFault(`${inThread} is a comment in a thread. Resolve the thread (PRRT_…) instead of minimizing it.`);
  checkSha(request.requireSha);
  return mutations;
}

export function rateLimitOf({ rateLimit }: BatchResult<unknown>): RateLimit | undefined {
  return rateLimit ? { message: rateLimit.message, resetAt: Math.ceil(rateLimit.retryAt / 1000) } : undefined;
}

/** Does what it is asked, whatever a tick would have planned. */
export async function applyReview(
  session: Pick<Session, "forge" | "numbers" | "config" | "clock">,
  request: ReviewMutations,
): Promise<ReviewResult> {
  const { forge, numbers } = session;
  const wanted = reviewMutations(request);
  if (request.requireSha) await awaitHead(session, request.requireSha);
  const posted = await alreadyPosted(forge, numbers[0], wanted);
  const rest = wanted.filter((mutation) => !posted.includes(mutation));
  const batch = await forge.mutateReviews(numbers[0], rest);
  const done = [...posted, ...batch.done];
  const ids = (list: ReviewMutation[], kind: ReviewMutation["kind"]): string[] =>
    list.filter((mutation) => mutation.kind === kind).map(({ id }) => id);
  return {
    repliedThreads: ids(done, "reply"),
    resolvedThreads: ids(done, "resolve"),
    minimizedComments: ids(done, "minimize"),
    dismissedReviews: ids(done, "dismiss"),
    skippedDismissals: [...new Set(request.dismissReviewIds?.filter((id) => request.minimizeCommentIds?.includes(id)))],
    errors: batch.failed.map(({ item, message }) => `${item.id}: ${message}`),
    ...(batch.rateLimit && {
      rateLimit: rateLimitOf(batch),
      unrepliedThreads: ids(batch.left, "reply"),
      unresolvedThreads: ids(batch.left, "resolve"),
      unminimizedComments: ids(batch.left, "minimize"),
      undismissedReviews: ids(batch.left, "dismiss"),
    }),
  };
}

/** A push takes a moment to become the PR's head. */
async function awaitHead(
  { forge, numbers, config, clock }: Parameters<typeof applyReview>[0],
  sha: string,
): Promise<void> {
  const { intervalMs, maxAttempts } = config.resolve.shaPoll;
  for (let attempt = 1; ; attempt++) {
    const { headRefOid } = await forge.readHeader(numbers[0]);
    if (headRefOid === sha) return;
    if (attempt >= maxAttempts) {
      throw preconditionFault(
        `The PR's head is ${headRefOid}, not ${sha}, so nothing was written. Push, then try again.`,
      );
    }
    await sleep(clock, intervalMs);
  }
}

/** An agent runs a command again when it timed out, and the replies of the first run may have landed. */
async function alreadyPosted(forge: Forge, number: number, mutations: ReviewMutation[]): Promise<ReviewMutation[]> {
  if (!mutations.some(({ kind }) => kind === "reply")) return [];
  const plain = (text = ""): string => text.replaceAll("\r\n", "\n").trim();
  const { threads } = await forge.readPr(number);
  const last = new Map(threads.map(({ id, comments }) => [id, plain(comments.at(-1)?.body)]));
  return mutations.filter((mutation) => mutation.kind === "reply" && last.get(mutation.id) === plain(mutation.body));
}
