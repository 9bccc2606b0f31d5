// A forge with CI, which also keeps the rules about what may be merged.
import { forgeFault } from "../../src/forge/faults";
import type { Check, NewPr, PrHeader, PullRequest } from "../../src/forge/types";
import type { Commit, Repository } from "./repository";
import { MINUTE, SECOND, type World } from "./world";

export interface ForgeTraits {
  rule: "none" | "up-to-date" | "queue";
  /** `skips-trains` runs only its quick check on the train's branches. */
  ci: "full" | "none" | "skips-trains";
  requiresTest: boolean;
  /** How many good runs fail, how many merges are refused, and how many meet someone else's push. */
  flakes: number;
  refusals: number;
  races: number;
}

interface Pull {
  number: number;
  branch: string;
  head: Commit;
  state: PrHeader["state"];
  queued: boolean;
  unknownUntil: number;
}

const REPO = { host: "forge.test", owner: "owner", name: "repo" };
const NO_TIMES = { createdAt: null, startedAt: null, updatedAt: null, completedAt: null };

export class SimulatedForge {
  readonly pulls: Pull[] = [];
  readonly listeners = new Set<(number: number) => void>();
  /** Set by whoever knows the verdicts. */
  isApproved = (_head: Commit) => true;
  raced = false;
  flaked = 0;
  private readonly checks = new Map<string, Map<string, Check["conclusion"]>>();
  /** The trees that a green run stands for. */
  private readonly vouched = new Set<string>();

  constructor(
    private readonly world: World,
    private readonly repo: Repository,
    readonly traits: ForgeTraits,
  ) {}

  private pull(number: number) {
    return this.pulls[number - 1] as Pull;
  }

  private announce({ number }: Pull) {
    for (const listener of this.listeners) listener(number);
  }

  push(branch: string, commit: Commit) {
    if (this.repo.branches.get(branch) === commit) return;
    this.repo.branches.set(branch, commit);
    for (const pull of this.pulls.filter(({ state }) => state === "OPEN")) {
      if (pull.branch === branch) this.runChecks(Object.assign(pull, { head: commit, queued: false }));
      else if (branch !== "main") continue;
      pull.unknownUntil = this.world.now + this.world.pick([0, 0, 3 * SECOND]);
      if (pull.unknownUntil > this.world.now) this.world.after(3 * SECOND, () => this.announce(pull));
      this.announce(pull);
    }
  }

  private runChecks(pull: Pull) {
    const { world, traits } = this;
    const { head } = pull;
    const isTrain = pull.branch.startsWith("shepherd/train-");
    if (traits.ci === "none" || this.checks.has(head.id)) return;
    const isBase = isTrain && head.stages.length === 0;
    world.say(isBase ? "base run" : isTrain ? "train run" : "own run", `#${pull.number} ${head.tree}`);
    const results = new Map<string, Check["conclusion"]>();
    this.checks.set(head.id, results);
    const report = (name: string, conclusion: Check["conclusion"]) => {
      results.set(name, conclusion);
      this.announce(pull);
    };
    // The quick check of a train may be done before the slow one has appeared.
    if (!isTrain) results.set("test", null);
    world.within(2 * SECOND, () => report("lint", "SUCCESS"));
    if (isTrain && traits.ci === "skips-trains") {
      if (world.chance(0.5)) results.set("test", "SKIPPED");
      return;
    }
    world.after(world.between(MINUTE, 5 * MINUTE), () => {
      const isGood = this.repo.faultsOf(head.changes).length === 0;
      const flakes = isGood && world.chance(0.3) && traits.flakes-- > 0;
      if (flakes) world.say("flake", `#${pull.number} (${++this.flaked})`);
      else if (isGood) for (const tree of [head.tree, ...head.stages]) this.vouched.add(tree);
      report("test", isGood && !flakes ? "SUCCESS" : "FAILURE");
    });
  }

  createPr({ head: branch }: NewPr) {
    this.world.require(!this.findOpenPr(branch), "a branch has one open pull request");
    const head = this.repo.branches.get(branch) as Commit;
    const pull: Pull = { number: this.pulls.length + 1, branch, head, state: "OPEN", queued: false, unknownUntil: 0 };
    this.pulls.push(pull);
    this.runChecks(pull);
    return this.readPr(pull.number);
  }

  findOpenPr(branch: string) {
    const pull = this.pulls.find((it) => it.branch === branch && it.state === "OPEN");
    return pull ? this.readPr(pull.number) : null;
  }

  closePr({ number }: Pick<PrHeader, "number">) {
    this.announce(Object.assign(this.pull(number), { state: "CLOSED" }));
  }

  private pinned(number: number, head: string) {
    const pull = this.pull(number);
    if (pull.state !== "OPEN") throw forgeFault("forge_refused", "It is not open.");
    if (pull.head.id !== head) throw forgeFault("forge_head_moved", "Its head has moved.");
    if (this.repo.conflicts(this.repo.main, pull.head)) throw forgeFault("forge_refused", "It conflicts.");
    return pull;
  }

  updateBranch({ number, headRefOid }: PrHeader) {
    const pull = this.pinned(number, headRefOid);
    this.world.say("update", `#${number}`);
    this.push(pull.branch, this.repo.commit([pull.head, this.repo.main]));
  }

  merge({ number }: PrHeader, { headOid, mode }: { headOid: string; mode?: string }) {
    const { world, repo, traits } = this;
    world.require(this.pull(number).state !== "MERGED", "nothing is merged twice");
    const pull = this.pinned(number, headOid);
    world.require(!pull.branch.startsWith("shepherd/train-"), "the train's own pull request is never merged");
    world.require(this.isApproved(pull.head), "a merge has a clean verdict on its diff");
    world.require(this.checks.get(headOid)?.get("test") === "SUCCESS", "a merged head has green checks");
    if (traits.refusals-- > 0) {
      world.say("refusal", `#${number}`);
      throw forgeFault("forge_refused", "A hook declined the merge.");
    }
    world.require((mode === "queue") === (traits.rule === "queue"), "the merge queue is used where there is one");
    if (mode === "queue") return this.enqueue(pull);
    if (traits.rule === "up-to-date" && !pull.head.history.has(repo.main.id)) {
      throw forgeFault("forge_refused", "It is behind.");
    }
    const isVouched = this.vouched.has(repo.commit([repo.main, pull.head]).tree);
    world.require(isVouched || this.raced, "what lands has passed its checks");
    if (traits.rule === "none" && world.chance(0.5) && traits.races-- > 0) {
      world.say("race");
      this.push("main", repo.commit([repo.main], [`race${number}`]));
    }
    return this.land(pull);
  }

  private land(pull: Pull) {
    const { repo, world } = this;
    const squashed = repo.commit([repo.main], pull.head.changes);
    const clashes = repo.faultsOf(squashed.changes).filter(({ causes }) => causes.length > 1);
    world.require(clashes.length === 0, "two changes that fail together never both land");
    world.say("merge", `#${pull.number}`);
    this.announce(Object.assign(pull, { state: "MERGED", queued: false }));
    this.push("main", squashed);
    return { state: "merged", commitOid: squashed.id };
  }

  private enqueue(pull: Pull) {
    const { world, repo } = this;
    world.require(!pull.queued, "nothing is queued twice");
    world.say("enqueue", `#${pull.number}`);
    this.announce(Object.assign(pull, { queued: true }));
    world.within(5 * MINUTE, () => {
      if (!pull.queued) return;
      const isGood = repo.faultsOf(repo.main.changes.union(pull.head.changes)).length === 0;
      if (isGood && !repo.conflicts(repo.main, pull.head)) this.land(pull);
      else this.announce(Object.assign(pull, { queued: false }));
    });
    return { state: "pending" };
  }

  readPr(number: number): PullRequest {
    const { repo, traits } = this;
    const { branch, head, state, queued, unknownUntil } = this.pull(number);
    const isBehind = traits.rule === "up-to-date" && !head.history.has(repo.main.id);
    const isUnknown = this.world.now < unknownUntil;
    const conflicts = repo.conflicts(repo.main, head);
    const checks = [...(state === "OPEN" ? (this.checks.get(head.id) ?? []) : [])].map(([name, conclusion]) => ({
      ...NO_TIMES,
      id: `${head.id} ${name}`,
      name,
      source: "check_run",
      status: conclusion ? "COMPLETED" : "IN_PROGRESS",
      conclusion,
      detailsUrl: null,
      summary: `${name} on ${head.id}`,
      run: null,
      jobId: null,
      annotations: [],
    }));
    return {
      id: `PR_${number}`,
      number,
      url: `https://forge.test/pull/${number}`,
      title: branch,
      body: "",
      author: { login: "owner", type: "User" },
      state,
      isDraft: false,
      headRefName: branch,
      headRefOid: head.id,
      headRepo: "owner/repo",
      baseRefName: "main",
      baseRefOid: repo.main.id,
      mergeCommitOid: null,
      mergeable: isUnknown ? "UNKNOWN" : conflicts ? "CONFLICTING" : "MERGEABLE",
      mergeStateStatus: isUnknown ? "UNKNOWN" : conflicts ? "DIRTY" : isBehind ? "BEHIND" : "CLEAN",
      repo: REPO,
      reviewDecision: null,
      viewer: { login: "owner", permission: "ADMIN", canUpdate: true, canAdminister: true },
      commitCount: 1,
      headCommittedAt: null,
      lifecycleChangedAt: null,
      requestedReviewers: [],
      reviews: [],
      threads: [],
      comments: [],
      checks,
      rules: {
        isProtected: traits.rule !== "none",
        requiredApprovals: 0,
        requiresUpToDate: traits.rule === "up-to-date",
        requiresMergeQueue: traits.rule === "queue",
        requiredChecks: traits.requiresTest && traits.ci !== "none" ? ["test"] : [],
        requiredDeployments: [],
      },
      autoMerge: null,
      queue: {
        enabled: traits.rule === "queue",
        entry: queued ? { position: 1, state: "QUEUED", estimatedTimeToMerge: null, headCommitOid: null } : null,
        latestRemoval: null,
        checkCommitOid: null,
        checks: [],
      },
      stack: null,
    } as unknown as PullRequest;
  }
}
