// Review mutations, one request each.
import { Fault } from "../../base/errors";
import { forgeFault, isForgeFault, rateLimitEnd } from "../faults";
import type { BatchResult, ReviewMutation } from "../types";
import type { GiteaApi } from "./api";
import { endsWithReply, postReply, readConversations, readReviews, reviewId, threadId } from "./discussion";

export async function mutateReviews(
  api: GiteaApi,
  number: number,
  viewer: string,
  mutations: ReviewMutation[],
): Promise<BatchResult<ReviewMutation>> {
  const reviews = await readReviews(api, number);
  const conversations = await readConversations(api, number, reviews);
  const hasPendingReview = reviews.some(({ state, user }) => state === "PENDING" && user.login === viewer);
  const missing = (id: string): Fault => forgeFault("forge_not_found", `#${number} has no ${id}.`);

  async function reply(id: string, body: string): Promise<void> {
    const conversation = conversations.find((candidate) => threadId(candidate) === id);
    if (!conversation) throw missing(id);
    if (endsWithReply(conversation, viewer, body)) return;
    try {
      await postReply(api, number, conversation, body, hasPendingReview);
    } catch (error) {
      if (!isForgeFault(error, "forge_unavailable")) throw error;
      // It may have arrived. If it does so later, the check above keeps a repeat from posting it again.
      const after = await readConversations(api, number, await readReviews(api, number));
      if (!after.some((candidate) => threadId(candidate) === id && endsWithReply(candidate, viewer, body))) throw error;
    }
  }

  async function apply(mutation: ReviewMutation): Promise<void> {
    switch (mutation.kind) {
      case "reply":
        return reply(mutation.id, mutation.body);
      case "resolve":
        throw forgeFault("forge_unsupported", "Gitea's API cannot resolve a thread. Resolve it in the browser.");
      case "minimize":
        throw forgeFault("forge_unsupported", "Gitea cannot minimize a comment.");
      case "dismiss": {
        const review = reviews.find((candidate) => reviewId(candidate) === mutation.id);
        if (!review) throw missing(mutation.id);
        await api.send("POST", `/pulls/${number}/reviews/${review.id}/dismissals`, { message: mutation.message });
      }
    }
  }

  const result: BatchResult<ReviewMutation> = { done: [], failed: [], left: [], rateLimit: null };
  for (const [index, item] of mutations.entries()) {
    try {
      await apply(item);
      result.done.push(item);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      const retryAt = rateLimitEnd(error);
      if (retryAt !== null)
        return { ...result, left: mutations.slice(index), rateLimit: { message: error.message, retryAt } };
      result.failed.push({ item, message: error.message });
    }
  }
  return result;
}
