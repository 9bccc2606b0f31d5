// Pull requests for a repository that has no forge. They follow its own branches, and only its operator takes part.
import { basename, join } from "node:path";
import type { Clock } from "../../base/clock";
import { git, tryGit } from "../../base/git";
import { Serial } from "../../base/serial";
import { assertHead } from "../connection";
import { forgeFault } from "../faults";
import { foldRules } from "../rules";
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
import { type CheckPlan, LocalChecks } from "./checks";
import { commitTree, fastForward, isAncestor, localTip, mergedTree, readBranch, refsMark } from "./refs";
import { PrStore, type StoredPr } from "./store";

const OPERATOR = { login: "operator", type: "User" } as const;

export interface LocalOptions {
  repoPath: string;
  /** The git directory that holds the branches. */
  commonDir: string;
  /** A private folder for this repository's pull requests and check results. */
  dir: string;
  clock: Clock;
  defaultBranch(): Promise<string>;
  /** What the base at this commit wants run; null for nothing. `branch` is the head's, if it is a PR's. */
  plan(baseOid: string, branch: string | null): Promise<CheckPlan | null>;
  /** A PR has changed without being written to. */
  changed(number: number): void;
}

export class LocalForge implements Forge {
  readonly kind = "local";
  readonly repo: RepoRef;
  readonly account: string;
  readonly capabilities: Capabilities = {
    resolveThreads: false,
    minimize: false,
    viewedFiles: false,
    mergeQueue: false,
    stacks: false,
    ghCommands: false,
    sharesRepository: true,
  };
  private readonly repoPath: string;
  private readonly store: PrStore;
  private readonly checks: LocalChecks;
  /** Whatever looks at branches and then writes takes turns. */
  private readonly serial = new Serial();

  constructor(private readonly options: LocalOptions) {
    this.repoPath = options.repoPath;
    this.repo = { host: "local", owner: "local", name: basename(options.repoPath) };
    this.account = `local ${options.repoPath}`;
    this.store = new PrStore(join(options.dir, "pulls"));
    this.checks = new LocalChecks(join(options.dir, "checks"), options.clock, (commit) =>
      this.tellOpen((pr) => pr.headRefOid === commit),
    );
  }

  stop(): Promise<void> {
    return this.checks.stop();
  }

  /** The tip of a branch that holds merges of ours which its remote lacks; else null. */
  async unpushedTip(branch: string): Promise<string | null> {
    if (!this.store.hasMerged(branch)) return null;
    const [tip, remote] = [await localTip(this.repoPath, branch), `refs/remotes/origin/${branch}`];
    const { code } = await tryGit(this.repoPath, ["merge-base", "--is-ancestor", tip, remote]);
    return code === 1 ? tip : null;
  }

  prUrl(): string {
    return "";
  }

  usage(): Usage {
    const graphql = { requestCount: 0, measuredQueryCost: 0, unmeasuredRequestCount: 0, nodeCount: 0, quota: null };
    return { credentialSources: [], graphql, rest: { requestCount: 0, quotas: [] } };
  }

  async readPr(number: number): Promise<PullRequest> {
    const pr = await this.serial.run("", () => this.follow(number));
    const isOpen = pr.state === "OPEN";
    const [times, tree, plan] = isOpen
      ? await Promise.all([
          git(this.repoPath, ["rev-list", "--timestamp", `${pr.baseRefOid}..${pr.headRefOid}`, "--"]),
          mergedTree(this.repoPath, pr.baseRefOid, pr.headRefOid),
          this.options.plan(pr.baseRefOid, pr.headRefName),
        ])
      : ["", null, null];
    const commits = times.split("\n").filter(Boolean);
    if (!plan) this.checks.withdraw(`#${number}`);
    const checks = plan ? [this.checks.check(pr.headRefOid, plan, `#${number}`)] : [];
    const conflicts = isOpen && tree === null;
    const unlessDraft = checks.every(({ conclusion }) => conclusion === "SUCCESS") ? "CLEAN" : "UNSTABLE";
    return {
      ...this.header(pr),
      repo: this.repo,
      mergeable: conflicts ? "CONFLICTING" : "MERGEABLE",
      mergeStateStatus: conflicts ? "DIRTY" : pr.isDraft ? "DRAFT" : unlessDraft,
      reviewDecision: null,
      viewer: { login: OPERATOR.login, permission: "ADMIN", canUpdate: true, canAdminister: true },
      commitCount: commits.length,
      headCommittedAt: commits[0] ? Number.parseInt(commits[0]) * 1000 : null,
      lifecycleChangedAt: pr.lifecycleChangedAt,
      requestedReviewers: [],
      reviews: [],
      threads: [],
      comments: (isOpen ? pr.comments : []).map((comment, index) => ({
        ...comment,
        id: `${number}-${index}`,
        author: OPERATOR,
        authorAssociation: "OWNER",
        url: "",
        isMinimized: false,
        viewerDidAuthor: true,
        viewerCanMinimize: false,
      })),
      checks,
      rules: foldRules([]),
      autoMerge: null,
      queue: { enabled: false, entry: null, latestRemoval: null, checkCommitOid: null, checks: [] },
      stack: null,
    };
  }

  async readHeader(number: number): Promise<PrHeader> {
    return this.header(await this.serial.run("", () => this.follow(number)));
  }

  readMergeability(number: number): ReturnType<Forge["readMergeability"]> {
    return this.readPr(number);
  }

  async readJob({ jobId }: Check): Promise<Job> {
    return { failedStep: null, log: (jobId && this.checks.result(jobId)?.log) ?? null };
  }

  /** The command is that of the base whose tip or PR the commit is, or else that of the default branch. */
  async readChecks(commitOid: string): Promise<Check[]> {
    const found = await tryGit(this.repoPath, ["cat-file", "-e", "--end-of-options", `${commitOid}^{commit}`]);
    if (found.code !== 0) throw forgeFault("forge_not_found", `The repository has no commit ${commitOid}.`);
    const pr = this.store.open().find((it) => it.headRefOid === commitOid || it.baseRefOid === commitOid);
    const base = await localTip(this.repoPath, pr?.baseRefName ?? (await this.options.defaultBranch()));
    const plan = await this.options.plan(base, pr?.headRefOid === commitOid ? pr.headRefName : null);
    return plan ? [this.checks.check(commitOid, plan, commitOid)] : [];
  }

  async listFiles(number: number): Promise<{ path: string; viewed: boolean }[]> {
    const { baseRefOid, headRefOid } = await this.readHeader(number);
    const names = await git(this.repoPath, ["diff", "-z", "--name-only", `${baseRefOid}...${headRefOid}`, "--"]);
    return names.split("\0").flatMap((path) => (path ? [{ path, viewed: false }] : []));
  }

  async findOpenPr(branch: string): Promise<PrHeader | null> {
    const stored = this.store.open().find(({ headRefName }) => headRefName === branch);
    const pr = stored && (await this.readHeader(stored.number));
    return pr?.state === "OPEN" ? pr : null;
  }

  async listOpenPrs(): Promise<PrHeader[]> {
    const prs = await Promise.all(this.store.open().map(({ number }) => this.readHeader(number)));
    return prs.filter(({ state }) => state === "OPEN");
  }

  async readPermission(login: string): Promise<Permission | null> {
    return login === OPERATOR.login ? "ADMIN" : null;
  }

  async probe(prs: PrRef[]): Promise<(string | null)[]> {
    return prs.map(({ number }) => {
      const pr = this.store.find(number);
      if (pr?.state !== "OPEN") return pr?.state ?? null;
      const refs = refsMark(this.options.commonDir, [pr.headRefName, pr.baseRefName]);
      return `${refs} ${this.checks.version} ${Bun.hash(JSON.stringify(pr))}`;
    });
  }

  async mutateReviews(_number: number, mutations: ReviewMutation[]): Promise<BatchResult<ReviewMutation>> {
    return allFailed(mutations, "A local pull request has no review threads.");
  }

  async markFilesViewed(_pr: PrHeader, paths: string[]): Promise<BatchResult<string>> {
    return allFailed(paths, "A local pull request keeps no marks on files.");
  }

  async setDraft({ number }: PrHeader, isDraft: boolean): Promise<void> {
    if (this.store.get(number).isDraft === isDraft) return;
    this.store.change(number, { isDraft, lifecycleChangedAt: this.options.clock.now() });
  }

  async editPr({ number }: PrHeader, changes: { title?: string; body?: string; base?: string }): Promise<void> {
    if (changes.base) await localTip(this.repoPath, changes.base);
    const pr = this.store.get(number);
    const { title = pr.title, body = pr.body, base = pr.baseRefName } = changes;
    this.store.change(number, { title, body, baseRefName: base });
  }

  createPr({ title, body, head, base, draft = false }: NewPr): Promise<PrHeader> {
    return this.serial.run("", async () => {
      const [tip, baseRefOid] = await Promise.all([readBranch(this.repoPath, head), localTip(this.repoPath, base)]);
      if (!tip) throw forgeFault("forge_not_found", `${this.repoPath} has no branch "${head}".`);
      const twin = this.store.open().find(({ headRefName }) => headRefName === head);
      if (twin) throw forgeFault("forge_refused", `#${twin.number} is already open for ${head}.`);
      if (await isAncestor(this.repoPath, tip.commit, baseRefOid)) {
        throw forgeFault("forge_refused", `${head} has no commits that ${base} lacks.`);
      }
      const refs = { headRefName: head, headRefOid: tip.commit, baseRefName: base, baseRefOid };
      const blank = { mergeCommitOid: null, lifecycleChangedAt: null, comments: [], landing: null };
      return this.header(this.store.add({ ...refs, ...blank, title, body, isDraft: draft, state: "OPEN" }));
    });
  }

  async closePr({ number }: PrHeader): Promise<void> {
    await this.serial.run("", () => this.store.get(number).state === "OPEN" && this.end(number, "CLOSED", null));
  }

  async addComment({ number }: PrHeader, body: string): Promise<void> {
    const comments = [...this.store.get(number).comments, { body, createdAt: this.options.clock.now() }];
    this.store.change(number, { comments });
  }

  updateBranch({ number, headRefOid }: PrHeader): Promise<void> {
    return this.serial.run("", async () => {
      const pr = await this.follow(number);
      assertHead(this.header(pr), headRefOid);
      // An agent's worktree may be confined, and then only the agent may run git in it.
      const folder = (await readBranch(this.repoPath, pr.headRefName))?.checkedOutAt;
      if (folder) throw forgeFault("forge_refused", `${pr.headRefName} is checked out in ${folder}. Update it there.`);
      const message = `Merge ${pr.baseRefName} into ${pr.headRefName}`;
      await fastForward(this.repoPath, pr.headRefName, await this.combine(pr, [headRefOid, pr.baseRefOid], message));
    });
  }

  merge({ number }: PrHeader, { headOid, method = "squash", mode = "now" }: MergeRequest): Promise<MergeOutcome> {
    return this.serial.run("", async () => {
      if (mode !== "now") throw forgeFault("forge_unsupported", "A local pull request is merged now, or not at all.");
      const pr = await this.follow(number);
      assertHead(this.header(pr), headOid);
      if (pr.state === "MERGED") return { state: "merged", commitOid: pr.mergeCommitOid };
      if (pr.state === "CLOSED" || pr.isDraft) {
        throw forgeFault("forge_refused", `#${number} is ${pr.state === "CLOSED" ? "closed" : "a draft"}.`);
      }
      const base = pr.baseRefOid;
      if (await isAncestor(this.repoPath, headOid, base)) {
        throw forgeFault("forge_refused", `#${number} has no commits that ${pr.baseRefName} lacks.`);
      }
      if (method === "rebase" && !(await isAncestor(this.repoPath, base, headOid))) {
        throw forgeFault(
          "forge_refused",
          `Rebase ${pr.headRefName} onto ${pr.baseRefName} first, or squash or merge it.`,
        );
      }
      const parents = method === "merge" ? [base, headOid] : [base];
      const landing = method === "rebase" ? headOid : await this.combine(pr, parents, `${pr.title}\n\n${pr.body}`);
      this.store.change(number, { landing });
      await fastForward(this.repoPath, pr.baseRefName, landing);
      const after = await this.follow(number);
      if (after.state !== "MERGED") throw forgeFault("forge_refused", `${pr.baseRefName} changed during the merge.`);
      this.tellOpen(({ baseRefName }) => baseRefName === pr.baseRefName);
      return { state: "merged", commitOid: landing };
    });
  }

  private async combine(pr: StoredPr, parents: string[], message: string): Promise<string> {
    const tree = await mergedTree(this.repoPath, pr.baseRefOid, pr.headRefOid);
    if (!tree) throw forgeFault("forge_refused", `#${pr.number} conflicts with ${pr.baseRefName}.`);
    return commitTree(this.repoPath, tree, parents, message, pr.headRefOid);
  }

  /** Brings an open PR up to date with its branches, which anyone may have moved, merged or deleted. */
  private async follow(number: number): Promise<StoredPr> {
    const pr = this.store.get(number);
    if (pr.state !== "OPEN") return pr;
    const { repoPath } = this;
    const [head, base] = await Promise.all([readBranch(repoPath, pr.headRefName), localTip(repoPath, pr.baseRefName)]);
    if (pr.landing && (await isAncestor(repoPath, pr.landing, base))) return this.end(number, "MERGED", pr.landing);
    const headRefOid = head?.commit ?? pr.headRefOid;
    if (head && headRefOid === pr.headRefOid && base === pr.baseRefOid) return pr;
    if (await isAncestor(repoPath, headRefOid, base)) {
      // A branch that was reset to its base has not been merged.
      const hadCommits = !(await isAncestor(repoPath, pr.headRefOid, pr.baseRefOid));
      if (hadCommits && (await isAncestor(repoPath, pr.headRefOid, base))) return this.end(number, "MERGED", base);
    }
    return head ? this.store.change(number, { headRefOid, baseRefOid: base }) : this.end(number, "CLOSED", null);
  }

  private end(number: number, state: "MERGED" | "CLOSED", mergeCommitOid: string | null): StoredPr {
    this.checks.withdraw(`#${number}`);
    return this.store.change(number, { state, mergeCommitOid, lifecycleChangedAt: this.options.clock.now() });
  }

  private tellOpen(applies: (pr: StoredPr) => boolean): void {
    for (const { number } of this.store.open().filter(applies)) this.options.changed(number);
  }

  private header({ comments: _comments, landing: _landing, lifecycleChangedAt: _at, ...pr }: StoredPr): PrHeader {
    return { ...pr, id: String(pr.number), url: "", author: OPERATOR, headRepo: `local/${this.repo.name}` };
  }
}

function allFailed<Item>(items: Item[], message: string): BatchResult<Item> {
  return { done: [], failed: items.map((item) => ({ item, message })), left: [], rateLimit: null };
}
