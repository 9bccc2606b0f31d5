// What the stand-in knows. It is all plain data, which a test may change between requests. Times are milliseconds.

export interface Actor {
  login: string;
  type?: string;
}

export interface CommentSpec {
  id: string;
  /** Null is a deleted account. The viewer wrote it when the login is `viewer`. */
  author?: Actor | null;
  association?: string;
  body?: string;
  minimized?: boolean;
  canMinimize?: boolean;
  createdAt?: number;
  /** In the viewer's review that is not submitted yet. */
  pending?: boolean;
}

export interface ReviewSpec extends CommentSpec {
  state: string;
  /** The head by default. */
  commitOid?: string;
}

export interface ThreadSpec {
  id: string;
  resolved?: boolean;
  outdated?: boolean;
  minimized?: boolean;
  path?: string | null;
  line?: number | null;
  startLine?: number | null;
  side?: "LEFT" | "RIGHT";
  reviewId?: string;
  canReply?: boolean;
  canResolve?: boolean;
  comments: CommentSpec[];
}

export interface AnnotationSpec {
  databaseId: string | number;
  level?: string;
  path?: string;
  startLine?: number;
  endLine?: number;
  title?: string;
  message: string;
  rawDetails?: string;
}

export interface CheckSpec {
  id?: string;
  name: string;
  /** `actions_job` by default. A `run_without_jobs` is only a check suite. */
  kind?: "actions_job" | "app_check" | "commit_status" | "run_without_jobs";
  /** By default COMPLETED, with SUCCESS. */
  status?: string;
  conclusion?: string | null;
  /** A commit status's own word, such as ERROR or EXPECTED. */
  state?: string;
  event?: string;
  runId?: string;
  runAttempt?: number;
  workflow?: { id: number; name: string };
  url?: string | null;
  summary?: string;
  failedStep?: string;
  /** Without one, the log is not found. */
  log?: string;
  annotations?: AnnotationSpec[];
  createdAt?: number;
  startedAt?: number | null;
  updatedAt?: number;
}

export interface Mergeability {
  mergeable: string;
  mergeStateStatus: string;
}

export interface Pr extends Mergeability {
  repo: string;
  number: number;
  title: string;
  body: string;
  author: Actor | null;
  state: string;
  draft: boolean;
  headRef: string;
  headSha: string;
  /** Null is a deleted fork. */
  headRepo: string | null;
  baseRef: string;
  baseSha: string;
  commitCount: number;
  committedAt: number;
  mergeCommit: string | null;
  /** What REST says, where it differs from GraphQL. */
  onRecheck?: Mergeability;
  reviewDecision: string | null;
  canUpdate: boolean;
  requestedReviewers: Actor[];
  checks: CheckSpec[];
  threads: ThreadSpec[];
  comments: CommentSpec[];
  reviews: ReviewSpec[];
  files: { path: string; viewed?: boolean }[];
  autoMerge: { mergeMethod: string; enabledAt?: number } | null;
  queueEntry: { position: number; state: string; commit?: string; checks?: CheckSpec[] } | null;
  /** `parents` is the base and the head by default; a null `commit` is gone. */
  queueRemoval: { reason: string; commit: string | null; parents?: string[]; checks?: CheckSpec[]; at?: number } | null;
  /** `type` is such as ReopenedEvent. */
  events: { type: string; at: number }[];
}

export interface Repo {
  name: string;
  /** The viewer's. */
  permission: string;
  collaborators: Record<string, string>;
  /** Classic protection of every base branch, in the fields of GitHub's BranchProtectionRule. */
  protection: Record<string, unknown> | null;
  /** Ruleset rules, such as `{ type: "REQUIRED_STATUS_CHECKS", parameters: { requiredStatusChecks: [{ context }] } }`. */
  rules: { type: string; parameters?: Record<string, unknown>; enforcement?: string }[];
  mergeQueue: boolean;
  /** Each with its PRs' numbers, bottom first. */
  stacks: { number: number; prs: number[] }[];
  /** The tips that new PRs start from. */
  branches: Record<string, string>;
  /** The checks of commits that are no PR's head. */
  commitChecks: Record<string, CheckSpec[]>;
  prs: Pr[];
  /** Set by `hostOnGitHub` (git.ts): real commits then stand behind branches, updates and merges. */
  git?: {
    sync(): void;
    createRef(name: string, oid: string): void;
    update(pr: Pr): void;
    merge(pr: Pr, method: string): string;
  };
}

export const VIEWER = "viewer";

export function fakeSha(seed: string) {
  return new Bun.CryptoHasher("sha1").update(seed).digest("hex");
}

export class State {
  readonly repos = new Map<string, Repo>();
  /** The time of whatever was given none. */
  readonly startedAt: number;
  private readonly serials = new WeakMap<object, number>();
  private readonly versions = new WeakMap<object, { content: string; at: number }>();
  private lastSerial = 0;

  constructor(readonly now: () => number) {
    this.startedAt = now();
  }

  repo(name = "owner/repo", changes: Partial<Repo> = {}): Repo {
    const repo = this.repos.get(name) ?? {
      name,
      permission: "ADMIN",
      collaborators: {},
      protection: null,
      rules: [],
      mergeQueue: false,
      stacks: [],
      branches: {},
      commitChecks: {},
      prs: [],
    };
    this.repos.set(name, repo);
    return Object.assign(repo, changes);
  }

  /** Replaces any PR of the same number. The first is owner/repo#42. */
  addPr(spec: Partial<Pr> = {}): Pr {
    const repo = this.repo(spec.repo);
    const number = spec.number ?? Math.max(41, ...repo.prs.map((pr) => pr.number)) + 1;
    const pr: Pr = {
      repo: repo.name,
      number,
      title: `Change ${number}`,
      body: "",
      author: { login: "author" },
      state: "OPEN",
      draft: false,
      headRef: number === 42 ? "feature" : `feature-${number}`,
      headSha: number === 42 ? "abc123".padEnd(40, "0") : fakeSha(`head ${repo.name} ${number}`),
      headRepo: repo.name,
      baseRef: "main",
      baseSha: fakeSha("base"),
      commitCount: 1,
      committedAt: this.startedAt - 3600_000,
      mergeCommit: null,
      mergeable: "MERGEABLE",
      mergeStateStatus: "CLEAN",
      reviewDecision: null,
      canUpdate: true,
      requestedReviewers: [],
      checks: [],
      threads: [],
      comments: [],
      reviews: [],
      files: [],
      autoMerge: null,
      queueEntry: null,
      queueRemoval: null,
      events: [],
      ...structuredClone(spec),
    };
    repo.prs = [...repo.prs.filter((other) => other.number !== number), pr];
    return pr;
  }

  get prs() {
    return [...this.repos.values()].flatMap((repo) => repo.prs);
  }

  get checks() {
    const ofPrs = this.prs.flatMap((pr) => [pr.checks, pr.queueEntry?.checks, pr.queueRemoval?.checks]);
    const others = [...this.repos.values()].flatMap((repo) => Object.values(repo.commitChecks));
    return [...ofPrs, ...others].flatMap((checks) => checks ?? []);
  }

  /** A lasting number for an object; beyond 32 bits, as GitHub's are. */
  serial(object: object) {
    if (!this.serials.has(object)) this.serials.set(object, 80_000_000_000 + ++this.lastSerial);
    return this.serials.get(object) as number;
  }

  /** A time that moves on whenever `content` differs from what it was. */
  updatedAt(object: object, content: unknown) {
    const [text, known] = [JSON.stringify(content), this.versions.get(object)];
    if (known && known.content === text) return known.at;
    const at = known ? Math.max(this.now(), known.at + 1000) : this.startedAt;
    this.versions.set(object, { content: text, at });
    return at;
  }
}
