import { z } from "zod";
import { assertHead, type Connection, pickOwnPr } from "../connection";
import { forgeFault, isForgeFault } from "../faults";
import { Http } from "../http";
import { GitHubIssues } from "../issues/github";
import { cachedJob } from "../job-cache";
import type {
  BatchResult,
  Capabilities,
  Check,
  Forge,
  Job,
  MergeOutcome,
  MergeRequest,
  NewPr,
  Permission,
  PrHeader,
  PrRef,
  PullRequest,
  RepoRef,
  ReviewMutation,
  Usage,
} from "../types";
import { markFilesViewed, mutateReviews } from "./batches";
import { GraphQl, quote } from "./graphql";
import { readJob } from "./jobs";
import { allNodes, MAX_PAGE_SIZE, type Page, pageFields, pageOf } from "./paging";
import { HEADER_FIELDS, HeaderNode, inRepository, MergeStateWord, PermissionWord } from "./pr-fields";
import { probe } from "./probe";
import { readSteadily } from "./reader";

type SecondOpinion = Awaited<ReturnType<Forge["readMergeability"]>>;

const RestPr = z
  .object({
    state: z.enum(["open", "closed"]),
    merged: z.boolean(),
    mergeable: z.boolean().nullable(),
    mergeable_state: z.string(),
    head: z.object({ sha: z.string() }),
  })
  .transform(
    (pr): SecondOpinion => ({
      state: pr.merged ? "MERGED" : pr.state === "open" ? "OPEN" : "CLOSED",
      headRefOid: pr.head.sha,
      mergeable: pr.mergeable === null ? "UNKNOWN" : pr.mergeable ? "MERGEABLE" : "CONFLICTING",
      mergeStateStatus: MergeStateWord.parse(pr.mergeable_state.toUpperCase()),
    }),
  );
const FileNode = z.object({ id: z.string(), viewerViewedState: z.string() });
const WithHeader = z.object({ pullRequest: HeaderNode });

export class GitHubForge implements Forge {
  readonly kind = "github";
  readonly repo: RepoRef;
  readonly account: string;
  readonly capabilities: Capabilities = {
    resolveThreads: true,
    minimize: true,
    viewedFiles: true,
    mergeQueue: true,
    stacks: true,
    ghCommands: true,
  };
  readonly issues: GitHubIssues;
  private readonly http: Http;
  private readonly graphql: GraphQl;
  /** Asked again with its ETag, an unchanged answer costs no quota. */
  private readonly opinions = new Map<number, { etag: string; opinion: SecondOpinion }>();

  constructor(private readonly connection: Connection) {
    this.repo = connection.repo;
    this.account = connection.account;
    this.http = new Http(connection);
    this.graphql = new GraphQl(this.http, connection.graphqlUrl ?? "/graphql");
    this.issues = new GitHubIssues(this.graphql, connection, this);
  }

  prUrl(number: number): string {
    return `${this.connection.webUrl}/${this.repo.owner}/${this.repo.name}/pull/${number}`;
  }

  usage(): Usage {
    const { credential, quotas, restRequestCount } = this.http;
    return {
      credentialSources: credential ? [credential.source] : [],
      graphql: { ...this.graphql.counts, quota: quotas.get("graphql") ?? null },
      rest: {
        requestCount: restRequestCount,
        quotas: [...quotas.values()].filter(({ resource }) => resource !== "graphql"),
      },
    };
  }

  readPr(number: number): Promise<PullRequest> {
    return readSteadily(this.graphql, this.repo, (reader) => reader.pullRequest(number));
  }

  async readHeader(number: number): Promise<PrHeader> {
    return (await this.inRepository("Header", `pullRequest(number: ${number}) { ${HEADER_FIELDS} }`, WithHeader))
      .pullRequest;
  }

  async readMergeability(number: number): Promise<SecondOpinion> {
    const known = this.opinions.get(number);
    const { owner, name } = this.repo;
    const headers = known ? { "if-none-match": known.etag } : {};
    const answer = await this.http.request("GET /repos/{owner}/{name}/pulls/{number}", {
      owner,
      name,
      number,
      headers,
    });
    if (known && answer.status === 304) return known.opinion;
    const opinion = this.http.parse(RestPr, answer.data);
    if (answer.headers.etag && opinion.state === "OPEN")
      this.opinions.set(number, { etag: String(answer.headers.etag), opinion });
    else this.opinions.delete(number);
    return opinion;
  }

  async readJob(check: Check): Promise<Job> {
    if (check.jobId === null || check.status !== "COMPLETED") return { failedStep: null, log: null };
    const key = JSON.stringify([this.connection.apiUrl, this.repo, check.jobId, check.completedAt]);
    return cachedJob(this.connection.cacheDir, key, () => readJob(this.graphql, this.repo, check));
  }

  async readChecks(commitOid: string): Promise<Check[]> {
    const checks = await readSteadily(this.graphql, this.repo, (reader) => reader.commitChecks(commitOid));
    if (!checks) throw forgeFault("forge_not_found", `GitHub has no commit ${commitOid}.`);
    return checks;
  }

  async listFiles(number: number): Promise<{ path: string; viewed: boolean }[]> {
    const schema = z.object({ pullRequest: z.object({ files: pageOf(FileNode) }) });
    const files = await this.listAll(async (range) => {
      const fields = `pullRequest(number: ${number}) { files(${range}) ${pageFields("id: path viewerViewedState")} }`;
      return (await this.inRepository("Files", fields, schema)).pullRequest.files;
    });
    return files.map(({ id, viewerViewedState }) => ({ path: id, viewed: viewerViewedState === "VIEWED" }));
  }

  async findOpenPr(branch: string): Promise<PrHeader | null> {
    return pickOwnPr(this.connection, branch, await this.listPrs(`states: OPEN, headRefName: ${quote(branch)}`));
  }

  listOpenPrs(): Promise<PrHeader[]> {
    return this.listPrs("states: OPEN");
  }

  async readPermission(login: string): Promise<Permission | null> {
    const { owner, name } = this.repo;
    try {
      const route = "GET /repos/{owner}/{name}/collaborators/{login}/permission";
      const { data } = await this.http.request(route, { owner, name, login });
      const answer = this.http.parse(z.object({ permission: z.string(), role_name: z.string().optional() }), data);
      // A custom role has a name of its own, and `permission` then gives the role that it extends.
      return (
        PermissionWord.parse(answer.role_name?.toUpperCase()) ?? PermissionWord.parse(answer.permission.toUpperCase())
      );
    } catch (error) {
      if (isForgeFault(error, "forge_not_found")) return null;
      throw error;
    }
  }

  probe(prs: PrRef[]): Promise<(string | null)[]> {
    return probe(this.graphql, prs);
  }

  mutateReviews(_number: number, mutations: ReviewMutation[]): Promise<BatchResult<ReviewMutation>> {
    return mutateReviews(this.graphql, this.connection.clock, mutations);
  }

  markFilesViewed(pr: PrHeader, paths: string[]): Promise<BatchResult<string>> {
    return markFilesViewed(this.graphql, this.connection.clock, pr.id, paths);
  }

  setDraft(pr: PrHeader, draft: boolean): Promise<void> {
    return this.change(draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview", { pullRequestId: pr.id });
  }

  editPr(pr: PrHeader, { title, body, base }: { title?: string; body?: string; base?: string }): Promise<void> {
    return this.change("updatePullRequest", { pullRequestId: pr.id, title, body, baseRefName: base });
  }

  async createPr({ title, body, head, base, draft = false }: NewPr): Promise<PrHeader> {
    const { id } = await this.inRepository("Repository", "id", z.object({ id: z.string() }));
    const input = inputFields({ repositoryId: id, title, body, headRefName: head, baseRefName: base });
    const field = `createPullRequest(input: { ${input}, draft: ${draft} }) { pullRequest { ${HEADER_FIELDS} } }`;
    return (await this.graphql.mutate("createPullRequest", field, WithHeader)).pullRequest;
  }

  closePr(pr: PrHeader): Promise<void> {
    return this.change("closePullRequest", { pullRequestId: pr.id });
  }

  addComment(pr: PrHeader, body: string): Promise<void> {
    return this.change("addComment", { subjectId: pr.id, body });
  }

  async updateBranch(pr: PrHeader): Promise<void> {
    try {
      await this.change("updatePullRequestBranch", { pullRequestId: pr.id, expectedHeadOid: pr.headRefOid });
    } catch (error) {
      if (isForgeFault(error, "forge_refused")) assertHead(await this.readHeader(pr.number), pr.headRefOid);
      throw error;
    }
  }

  async merge(pr: PrHeader, { headOid, method, mode = "now" }: MergeRequest): Promise<MergeOutcome> {
    const name = { now: "mergePullRequest", auto: "enablePullRequestAutoMerge", queue: "enqueuePullRequest" }[mode];
    const how =
      mode === "queue" ? "" : `mergeMethod: ${(method ?? this.connection.mergeMethod ?? "squash").toUpperCase()}`;
    const input = `${inputFields({ pullRequestId: pr.id, expectedHeadOid: headOid })} ${how}`;
    let failure: unknown = null;
    try {
      await this.graphql.mutate(name, `${name}(input: { ${input} }) { clientMutationId }`, z.object({}));
    } catch (error) {
      if (!isForgeFault(error, "forge_refused", "forge_unavailable")) throw error;
      failure = error;
    }
    // Only the PR's own state tells a merge whose answer was lost from one that failed.
    const after = await this.readHeader(pr.number);
    assertHead(after, headOid);
    if (after.state === "MERGED") return { state: "merged", commitOid: after.mergeCommitOid };
    if (failure) throw failure;
    return { state: "pending" };
  }

  private async change(name: string, input: Record<string, string | undefined>): Promise<void> {
    await this.graphql.mutate(name, `${name}(input: { ${inputFields(input)} }) { clientMutationId }`, z.object({}));
  }

  private async inRepository<T>(name: string, fields: string, schema: z.ZodType<T>): Promise<T> {
    const answer = await this.graphql.query(
      name,
      () => inRepository(this.repo, fields),
      z.object({ repository: schema }),
    );
    return answer.repository;
  }

  private listPrs(filter: string): Promise<PrHeader[]> {
    const schema = z.object({ pullRequests: pageOf(HeaderNode) });
    return this.listAll(async (range) => {
      const fields = `pullRequests(${filter}, ${range}) ${pageFields(HEADER_FIELDS)}`;
      return (await this.inRepository("PullRequests", fields, schema)).pullRequests;
    });
  }

  private listAll<Node extends { id: string }>(readPage: (range: string) => Promise<Page<Node>>): Promise<Node[]> {
    const read = async (): Promise<Node[]> =>
      allNodes(await readPage(`first: ${MAX_PAGE_SIZE}`), MAX_PAGE_SIZE, readPage);
    return readSteadily(this.graphql, this.repo, read);
  }
}

function inputFields(input: Record<string, string | undefined>): string {
  return Object.entries(input)
    .flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${quote(value)}`))
    .join(", ");
}
