// The seam between Shepherd and a forge. `openForge` (open.ts) gives one, and `PrWatcher` (watcher.ts) follows many PRs.
import type { Clock } from "../base/clock";
import type { Env } from "../base/subprocess";
import type { Check, Job, Mergeability, MergeMethod, Permission, PrHeader, PullRequest, RepoRef } from "./facts";
import type { Issues } from "./issues/types";

export type * from "./facts";

/** The `code` of every Fault that a forge throws. No message holds a token. */
export type ForgeFaultCode =
  /** No remote names a known forge, or forges.json is broken. */
  | "forge_unknown"
  | "forge_config"
  /** A repository or PR reference that cannot be parsed. */
  | "forge_bad_reference"
  /** No token, 401, 403, or a resource that the token may not read. */
  | "forge_auth"
  /** `details.retryAt` says when to try again. */
  | "forge_rate_limited"
  /** Try later: 5xx, no answer, a partial answer, or a PR that kept changing while it was read. */
  | "forge_unavailable"
  | "forge_not_found"
  /** A pinned write found another head. */
  | "forge_head_moved"
  /** Any other refusal, in the forge's words. */
  | "forge_refused"
  /** See `Capabilities`. */
  | "forge_unsupported"
  | "forge_bad_response";

/** What a forge cannot do is also false in the `viewerCan…` facts, so that nothing gets planned for it. */
export interface Capabilities {
  resolveThreads: boolean;
  minimize: boolean;
  viewedFiles: boolean;
  mergeQueue: boolean;
  stacks: boolean;
  /** Whether `gh` commands (merge, rerun, stack) work here. Where they do not, merge with `Forge.merge`. */
  ghCommands: boolean;
  /** It reads the branches of the repository on this machine, so nothing is pushed or fetched. */
  sharesRepository?: boolean;
}

export interface Quota {
  /** `graphql`, `core` and so on. */
  resource: string;
  limit: number;
  used: number;
  remaining: number;
  resetAt: number;
}

/** Counted since the forge was opened. A quota is the latest that a response gave, or null if none did. */
export interface Usage {
  /** Where the token came from, such as `GH_TOKEN`; empty before the first request. */
  credentialSources: string[];
  graphql: {
    requestCount: number;
    measuredQueryCost: number;
    unmeasuredRequestCount: number;
    nodeCount: number;
    quota: Quota | null;
  };
  rest: { requestCount: number; quotas: Quota[] };
}

export type ReviewMutation =
  /** `body` is posted as given. */
  | { kind: "reply"; id: string; body: string }
  | { kind: "resolve"; id: string }
  /** A PR comment or a review, with the classifier RESOLVED. */
  | { kind: "minimize"; id: string }
  | { kind: "dismiss"; id: string; message: string };

export interface BatchResult<Item> {
  done: Item[];
  failed: { item: Item; message: string }[];
  /** What a rate limit kept from being done. */
  left: Item[];
  rateLimit: { message: string; retryAt: number } | null;
}

export interface MergeRequest {
  /** Nothing happens unless this is still the head. */
  headOid: string;
  /** By default that of forges.json, else squash. A merge queue uses its own. */
  method?: MergeMethod;
  /** `auto` merges once the branch's rules are met. The default is `now`. */
  mode?: "now" | "auto" | "queue";
}

/** `pending` (queued, or set to merge later) is neither merged nor failed. */
export type MergeOutcome = { state: "merged"; commitOid: string | null } | { state: "pending" };

export interface NewPr {
  title: string;
  body: string;
  /** A branch, or `owner:branch` in a fork. */
  head: string;
  base: string;
  draft?: boolean;
}

export interface PrRef {
  repo: RepoRef;
  number: number;
}

/** One repository on a forge. A read that fails throws; it never answers "none". */
export interface Forge {
  readonly kind: "github" | "gitea" | "local";
  readonly repo: RepoRef;
  readonly capabilities: Capabilities;
  /** Equal for forges that share a server and a token, so that one `probe` can cover the PRs of all of them. */
  readonly account: string;
  /** The local forge has none. */
  readonly issues?: Issues;

  prUrl(number: number): string;
  usage(): Usage;

  /** Everything about one PR, all of one head. For a set or a stack, call it for each at once. */
  readPr(number: number): Promise<PullRequest>;
  readHeader(number: number): Promise<PrHeader>;
  /** A second opinion, which also makes the forge compute it. */
  readMergeability(number: number): Promise<Mergeability & Pick<PrHeader, "state" | "headRefOid">>;
  /** Best effort, and cached on disk once the job has finished. Call it for all failed jobs at once. */
  readJob(check: Check): Promise<Job>;
  /** The checks of any commit, such as the base branch's tip. */
  readChecks(commitOid: string): Promise<Check[]>;
  listFiles(number: number): Promise<{ path: string; viewed: boolean }[]>;
  /** The open PR from this branch of the repository that is pushed to, or null. */
  findOpenPr(branch: string): Promise<PrHeader | null>;
  listOpenPrs(): Promise<PrHeader[]>;
  /** What a user may do in the repository; null for no access. */
  readPermission(login: string): Promise<Permission | null>;
  /** For each PR, a text that changes when the PR does, or null when it could not be read. */
  probe(prs: PrRef[]): Promise<(string | null)[]>;

  /** Runs them in the order given. Safe to repeat: a reply that already ends its thread counts as done. */
  mutateReviews(number: number, mutations: ReviewMutation[]): Promise<BatchResult<ReviewMutation>>;
  markFilesViewed(pr: PrHeader, paths: string[]): Promise<BatchResult<string>>;
  setDraft(pr: PrHeader, draft: boolean): Promise<void>;
  editPr(pr: PrHeader, changes: { title?: string; body?: string; base?: string }): Promise<void>;
  createPr(pr: NewPr): Promise<PrHeader>;
  closePr(pr: PrHeader): Promise<void>;
  addComment(pr: PrHeader, body: string): Promise<void>;
  /** Merges the base into the head branch, if `pr.headRefOid` is still the head. */
  updateBranch(pr: PrHeader): Promise<void>;
  merge(pr: PrHeader, request: MergeRequest): Promise<MergeOutcome>;
}

/** For `openForge(options): Promise<Forge>`, which sends no request. */
export interface OpenOptions {
  /** Whose remotes name the repository: `upstream` if there is one, else `origin`. */
  cwd: string;
  env: Env;
  /** Overrides the remotes. Without a host it is on GH_HOST, else on the remotes' forge, else on github.com. */
  repo?: RepoName;
  /** A private folder for finished jobs' logs. Without it nothing is cached. */
  cacheDir?: string;
  /** Gets a line for each request, with no token or signed link in it. */
  trace?: (line: string) => void;
  clock?: Clock;
}

/** As `parsePrReference(text): { repo?: RepoName; number: number }` (reference.ts) gives it. */
export type RepoName = Omit<RepoRef, "host"> & { host?: string };

/** The latest that is known of a watched PR. */
export interface Watched {
  /** Null until the first read succeeds. The same object for as long as nothing changes. */
  pr: PullRequest | null;
  /** Set while `pr` may be out of date, and then nothing may be decided from it. */
  stale: { error: Error; retryAt: number } | null;
}

/** `new PrWatcher({ clock, intervalMs? })`, in watcher.ts. */
export interface Watcher {
  /** Calls `listener` after the first read, on every change, and on going stale or fresh. Returns what stops that. */
  watch(forge: Forge, number: number, listener: (watched: Watched) => void): () => void;
  /**
   * For callers that keep their own time, as polls do: probes now, reads in full only what changed since the last
   * call, and gives the PRs in the order asked for. It throws where `watch` would report stale data.
   */
  read(forge: Forge, numbers: number[]): Promise<PullRequest[]>;
  /** Says that a PR has changed, after a webhook or a write of our own. A watched one is read at once. */
  invalidate(forge: Forge, number: number): void;
  close(): void;
}
