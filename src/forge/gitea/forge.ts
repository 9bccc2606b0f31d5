import { z } from "zod";
import { assertHead, type Connection, pickOwnPr } from "../connection";
import { forgeFault, isForgeFault } from "../faults";
import { Http } from "../http";
import { GiteaIssues } from "../issues/gitea";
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
import { GiteaApi, headerOf, Pull } from "./api";
import { mutateReviews } from "./mutations";
import { DRAFT_PREFIX, GiteaReader, orIfNotFound, readChecks, readOpenDependencies } from "./reader";

const PERMISSIONS: Record<string, Permission> = { owner: "ADMIN", admin: "ADMIN", write: "WRITE", read: "READ" };
const ChangedFile = z.object({ filename: z.string() }).transform(({ filename }) => ({ id: filename }));

export class GiteaForge implements Forge {
  readonly kind = "gitea";
  readonly repo: RepoRef;
  readonly account: string;
  readonly capabilities: Capabilities = {
    resolveThreads: false,
    minimize: false,
    viewedFiles: false,
    mergeQueue: false,
    stacks: false,
    ghCommands: false,
  };
  readonly issues: GiteaIssues;
  private readonly http: Http;
  private readonly api: GiteaApi;
  private login: string | null = null;

  constructor(private readonly connection: Connection) {
    this.repo = connection.repo;
    this.account = connection.account;
    this.http = new Http(connection);
    this.api = new GiteaApi(this.http, this.repo);
    this.issues = new GiteaIssues(this.api, connection, this, () => this.viewer());
  }

  prUrl(number: number): string {
    return `${this.connection.webUrl}/${this.repo.owner}/${this.repo.name}/pulls/${number}`;
  }

  usage(): Usage {
    const { credential, quotas, restRequestCount } = this.http;
    return {
      credentialSources: credential ? [credential.source] : [],
      graphql: { requestCount: 0, measuredQueryCost: 0, unmeasuredRequestCount: 0, nodeCount: 0, quota: null },
      rest: { requestCount: restRequestCount, quotas: [...quotas.values()] },
    };
  }

  async readPr(number: number): Promise<PullRequest> {
    return new GiteaReader(this.api, await this.viewer(), this.connection).pullRequest(number);
  }

  async readHeader(number: number): Promise<PrHeader> {
    return headerOf(await this.api.get(`/pulls/${number}`, Pull));
  }

  async readMergeability(number: number): ReturnType<Forge["readMergeability"]> {
    const { state, headRefOid, mergeable, mergeStateStatus } = await this.readPr(number);
    return { state, headRefOid, mergeable, mergeStateStatus };
  }

  /** A commit status leads to no job. */
  async readJob(): Promise<Job> {
    return { failedStep: null, log: null };
  }

  readChecks(commitOid: string): Promise<Check[]> {
    return readChecks(this.api, commitOid, this.connection.webUrl);
  }

  async listFiles(number: number): Promise<{ path: string; viewed: boolean }[]> {
    const files = await this.api.list(`/pulls/${number}/files`, z.array(ChangedFile).nullable());
    return files.map(({ id }) => ({ path: id, viewed: false }));
  }

  async findOpenPr(branch: string): Promise<PrHeader | null> {
    return pickOwnPr(this.connection, branch, await this.listOpenPrs());
  }

  async listOpenPrs(): Promise<PrHeader[]> {
    return (await this.api.list("/pulls", z.array(Pull), { state: "open", sort: "oldest" })).map(headerOf);
  }

  async readPermission(login: string): Promise<Permission | null> {
    const schema = z.object({ permission: z.string() });
    const answer = await this.api.get("/collaborators/{login}/permission", schema, { login }).catch(orIfNotFound(null));
    return PERMISSIONS[answer?.permission ?? ""] ?? null;
  }

  async probe(prs: PrRef[]): Promise<(string | null)[]> {
    const viewer = await this.viewer();
    return Promise.all(
      prs.map(({ repo, number }) =>
        new GiteaReader(new GiteaApi(this.http, repo), viewer, this.connection).mark(number).catch((error) => {
          if (isForgeFault(error, "forge_rate_limited")) throw error;
          return null;
        }),
      ),
    );
  }

  async mutateReviews(number: number, mutations: ReviewMutation[]): Promise<BatchResult<ReviewMutation>> {
    return mutateReviews(this.api, number, await this.viewer(), mutations);
  }

  async markFilesViewed(_pr: PrHeader, paths: string[]): Promise<BatchResult<string>> {
    const failed = paths.map((item) => ({ item, message: "Gitea's API cannot mark a file as viewed." }));
    return { done: [], failed, left: [], rateLimit: null };
  }

  /** A draft is a PR whose title has a certain prefix. */
  async setDraft({ number }: PrHeader, draft: boolean): Promise<void> {
    const pr = await this.readHeader(number);
    if (pr.isDraft === draft) return;
    const title = draft ? `WIP: ${pr.title}` : pr.title.replace(DRAFT_PREFIX, "");
    const after = this.http.parse(Pull, await this.api.send("PATCH", `/pulls/${number}`, { title }));
    if (after.draft === draft) return;
    throw forgeFault(
      "forge_unsupported",
      `This Gitea does not tell drafts by "WIP:". Edit the title of #${number} by hand.`,
    );
  }

  async editPr(pr: PrHeader, changes: { title?: string; body?: string; base?: string }): Promise<void> {
    const keepsDraft = pr.isDraft && changes.title && !DRAFT_PREFIX.test(changes.title);
    await this.api.send("PATCH", `/pulls/${pr.number}`, {
      ...changes,
      title: keepsDraft ? `WIP: ${changes.title}` : changes.title,
    });
  }

  async createPr({ title, draft, ...rest }: NewPr): Promise<PrHeader> {
    return headerOf(
      this.http.parse(Pull, await this.api.send("POST", "/pulls", { ...rest, title: draft ? `WIP: ${title}` : title })),
    );
  }

  async closePr(pr: PrHeader): Promise<void> {
    await this.api.send("PATCH", `/pulls/${pr.number}`, { state: "closed" });
  }

  async addComment(pr: PrHeader, body: string): Promise<void> {
    await this.api.send("POST", `/issues/${pr.number}/comments`, { body });
  }

  /** Gitea takes no expected head here. A push between the two requests gets the base merged in as well. */
  async updateBranch(pr: PrHeader): Promise<void> {
    assertHead(await this.readHeader(pr.number), pr.headRefOid);
    await this.api.send("POST", `/pulls/${pr.number}/update`);
  }

  async merge({ number }: PrHeader, { headOid, method, mode = "now" }: MergeRequest): Promise<MergeOutcome> {
    if (mode !== "now") {
      // Its scheduled merge would take whatever the head is by then.
      throw forgeFault("forge_unsupported", "Gitea has no merge queue, and no auto-merge that is pinned to a head.");
    }
    let failure: unknown = null;
    try {
      const request = { Do: method ?? this.connection.mergeMethod ?? "squash", head_commit_id: headOid };
      await this.api.send("POST", `/pulls/${number}/merge`, request);
    } catch (error) {
      if (!isForgeFault(error, "forge_refused", "forge_unavailable")) throw error;
      failure = error;
    }
    const after = await this.readHeader(number);
    assertHead(after, headOid);
    if (after.state === "MERGED") return { state: "merged", commitOid: after.mergeCommitOid };
    // Gitea answers 500 for an open dependency, and has only words to say that it is still testing for conflicts.
    const [dependency] = await readOpenDependencies(this.api, number);
    if (dependency) throw forgeFault("forge_refused", `#${number} depends on #${dependency}, which is still open.`);
    if (failure && !(isForgeFault(failure, "forge_refused") && /try again later/i.test(failure.message))) throw failure;
    throw forgeFault(
      "forge_unavailable",
      `Gitea is still testing #${number} for conflicts, or has found one. Try again.`,
    );
  }

  private async viewer(): Promise<string> {
    this.login ??= this.http.parse(z.object({ login: z.string() }), (await this.http.request("GET /user")).data).login;
    return this.login;
  }
}
