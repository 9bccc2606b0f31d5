// The state as objects of GitHub's schema. An array is served as a connection, and a function is called when asked for.
import { issueViews } from "./issues";
import { Refusal } from "./refusal";
import {
  type Actor,
  type CheckSpec,
  type CommentSpec,
  type Pr,
  type Repo,
  type State,
  type ThreadSpec,
  VIEWER,
} from "./state";

export { Refusal };

const PARAMETER_DEFAULTS = {
  PULL_REQUEST: {
    __typename: "PullRequestParameters",
    requiredApprovingReviewCount: 0,
    requireCodeOwnerReview: false,
    requireLastPushApproval: false,
    requiredReviewThreadResolution: false,
  },
  REQUIRED_STATUS_CHECKS: { __typename: "RequiredStatusChecksParameters", strictRequiredStatusChecksPolicy: false },
  REQUIRED_DEPLOYMENTS: { __typename: "RequiredDeploymentsParameters" },
};

const iso = (time: number | null | undefined) => (time == null ? null : new Date(time).toISOString());
const actor = (who: Actor | null) => who && { __typename: who.type ?? "User", login: who.login };
export const prId = (pr: Pr) => `PR_${pr.repo}#${pr.number}`;
const prUrl = (pr: Pr) => `https://github.com/${pr.repo}/pull/${pr.number}`;

function countByState(states: string[]) {
  return [...Map.groupBy(states.toSorted(), (state) => state)].map(([state, all]) => ({ state, count: all.length }));
}

export class Views {
  constructor(private readonly state: State) {}

  root() {
    return {
      viewer: { login: VIEWER },
      repository: ({ owner, name }) => {
        const repo = this.state.repos.get(`${owner}/${name}`);
        if (!repo)
          throw new Refusal("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`);
        return this.repository(repo);
      },
      node: ({ id }) => this.node(id),
      nodes: ({ ids }) => ids.map(async (id) => this.node(id)),
    };
  }

  private node(id: string) {
    for (const pr of this.state.prs) {
      if (prId(pr) === id) return this.pullRequest(pr);
      if (`REF_${pr.repo}` === id) return this.ref(this.state.repo(pr.repo));
      const thread = pr.threads.find((candidate) => candidate.id === id);
      if (thread) return this.thread(pr, thread);
    }
    const [, repoName, oid] = /^C_(.+)@(\w+)$/.exec(id) ?? [];
    const check = this.state.checks.find((candidate) => this.checkId(candidate) === id);
    const found = check ? this.context(check) : repoName && this.commit(this.state.repo(repoName), oid);
    if (!found) throw new Refusal("NOT_FOUND", `Could not resolve to a node with the global id of '${id}'`);
    return found;
  }

  private repository(repo: Repo) {
    return {
      ...issueViews(repo, (oid) => this.commit(repo, oid)),
      id: `R_${repo.name}`,
      nameWithOwner: repo.name,
      viewerPermission: repo.permission,
      viewerCanAdminister: repo.permission === "ADMIN",
      object: ({ oid, expression }) =>
        this.commit(repo, oid ?? repo.prs.find(({ number }) => expression === `refs/pull/${number}/head`)?.headSha),
      pullRequest: ({ number }) => {
        const pr = repo.prs.find((candidate) => candidate.number === number);
        if (!pr) throw new Refusal("NOT_FOUND", `Could not resolve to a PullRequest with the number of ${number}.`);
        return this.pullRequest(pr);
      },
      pullRequests: ({ states, headRefName }) =>
        repo.prs
          .filter((pr) => (states?.includes(pr.state) ?? true) && (headRefName ?? pr.headRef) === pr.headRef)
          .map((pr) => this.pullRequest(pr)),
    };
  }

  pullRequest(pr: Pr) {
    const repo = this.state.repo(pr.repo);
    const stack = repo.stacks.find(({ prs }) => prs.includes(pr.number));
    const commentCount = pr.comments.length + pr.threads.reduce((sum, { comments }) => sum + comments.length, 0);
    // As on GitHub, neither a check's result nor a resolved thread moves it; nor, to be strict, does an edited comment.
    const moving = [pr.title, pr.body, pr.state, pr.draft, pr.headSha, pr.baseRef, pr.requestedReviewers, pr.events];
    return {
      __typename: "PullRequest",
      id: prId(pr),
      number: pr.number,
      url: prUrl(pr),
      title: pr.title,
      body: pr.body,
      author: actor(pr.author),
      state: pr.state,
      isDraft: pr.draft,
      updatedAt: () => iso(this.state.updatedAt(pr, [moving, commentCount, pr.reviews.length])),
      totalCommentsCount: commentCount,
      headRefName: pr.headRef,
      headRefOid: pr.headSha,
      headRepository: pr.headRepo && { nameWithOwner: pr.headRepo },
      baseRefName: pr.baseRef,
      baseRefOid: pr.baseSha,
      baseRef: () => (pr.baseRef ? this.ref(repo) : null),
      mergeCommit: pr.mergeCommit && { oid: pr.mergeCommit },
      mergeable: pr.mergeable,
      mergeStateStatus: pr.mergeStateStatus,
      reviewDecision: pr.reviewDecision,
      viewerCanUpdate: pr.canUpdate,
      autoMergeRequest: pr.autoMerge && {
        mergeMethod: pr.autoMerge.mergeMethod,
        enabledAt: iso(pr.autoMerge.enabledAt ?? this.state.startedAt),
        enabledBy: actor({ login: VIEWER }),
      },
      isMergeQueueEnabled: repo.mergeQueue,
      isInMergeQueue: pr.queueEntry !== null,
      mergeQueueEntry: pr.queueEntry && {
        ...pr.queueEntry,
        headCommit: () => this.commit(repo, pr.queueEntry?.commit),
      },
      stackEntry: stack && { position: stack.prs.indexOf(pr.number) + 1 },
      stack: () => stack && this.stack(repo, stack),
      reviewRequests: pr.requestedReviewers.map((who) => ({ requestedReviewer: actor(who) })),
      timelineItems: ({ itemTypes }) =>
        [...this.events(pr), ...this.comments(pr), ...this.reviews(pr)].filter(({ __typename }) =>
          itemTypes.includes(__typename.replace(/\B[A-Z]/g, "_$&").toUpperCase()),
        ),
      commits: () => Array(pr.commitCount).fill({ commit: this.prCommit(pr, pr.headSha, pr.checks) }),
      statusCheckRollup: () => this.rollup(pr.checks),
      reviewThreads: () => pr.threads.map((thread) => this.thread(pr, thread)),
      comments: () => this.comments(pr),
      reviews: () => this.reviews(pr),
      files: () => pr.files.map(({ path, viewed }) => ({ path, viewerViewedState: viewed ? "VIEWED" : "UNVIEWED" })),
    };
  }

  private comments(pr: Pr) {
    return pr.comments.map((comment) => ({ __typename: "IssueComment", ...this.comment(pr, comment) }));
  }

  private reviews(pr: Pr) {
    return pr.reviews.map((review) => ({
      __typename: "PullRequestReview",
      ...this.comment(pr, review),
      state: review.state,
      submittedAt: review.state === "PENDING" ? null : iso(review.createdAt ?? this.state.startedAt),
      commit: { oid: review.commitOid ?? pr.headSha },
    }));
  }

  private stack(repo: Repo, { number, prs }: Repo["stacks"][number]) {
    const layers = prs.map((layer) => repo.prs.find((pr) => pr.number === layer));
    return {
      number,
      size: prs.length,
      baseRefName: layers[0]?.baseRef ?? "main",
      entries: layers.map((pr, index) => ({ position: index + 1, pullRequest: () => pr && this.pullRequest(pr) })),
    };
  }

  private events(pr: Pr) {
    const events = pr.events.map(({ type, at }) => ({ __typename: type, createdAt: iso(at) }));
    if (!pr.queueRemoval) return events;
    const { reason, commit, parents = [pr.baseSha, pr.headSha], at = this.state.startedAt } = pr.queueRemoval;
    const beforeCommit = commit && { oid: commit, parents: parents.map((oid) => ({ oid })) };
    const queue = actor({ login: "github-merge-queue", type: "Bot" });
    return [
      ...events,
      { __typename: "RemovedFromMergeQueueEvent", reason, createdAt: iso(at), actor: queue, beforeCommit },
    ];
  }

  private ref(repo: Repo) {
    const rule = repo.protection && {
      requiresApprovingReviews: "requiredApprovingReviewCount" in repo.protection,
      requiresStatusChecks: "requiredStatusCheckContexts" in repo.protection,
      requiresStrictStatusChecks: false,
      requiresCodeOwnerReviews: false,
      requiresConversationResolution: false,
      requiresLinearHistory: false,
      requiresCommitSignatures: false,
      requireLastPushApproval: false,
      ...repo.protection,
    };
    return {
      __typename: "Ref",
      id: `REF_${repo.name}`,
      refUpdateRule: rule && { ...rule, requiresSignatures: rule.requiresCommitSignatures },
      branchProtectionRule: () => {
        if (repo.permission !== "ADMIN") throw new Refusal("FORBIDDEN", "Resource not accessible by integration");
        return rule;
      },
      rules: repo.rules.map(({ type, parameters, enforcement = "ACTIVE" }, index) => ({
        id: `RULE_${index}`,
        type,
        repositoryRuleset: { enforcement },
        parameters: PARAMETER_DEFAULTS[type] && { ...PARAMETER_DEFAULTS[type], ...parameters },
      })),
    };
  }

  private comment(pr: Pr, comment: CommentSpec) {
    const { id, author = { login: "reviewer" }, body = `Text of ${id}.` } = comment;
    return {
      id,
      author: actor(author),
      authorAssociation: comment.association ?? "MEMBER",
      body,
      url: `${prUrl(pr)}#${id}`,
      createdAt: iso(comment.createdAt ?? this.state.startedAt),
      updatedAt: () => iso(this.state.updatedAt(comment, body)),
      isMinimized: comment.minimized ?? false,
      viewerCanMinimize: comment.canMinimize ?? true,
      viewerDidAuthor: author?.login === VIEWER,
    };
  }

  private thread(pr: Pr, thread: ThreadSpec) {
    return {
      __typename: "PullRequestReviewThread",
      id: thread.id,
      path: thread.path === undefined ? "src/file.ts" : (thread.path ?? ""),
      line: thread.line === undefined ? 1 : thread.line,
      startLine: thread.startLine,
      diffSide: thread.side ?? "RIGHT",
      isResolved: thread.resolved ?? false,
      isOutdated: thread.outdated ?? false,
      viewerCanReply: thread.canReply ?? true,
      viewerCanResolve: thread.canResolve ?? true,
      comments: () =>
        thread.comments.map((comment, index) => ({
          ...this.comment(pr, comment),
          ...(index === 0 && thread.minimized && { isMinimized: true }),
          state: comment.pending ? "PENDING" : "SUBMITTED",
          pullRequestReview: index === 0 && thread.reviewId ? { id: thread.reviewId } : null,
        })),
    };
  }

  private commit(repo: Repo, oid: string | undefined) {
    if (!oid) return null;
    for (const pr of repo.prs) {
      if (pr.headSha === oid) return this.prCommit(pr, oid, pr.checks);
      const queued = [pr.queueEntry, pr.queueRemoval].find((entry) => entry?.commit === oid);
      if (queued) return this.prCommit(pr, oid, queued.checks ?? []);
    }
    const checks = repo.commitChecks[oid];
    return checks ? this.prCommit({ repo: repo.name, committedAt: this.state.startedAt }, oid, checks) : null;
  }

  private prCommit(pr: Pick<Pr, "repo" | "committedAt">, oid: string, checks: CheckSpec[]) {
    const suiteChecks = checks.filter(({ kind }) => kind !== "commit_status");
    return {
      __typename: "Commit",
      id: `C_${pr.repo}@${oid}`,
      oid,
      committedDate: iso(pr.committedAt),
      statusCheckRollup: () => this.rollup(checks),
      checkSuites: () => [
        ...new Map(suiteChecks.map((check) => this.suite(check)).map((suite) => [suite.id, suite])).values(),
      ],
    };
  }

  private rollup(checks: CheckSpec[]) {
    const contexts = checks.filter(({ kind }) => kind !== "run_without_jobs").map((check) => this.context(check));
    if (contexts.length === 0) return null;
    const runs = contexts.flatMap((context) => ("status" in context ? [context.conclusion ?? context.status] : []));
    const statuses = contexts.flatMap((context) => ("state" in context ? [context.state] : []));
    const all = [...runs, ...statuses];
    const state = all.every((word) => word === "SUCCESS") ? "SUCCESS" : all.includes("FAILURE") ? "FAILURE" : "PENDING";
    const extras = { checkRunCountsByState: countByState(runs), statusContextCountsByState: countByState(statuses) };
    return { state, contexts: Object.assign(contexts, { extras }) };
  }

  private checkId(check: CheckSpec) {
    return check.id ?? `CR_${this.state.serial(check)}`;
  }

  private suite(check: CheckSpec) {
    const { kind = "actions_job", runId = "100", workflow = { id: 100, name: "CI" } } = check;
    return {
      id: kind === "app_check" ? "CS_app" : `CS_${runId}`,
      conclusion: kind === "run_without_jobs" ? (check.conclusion ?? "STARTUP_FAILURE") : null,
      createdAt: iso(check.createdAt ?? this.state.startedAt),
      updatedAt: iso(check.updatedAt ?? check.createdAt ?? this.state.startedAt),
      workflowRun:
        kind === "app_check"
          ? null
          : {
              databaseId: Number(runId),
              event: check.event ?? "pull_request",
              runAttempt: check.runAttempt ?? 1,
              url: `https://github.com/owner/repo/actions/runs/${runId}`,
              workflow: { databaseId: workflow.id, name: workflow.name },
            },
    };
  }

  private context(check: CheckSpec) {
    const { name, status = "COMPLETED", summary = null, url = null } = check;
    const conclusion = status === "COMPLETED" ? (check.conclusion ?? "SUCCESS") : null;
    const createdAt = iso(check.createdAt ?? this.state.startedAt);
    if (check.kind === "commit_status") {
      return {
        __typename: "StatusContext",
        id: this.checkId(check),
        context: name,
        state: check.state ?? conclusion ?? "PENDING",
        description: summary,
        targetUrl: url,
        createdAt,
        updatedAt: iso(check.updatedAt) ?? createdAt,
      };
    }
    const hasStarted = status === "COMPLETED" || status === "IN_PROGRESS";
    return {
      __typename: "CheckRun",
      id: this.checkId(check),
      databaseId: this.state.serial(check),
      name,
      status,
      conclusion,
      detailsUrl: url,
      title: summary,
      startedAt: check.startedAt === undefined && hasStarted ? createdAt : iso(check.startedAt),
      completedAt: conclusion && createdAt,
      checkSuite: () => this.suite(check),
      steps: check.failedStep
        ? [
            { name: "Set up job", conclusion: "SUCCESS" },
            { name: check.failedStep, conclusion },
          ]
        : [],
      annotations: () =>
        (check.annotations ?? []).map(
          ({ databaseId, level, path = "src/file.ts", startLine = 1, endLine, ...same }) => ({
            ...same,
            databaseId: Number(databaseId),
            fullDatabaseId: String(databaseId),
            annotationLevel: level ?? "FAILURE",
            path,
            blobUrl: `https://github.com/owner/repo/blob/HEAD/${path}`,
            location: { start: { line: startLine }, end: { line: endLine ?? startLine } },
          }),
        ),
    };
  }
}
