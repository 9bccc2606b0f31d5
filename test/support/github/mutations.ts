// GitHub's mutations, with the refusals that matter.
import { issueMutations } from "./issues";
import { fakeSha, type Pr, type State, VIEWER } from "./state";
import { prId, Refusal, type Views } from "./views";

export interface Mutation {
  name: string;
  input: Record<string, unknown>;
}

function find<T>(items: T[], id: string, idOf: (item: T) => string): T {
  const item = items.find((candidate) => idOf(candidate) === id);
  if (!item) throw new Refusal("NOT_FOUND", `Could not resolve to a node with the global id of '${id}'`);
  return item;
}

function allow(isAllowed: boolean | undefined) {
  if (isAllowed === false) throw new Refusal("FORBIDDEN", "Resource not accessible by integration");
}

function refuseIf(isRefused: boolean, message: string) {
  if (isRefused) throw new Refusal("UNPROCESSABLE", message);
}

/** Each takes its `input`. Those that succeed are appended to `applied`. */
export function mutationRoot(state: State, views: Views, applied: Mutation[]) {
  const thread = (id: string) =>
    find(
      state.prs.flatMap((pr) => pr.threads),
      id,
      (item) => item.id,
    );
  const newComment = (prefix: string, body: string) => ({
    id: `${prefix}_${state.serial({})}`,
    author: { login: VIEWER },
    body,
    createdAt: state.now(),
  });
  const editable = (id: string) => {
    const pr = find(state.prs, id, prId);
    allow(pr.canUpdate);
    return pr;
  };
  const pinned = ({ pullRequestId, expectedHeadOid }) => {
    const pr = find(state.prs, pullRequestId, prId);
    allow(["ADMIN", "MAINTAIN", "WRITE"].includes(state.repo(pr.repo).permission));
    refuseIf(pr.state !== "OPEN", "Pull request is not open");
    refuseIf(
      (expectedHeadOid ?? pr.headSha) !== pr.headSha,
      "Head branch was modified. Review and try the merge again.",
    );
    return pr;
  };
  const record = (pr: Pr, type: string, changes: Partial<Pr>) => {
    Object.assign(pr, changes).events.push({ type, at: state.now() });
  };

  const mutations = {
    addPullRequestReviewThreadReply({ pullRequestReviewThreadId, body }) {
      const target = thread(pullRequestReviewThreadId);
      allow(target.canReply);
      target.comments.push(newComment("PRRC", body));
    },
    resolveReviewThread({ threadId }) {
      allow(thread(threadId).canResolve);
      thread(threadId).resolved = true;
    },
    minimizeComment({ subjectId }) {
      const comment = find(
        state.prs.flatMap((pr) => [...pr.comments, ...pr.reviews]),
        subjectId,
        (item) => item.id,
      );
      allow(comment.canMinimize);
      comment.minimized = true;
    },
    dismissPullRequestReview({ pullRequestReviewId }) {
      const review = find(
        state.prs.flatMap((pr) => pr.reviews),
        pullRequestReviewId,
        (item) => item.id,
      );
      const isDismissable = ["APPROVED", "CHANGES_REQUESTED"].includes(review.state);
      refuseIf(!isDismissable, `Can not dismiss a ${review.state.toLowerCase()} pull request review`);
      review.state = "DISMISSED";
    },
    markFileAsViewed({ pullRequestId, path }) {
      const file = find(state.prs, pullRequestId, prId).files.find((candidate) => candidate.path === path);
      if (!file) throw new Refusal("UNPROCESSABLE", "Filepath must be part of pull request");
      file.viewed = true;
    },
    markPullRequestReadyForReview({ pullRequestId }) {
      const pr = editable(pullRequestId);
      const mergeStateStatus = pr.mergeStateStatus === "DRAFT" ? "CLEAN" : pr.mergeStateStatus;
      record(pr, "ReadyForReviewEvent", { draft: false, mergeStateStatus });
    },
    convertPullRequestToDraft: ({ pullRequestId }) =>
      record(editable(pullRequestId), "ConvertToDraftEvent", { draft: true }),
    closePullRequest: ({ pullRequestId }) => record(editable(pullRequestId), "ClosedEvent", { state: "CLOSED" }),
    updatePullRequest({ pullRequestId, title, body, baseRefName }) {
      const pr = editable(pullRequestId);
      Object.assign(pr, { title: title ?? pr.title, body: body ?? pr.body, baseRef: baseRefName ?? pr.baseRef });
    },
    addComment({ subjectId, body }) {
      find(state.prs, subjectId, prId).comments.push(newComment("IC", body));
    },
    createPullRequest({ repositoryId, title, body, headRefName: head, baseRefName: baseRef, draft }) {
      const repo = find([...state.repos.values()], repositoryId, ({ name }) => `R_${name}`);
      const [headRef, forkOwner] = head.split(":").reverse();
      const headRepo = forkOwner ? repo.name.replace(/^[^/]+/, forkOwner) : repo.name;
      const headSha = state.repo(headRepo).branches[headRef];
      refuseIf(!headSha, "Head ref must be a branch");
      const exists = repo.prs.some(
        (pr) => pr.state === "OPEN" && pr.headRepo === headRepo && pr.headRef === headRef && pr.baseRef === baseRef,
      );
      refuseIf(exists, `A pull request already exists for ${headRef}.`);
      const pr = state.addPr({
        repo: repo.name,
        title,
        body,
        headRef,
        headSha,
        headRepo,
        baseRef,
        draft,
        author: { login: VIEWER },
      });
      repo.git?.sync();
      return { pullRequest: views.pullRequest(pr) };
    },
    updatePullRequestBranch(input) {
      const pr = pinned(input);
      refuseIf(pr.mergeable === "CONFLICTING", "merge conflict between base and head");
      const { git } = state.repo(pr.repo);
      if (git) return git.update(pr);
      Object.assign(pr, { headSha: fakeSha(`update ${pr.headSha}`), checks: [], commitCount: pr.commitCount + 1 });
      if (pr.mergeStateStatus === "BEHIND") pr.mergeStateStatus = "CLEAN";
    },
    mergePullRequest(input) {
      const pr = pinned(input);
      refuseIf(pr.draft, "Pull Request is still a draft");
      refuseIf(state.repo(pr.repo).mergeQueue, "Changes must be made through the merge queue");
      refuseIf(!["CLEAN", "UNSTABLE", "HAS_HOOKS"].includes(pr.mergeStateStatus), "Pull Request is not mergeable");
      const mergeCommit = state.repo(pr.repo).git?.merge(pr, input.mergeMethod) ?? fakeSha(`merge ${pr.headSha}`);
      Object.assign(pr, { state: "MERGED", mergeCommit });
    },
    enablePullRequestAutoMerge(input) {
      const pr = pinned(input);
      refuseIf(pr.mergeStateStatus === "CLEAN", "Pull request is in clean status");
      pr.autoMerge = { mergeMethod: input.mergeMethod ?? "MERGE", enabledAt: state.now() };
    },
    enqueuePullRequest(input) {
      const pr = pinned(input);
      const repo = state.repo(pr.repo);
      refuseIf(!repo.mergeQueue, "The merge queue is not enabled for this branch");
      pr.queueEntry = { position: repo.prs.filter((other) => other.queueEntry).length + 1, state: "QUEUED" };
    },
  };

  return Object.fromEntries(
    Object.entries({ ...mutations, ...issueMutations(state) }).map(([name, mutate]) => [
      name,
      ({ input }) => {
        const payload = mutate(input) ?? {};
        applied.push({ name, input: { ...input } });
        return payload;
      },
    ]),
  );
}
