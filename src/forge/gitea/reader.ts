// Reads all of a pull request from Gitea.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { Clock } from "../../base/clock";
import { forgeFault, isForgeFault } from "../faults";
import { foldRules } from "../rules";
import type { Check, CheckConclusion, PullRequest } from "../types";
import { type GiteaApi, headerOf, Pull, Time } from "./api";
import { readComments, readConversations, readReviews, requestedReviewers, toReviews, toThread } from "./discussion";
import { expandRequired, matchesGlob, mergeableOf, mergeStateOf, reviewDecisionOf } from "./merge-state";

const MAX_ATTEMPTS = 3;

export const DRAFT_PREFIX = /^(\s*(WIP:|\[WIP\]))+\s*/i;

const Status = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
  created_at: Time,
  updated_at: Time,
});
const CombinedStatus = z.object({ statuses: z.array(Status).nullable() }).transform(({ statuses }) => statuses);
/** Gitea itself takes a warning for a failure. */
const CONCLUSIONS: Record<string, CheckConclusion> = { success: "SUCCESS", skipped: "SKIPPED" };

const Branch = z.object({
  protected: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
});
const Protection = z.object({
  rule_name: z.string(),
  block_on_outdated_branch: z.boolean(),
  block_on_rejected_reviews: z.boolean(),
  ignore_stale_approvals: z.boolean().default(false),
  require_signed_commits: z.boolean(),
});
const TimelineEvent = z.object({
  id: z.number(),
  type: z.string(),
  created_at: Time,
  old_title: z.string(),
  new_title: z.string(),
});
const Commit = z.object({ commit: z.object({ committer: z.object({ date: Time }) }) });

export async function readChecks(api: GiteaApi, oid: string, webUrl: string): Promise<Check[]> {
  const statuses = await api.list("/commits/{oid}/status", CombinedStatus, { oid });
  return statuses
    .sort((a, b) => a.id - b.id)
    .map((status): Check => {
      const conclusion = status.status === "pending" ? null : (CONCLUSIONS[status.status] ?? "FAILURE");
      return {
        id: `status-${status.id}`,
        name: status.context,
        source: "status_context",
        status: conclusion ? "COMPLETED" : "PENDING",
        conclusion,
        // Gitea Actions gives a path alone.
        detailsUrl: status.target_url.startsWith("/")
          ? new URL(webUrl).origin + status.target_url
          : status.target_url || null,
        summary: status.description || null,
        run: null,
        jobId: null,
        createdAt: status.created_at,
        startedAt: null,
        updatedAt: status.updated_at,
        completedAt: conclusion ? status.updated_at : null,
        annotations: [],
      };
    });
}

/** A repository that has dependencies turned off answers 404. */
export async function readOpenDependencies(api: GiteaApi, number: number): Promise<number[]> {
  const schema = z.array(z.object({ id: z.number(), number: z.number(), state: z.string() })).nullable();
  const issues = await api.list(`/issues/${number}/dependencies`, schema).catch(orIfNotFound([]));
  return issues.filter(({ state }) => state === "open").map((issue) => issue.number);
}

export function orIfNotFound<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (isForgeFault(error, "forge_not_found")) return fallback;
    throw error;
  };
}

export class GiteaReader {
  constructor(
    private readonly api: GiteaApi,
    private readonly viewer: string,
    private readonly options: { webUrl: string; clock: Clock },
  ) {}

  async pullRequest(number: number): Promise<PullRequest> {
    let pull = await this.api.get(`/pulls/${number}`, Pull);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const pr = await this.assemble(pull);
      pull = await this.api.get(`/pulls/${number}`, Pull);
      if (pull.head.sha === pr.headRefOid && headerOf(pull).state === pr.state) return pr;
    }
    throw forgeFault("forge_unavailable", "The pull request kept changing while it was read. Try again.");
  }

  /** Gitea has no quota, no batches and no ETags, so this asks for all that changes without moving `updated_at`. */
  async mark(number: number): Promise<string> {
    const pull = await this.api.get(`/pulls/${number}`, Pull);
    const facts = [headerOf(pull), pull.updated_at, pull.merge_base, mergeableOf(pull, this.options.clock.now())];
    const activity = pull.state === "open" ? await this.activity(pull) : null;
    return createHash("sha256")
      .update(JSON.stringify([facts, activity]))
      .digest("hex");
  }

  private async activity({ number, head }: Pull) {
    const { api, viewer } = this;
    const reviewing = readReviews(api, number);
    const [reviews, conversations, comments, checks, dependencies] = await Promise.all([
      reviewing,
      reviewing.then((reviews) => readConversations(api, number, reviews)),
      readComments(api, number, viewer),
      readChecks(api, head.sha, this.options.webUrl),
      readOpenDependencies(api, number),
    ]);
    return { reviews, conversations, comments, checks, dependencies };
  }

  private async assemble(pull: Pull): Promise<PullRequest> {
    const { viewer } = this;
    const isOpen = pull.state === "open";
    const { admin = false, push = false } = pull.base.repo?.permissions ?? {};
    const [activity, branch, protection, history] = await Promise.all([
      isOpen ? this.activity(pull) : null,
      isOpen
        ? this.api.get("/branches/{+name}", Branch, { name: encodeBranch(pull.base.label) }).catch(orIfNotFound(null))
        : null,
      isOpen && admin ? this.protection(pull.base.label) : undefined,
      isOpen ? this.history(pull) : { commitCount: 0, headCommittedAt: null, lifecycleChangedAt: null },
    ]);
    const { reviews = [], conversations = [], comments = [], checks = [], dependencies = [] } = activity ?? {};
    // With status checks on and none named, Gitea wants at least one, and all that there are.
    const patterns = branch?.status_check_contexts?.length ? branch.status_check_contexts : ["*"];
    const demands = branch?.protected && {
      requiredApprovals: branch.required_approvals,
      requiredChecks: branch.enable_status_check ? expandRequired(patterns, checks) : [],
      requiresUpToDate: protection?.block_on_outdated_branch,
      requiresSignedCommits: protection?.require_signed_commits,
    };
    const rules = foldRules(demands ? [demands] : []);
    const reviewDecision = reviewDecisionOf(reviews, {
      requiredApprovals: rules.requiredApprovals,
      blocksOnRejection: protection?.block_on_rejected_reviews ?? false,
      ignoresStale: protection?.ignore_stale_approvals ?? false,
    });
    const mergeable = mergeableOf(pull, this.options.clock.now());
    const gates = { rules, checks, reviewDecision, hasOpenDependency: dependencies.length > 0 };
    return {
      ...headerOf(pull),
      ...history,
      repo: this.api.repo,
      mergeable,
      mergeStateStatus: mergeStateOf(pull, mergeable, gates),
      reviewDecision,
      viewer: {
        login: viewer,
        permission: admin ? "ADMIN" : push ? "WRITE" : "READ",
        canUpdate: push || pull.user.login === viewer,
        canAdminister: admin,
      },
      requestedReviewers: requestedReviewers(reviews),
      reviews: toReviews(reviews, viewer),
      threads: conversations.map((conversation) => toThread(conversation, viewer)),
      comments,
      checks,
      rules,
      autoMerge: null,
      queue: { enabled: false, entry: null, latestRemoval: null, checkCommitOid: null, checks: [] },
      stack: null,
    };
  }

  /** Only an administrator may list the rules. They come in order of priority. */
  private async protection(branch: string): Promise<z.infer<typeof Protection> | undefined> {
    const rules = await this.api.get("/branch_protections", z.array(Protection));
    return rules.find(({ rule_name }) => matchesGlob(rule_name, branch, { isBranch: true }));
  }

  private async history({
    number,
    head,
  }: Pull): Promise<Pick<PullRequest, "commitCount" | "headCommittedAt" | "lifecycleChangedAt">> {
    const brief = { stat: false, files: false, verification: false };
    const [commitCount, { commit }, events] = await Promise.all([
      this.api.count(`/pulls/${number}/commits`, brief),
      this.api.get("/git/commits/{oid}", Commit, { ...brief, oid: head.sha }),
      this.api.list(`/issues/${number}/timeline`, z.array(TimelineEvent).nullable()),
    ]);
    const change = events.findLast(
      ({ type, old_title, new_title }) =>
        type === "close" || type === "reopen" || DRAFT_PREFIX.test(old_title) !== DRAFT_PREFIX.test(new_title),
    );
    return { commitCount, headCommittedAt: commit.committer.date, lifecycleChangedAt: change?.created_at ?? null };
  }
}

function encodeBranch(name: string): string {
  return name.split("/").map(encodeURIComponent).join("/");
}
