// Reads all of a pull request: one query, then every further page at once.
import { z } from "zod";
import { forgeFault, isForgeFault } from "../faults";
import { foldRules } from "../rules";
import type { BranchRules, Check, MergeQueue, PullRequest, RepoRef, Thread } from "../types";
import {
  AnnotationNode,
  annotationFields,
  CommitNode,
  ContextNode,
  commitFields,
  contextFields,
  SuiteNode,
  startupFailure,
  suiteFields,
} from "./check-fields";
import { type GraphQl, isForbidden, type QueryError, quote, type Selection } from "./graphql";
import { allNodes, ChangedWhileRead, MAX_PAGE_SIZE, type Page, pageFields, pageOf } from "./paging";
import { headerOf, inRepository, PermissionWord, PrNode, prFields } from "./pr-fields";
import {
  COMMENT_FIELDS,
  CommentNode,
  ReviewNode,
  reviewFields,
  THREAD_COMMENT_FIELDS,
  ThreadCommentNode,
  ThreadNode,
  threadFields,
} from "./review-fields";
import { RULE_FIELDS, RuleNode } from "./rule-fields";

/** For a PR whose full pages take GitHub more than the 10 s that it allows a query. */
const SMALL_PAGE_SIZE = 25;
const MAX_ATTEMPTS = 3;

type PrNode = z.infer<typeof PrNode>;

const PrAnswer = z.object({
  viewer: z.object({ login: z.string() }),
  repository: z.object({ viewerPermission: PermissionWord, viewerCanAdminister: z.boolean(), pullRequest: PrNode }),
});
const CommitAnswer = z.object({ repository: z.object({ object: CommitNode.nullable() }) });

/** Runs `read` again when what it reads changes under it, and with smaller pages when GitHub runs out of time. */
export async function readSteadily<T>(
  graphql: GraphQl,
  repo: RepoRef,
  read: (reader: Reader) => Promise<T>,
): Promise<T> {
  let size = MAX_PAGE_SIZE;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    try {
      return await read(new Reader(graphql, repo, size));
    } catch (error) {
      const tookTooLong = isForgeFault(error, "forge_unavailable") && [502, 504].includes(Number(error.details.status));
      if (tookTooLong && size > SMALL_PAGE_SIZE) size = SMALL_PAGE_SIZE;
      else if (!(error instanceof ChangedWhileRead)) throw error;
    }
  }
  throw forgeFault("forge_unavailable", "The pull request kept changing while it was read. Try again.");
}

/** What a token may be denied without making the answer wrong. */
function isDispensable(error: QueryError): boolean {
  const fields = ["branchProtectionRule", "reviewRequests", "repositoryRuleset"];
  return isForbidden(error) && fields.some((field) => error.path?.includes(field));
}

/** Where a connection is: the object that has it, and the fields that lead from there. */
interface Place {
  type: string;
  id: string;
  path: [connection: string] | [holder: string, connection: string];
}

/** One attempt at one read. */
export class Reader {
  /** Every later page must still show this head. */
  private pinned: { id: string; headRefOid: string } | null = null;

  constructor(
    private readonly graphql: GraphQl,
    private readonly repo: RepoRef,
    private readonly size: number,
  ) {}

  async pullRequest(number: number): Promise<PullRequest> {
    const selection: Selection = (optional) => {
      const fields = `pullRequest(number: ${number}) { ${prFields(optional, this.size)} }`;
      return `viewer { login } ${inRepository(this.repo, `viewerPermission viewerCanAdminister ${fields}`)}`;
    };
    const { viewer, repository } = await this.graphql.query("PullRequest", selection, PrAnswer, isDispensable);
    const node = repository.pullRequest;
    const { viewerCanUpdate, baseRef, reviewRequests, lifecycle, commits, stack, stackEntry } = node;
    this.pinned = node;
    const isOpen = node.state === "OPEN";
    const place = (connection: string): Place => ({ type: "PullRequest", id: node.id, path: [connection] });
    // The last commit listed is not the head just after a push, or when commit dates are out of order.
    const head = commits.nodes.find(({ commit }) => commit.oid === node.headRefOid)?.commit;

    const [threads, reviews, comments, checks, rules, queue] = await Promise.all([
      isOpen ? this.threads(node) : [],
      isOpen ? this.complete(node.reviews, place("reviews"), reviewFields, ReviewNode) : [],
      isOpen ? this.complete(node.comments, place("comments"), () => COMMENT_FIELDS, CommentNode) : [],
      isOpen ? (head ? this.checks(head) : this.headChecks(node.headRefOid)) : [],
      this.rules(baseRef),
      this.queue(node),
    ]);
    return {
      ...headerOf(node),
      mergeable: node.mergeable,
      mergeStateStatus: node.mergeStateStatus,
      reviewDecision: node.reviewDecision,
      autoMerge: node.autoMerge,
      repo: this.repo,
      viewer: {
        login: viewer.login,
        permission: repository.viewerPermission,
        canUpdate: viewerCanUpdate,
        canAdminister: repository.viewerCanAdminister,
      },
      commitCount: commits.totalCount,
      headCommittedAt: head?.committedDate ?? null,
      lifecycleChangedAt: lifecycle[0]?.createdAt ?? null,
      requestedReviewers: reviewRequests.flatMap((request) => request?.requestedReviewer ?? []),
      threads,
      reviews: reviews.sort((a, b) => a.createdAt - b.createdAt),
      comments,
      checks,
      rules,
      queue,
      stack: stack ? { ...stack, position: stackEntry?.position ?? 0 } : null,
    };
  }

  /** Null when GitHub has no such commit. */
  async commitChecks(oid: string): Promise<Check[] | null> {
    const selection: Selection = (optional) =>
      inRepository(this.repo, `object(oid: ${quote(oid)}) { ... on Commit { ${commitFields(optional, this.size)} } }`);
    const { repository } = await this.graphql.query("Checks", selection, CommitAnswer);
    return repository.object && this.checks(repository.object);
  }

  private async headChecks(oid: string): Promise<Check[]> {
    const checks = await this.commitChecks(oid);
    if (!checks) throw new ChangedWhileRead();
    return checks;
  }

  private async checks({ id, statusCheckRollup, checkSuites }: z.infer<typeof CommitNode>): Promise<Check[]> {
    const fields: Selection = (optional) => contextFields(optional, this.size);
    const rollup: Place = { type: "Commit", id, path: ["statusCheckRollup", "contexts"] };
    const [contexts, suites] = await Promise.all([
      this.complete(statusCheckRollup?.contexts, rollup, fields, ContextNode),
      this.complete(checkSuites, { type: "Commit", id, path: ["checkSuites"] }, suiteFields, SuiteNode),
    ]);
    const checks = await Promise.all(
      contexts.map(async (check): Promise<Check> => {
        const place: Place = { type: "CheckRun", id: check.id, path: ["annotations"] };
        return {
          ...check,
          annotations: await this.complete(check.annotations, place, annotationFields, AnnotationNode),
        };
      }),
    );
    const runsWithJobs = new Set(checks.flatMap(({ run }) => run?.id ?? []));
    const unstarted = suites.filter(
      ({ conclusion, workflowRun }) => conclusion === "STARTUP_FAILURE" && !runsWithJobs.has(workflowRun?.id ?? ""),
    );
    return [...checks, ...unstarted.map(startupFailure)];
  }

  private async threads({ id, reviewThreads }: PrNode): Promise<Thread[]> {
    const place: Place = { type: "PullRequest", id, path: ["reviewThreads"] };
    const nodes = await this.complete(reviewThreads, place, () => threadFields(this.size), ThreadNode);
    return (await Promise.all(nodes.map((node) => this.thread(node)))).flatMap((thread) => thread ?? []);
  }

  /** Null for a thread that is only in the viewer's own unsubmitted review. */
  private async thread({ comments, diffSide, path, ...same }: z.infer<typeof ThreadNode>): Promise<Thread | null> {
    const place: Place = { type: "PullRequestReviewThread", id: same.id, path: ["comments"] };
    const all = await this.complete(comments, place, () => THREAD_COMMENT_FIELDS, ThreadCommentNode);
    const submitted = all.filter(({ state }) => state !== "PENDING");
    const [first, ...replies] = submitted.map(({ state: _state, pullRequestReview: _review, ...comment }) => comment);
    if (!first) return null;
    return {
      ...same,
      path: path || null,
      side: diffSide,
      isMinimized: first.isMinimized,
      reviewId: submitted[0]?.pullRequestReview?.id ?? null,
      comments: [first, ...replies],
    };
  }

  private async rules(ref: PrNode["baseRef"]): Promise<BranchRules> {
    if (!ref) return foldRules([]);
    const rules = await this.complete(
      ref.rules,
      { type: "Ref", id: ref.id, path: ["rules"] },
      () => RULE_FIELDS,
      RuleNode,
    );
    const classic = [ref.branchProtectionRule, ref.refUpdateRule].filter((rule) => rule !== null);
    return foldRules([...classic, ...rules.filter((rule) => rule.isEnforced).map((rule) => rule.demands)]);
  }

  private async queue(node: PrNode): Promise<MergeQueue> {
    const { isMergeQueueEnabled: enabled, mergeQueueEntry: entry, removals } = node;
    const [latestRemoval = null] = removals;
    const removed = latestRemoval?.beforeCommitParentOids.includes(node.headRefOid)
      ? latestRemoval.beforeCommitOid
      : null;
    const checkCommitOid = node.state === "OPEN" ? (entry ? entry.headCommitOid : removed) : null;
    const checks = checkCommitOid ? await this.commitChecks(checkCommitOid) : null;
    return { enabled, entry, latestRemoval, checkCommitOid, checks: checks ?? [] };
  }

  private async complete<Node extends { id: string }>(
    first: Page<Node> | null | undefined,
    { type, id, path }: Place,
    fields: Selection,
    node: z.ZodType<Node>,
  ): Promise<Node[]> {
    if (!first?.pageInfo.hasNextPage) return first?.nodes ?? [];
    const holder = z.object({ page: pageOf(node) });
    const schema = z.object({
      node: (path.length === 1 ? holder : z.object({ holder }).transform((outer) => outer.holder)).nullable(),
      pinned: z.object({ headRefOid: z.string() }).optional(),
    });
    const pin = this.pinned ? `pinned: node(id: ${quote(this.pinned.id)}) { ... on PullRequest { headRefOid } }` : "";
    return allNodes(first, this.size, async (range) => {
      const selection: Selection = (optional) => {
        const page = `page: ${path.at(-1)}(${range}) ${pageFields(fields(optional))}`;
        return `${pin} node(id: ${quote(id)}) { ... on ${type} { ${path.length === 1 ? page : `holder: ${path[0]} { ${page} }`} } }`;
      };
      const isGone = (error: QueryError): boolean => error.type === "NOT_FOUND" && error.path?.join() === "node";
      const answer = await this.graphql.query(
        "Page",
        selection,
        schema,
        (error) => isGone(error) || isDispensable(error),
      );
      if (!answer.node || answer.pinned?.headRefOid !== this.pinned?.headRefOid) throw new ChangedWhileRead();
      return answer.node.page;
    });
  }
}
