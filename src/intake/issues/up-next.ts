// The queue over all repositories. The forges are asked only on demand, and again while somebody is looking.
import { errorMessage } from "../../base/errors";
import { inBackground } from "../../base/log";
import { slugOf } from "../../forge/issues/references";
import type { Issues } from "../../forge/issues/types";
import type { Drain } from "../drain/driver";
import { emptyRecord } from "../drain/facts";
import type { Progress } from "../epics/children";
import { epicsIn } from "../epics/read";
import { MAX_LISTED, type Parts } from "./parts";
import { byAge, type RepoIssues, rankIssues } from "./rank";
import { forEachRepo, knownRepos, type Repo } from "./repos";
import { hidden } from "./settings";
import type { UpNextItem, UpNextSnapshot } from "./wire";

export const MAX_AGE_MS = 15 * 60_000;
/** Where blockers take a request for each issue, this many of a repository's first rows are looked into. */
const BLOCKER_CHECKS = 10;
const NO_PROGRESS: Progress = { record: emptyRecord(), tasks: new Map(), troubles: new Map() };

interface Entry {
  path: string;
  label: string;
  /** After a failure, those of the read before. */
  issues: RepoIssues | null;
  failure: string | null;
}

export async function readBlockers(tracker: Issues, repo: RepoIssues, rank: () => UpNextItem[]): Promise<void> {
  // Each blocked row drops out, and lets one that is not checked yet move up.
  while (repo.listing.issues.some(({ blockedBy }) => !blockedBy)) {
    const rows = rank().sort((a, b) => Number(b.priority) - Number(a.priority));
    const first = new Set(rows.slice(0, BLOCKER_CHECKS).map(({ number, epicParent }) => epicParent?.number ?? number));
    const unknown = repo.listing.issues.filter(({ number, blockedBy }) => first.has(number) && !blockedBy);
    if (unknown.length === 0) return;
    await Promise.all(unknown.map(async (issue) => Object.assign(issue, { blockedBy: await tracker.blockers(issue) })));
  }
}

export class UpNext {
  private read: { startedAt: number; entries: Entry[] } | null = null;
  private shown: Buffer<ArrayBuffer> | null = null;
  private reading: Promise<void> | null = null;
  private isWantedAgain = false;
  private isExpired = false;

  constructor(
    private readonly parts: Parts,
    private readonly drain: Drain,
  ) {}

  get hasRead(): boolean {
    return this.read !== null;
  }

  /** Whether the forges should be asked now that somebody looks. */
  get isOld(): boolean {
    if (this.reading) return false;
    return !this.read || this.isExpired || this.parts.herd.now() >= this.read.startedAt + MAX_AGE_MS;
  }

  expire(): void {
    this.isExpired = true;
  }

  /** Asks every forge, and resolves once a read that began after this call has ended. */
  refresh(): Promise<void> {
    this.isWantedAgain = true;
    this.reading ??= (async () => {
      try {
        while (this.isWantedAgain) {
          this.isWantedAgain = false;
          this.isExpired = false;
          await this.readAll();
        }
      } finally {
        this.reading = null;
      }
    })();
    return this.reading;
  }

  /** After a change on one repository's forge. */
  reread(repoPath: string): void {
    const { read } = this;
    const known = read?.entries.find(({ path }) => path === repoPath);
    if (!known) return;
    const work = async (): Promise<void> => {
      const forge = await this.parts.pulls.forges.of(repoPath);
      Object.assign(known, await this.readRepo({ ...known, forge, error: null }));
      this.changed();
    };
    inBackground("Reading issues", this.parts.herd.serial.run(`up next ${repoPath}`, work));
  }

  /** After a claim or a setting has changed, which needs no forge. */
  changed(): void {
    this.shown = null;
    if (this.read) this.parts.herd.context.events.publish("upnext:changed", { generatedAt: this.read.startedAt });
  }

  /** As JSON, made once for each change. */
  snapshot(): Buffer<ArrayBuffer> | null {
    if (!this.read) return null;
    this.shown ??= Buffer.from(JSON.stringify(this.assemble(this.read.startedAt, this.read.entries)));
    return this.shown;
  }

  private async readAll(): Promise<void> {
    const { herd } = this.parts;
    const startedAt = herd.now();
    let entries: Entry[];
    try {
      const repos = (await knownRepos(this.parts)).filter(({ forge, error }) => forge?.issues || error);
      const shown = repos.filter(({ path }) => !herd.context.settings.get(hidden, path));
      entries = await forEachRepo(shown, (repo) => this.readRepo(repo));
    } catch (error) {
      entries = [{ path: "", label: "The repository root", issues: null, failure: errorMessage(error) }];
    }
    this.read = { startedAt, entries };
    this.changed();
  }

  private async readRepo({ path, label, forge, error }: Omit<Repo, "lastUsedAt">): Promise<Entry> {
    const before = this.read?.entries.find((entry) => entry.path === path)?.issues ?? null;
    if (!forge?.issues) return { path, label, issues: error ? before : null, failure: error };
    try {
      const repoSlug = slugOf(forge.repo);
      const listing = await forge.issues.list({ limit: MAX_LISTED });
      const issues = {
        repoPath: path,
        repoSlug,
        repoLabel: label,
        listing,
        epics: await epicsIn(forge.issues, repoSlug, listing),
      };
      await readBlockers(forge.issues, issues, () => this.rank(issues));
      return { path, label, issues, failure: null };
    } catch (failure) {
      return { path, label, issues: before, failure: errorMessage(failure) };
    }
  }

  private rank(repo: RepoIssues): UpNextItem[] {
    return rankIssues(repo, this.drain.desks.get(repo.repoPath)?.facts() ?? NO_PROGRESS, this.parts.herd.now());
  }

  private assemble(generatedAt: number, all: Entry[]): UpNextSnapshot {
    const entries = all.filter(({ path }) => !this.parts.herd.context.settings.get(hidden, path));
    const ranked = entries.flatMap(({ issues }) => (issues ? { issues, rows: this.rank(issues) } : []));
    const urgent = ranked.flatMap(({ rows }) => rows.filter(({ priority }) => priority).sort(byAge));
    const sections = [
      { kind: "priority" as const, repoPath: null, repoSlug: null, repoLabel: null, items: urgent },
      ...ranked.map(({ issues: { repoPath, repoSlug, repoLabel }, rows }) => {
        return {
          kind: "repo" as const,
          repoPath,
          repoSlug,
          repoLabel,
          items: rows.filter(({ priority }) => !priority),
        };
      }),
    ];
    const failures = entries.flatMap(({ path, label, failure }) =>
      failure ? { repoPath: path, repoLabel: label, message: failure } : [],
    );
    return {
      generatedAt,
      repoCount: entries.length,
      failedRepoCount: failures.length,
      failures,
      fallback: entries.some(({ issues, failure }) => issues && failure),
      sections: sections.filter(({ items }) => items.length > 0).map((it) => ({ ...it, totalCount: it.items.length })),
    };
  }
}
