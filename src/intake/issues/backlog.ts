// Each repository's open issues and pull requests, counted.
import { globSync } from "node:fs";
import { errorMessage } from "../../base/errors";
import { slugOf } from "../../forge/issues/references";
import type { Overview } from "../../forge/issues/types";
import type { PrHeader } from "../../forge/types";
import type { Parts } from "./parts";
import { forEachRepo, knownRepos, type Repo } from "./repos";
import { hidden } from "./settings";
import type { Backlog, OpenPr, Project } from "./wire";

const CACHE_MS = 2 * 60_000;
const RECENT_MS = 3 * 24 * 3600_000;

type Counts = Omit<Overview, "openIssues"> & { openIssues: number | null };

export function kindOf({ author, headRefName, title }: PrHeader): OpenPr["kind"] {
  if (/^(?:dependabot|renovate)\b/.test(author.login) || /^(?:dependabot|renovate)\//.test(headRefName))
    return "dependabot";
  const isRelease =
    /^(?:release-please|changeset-release)\b/.test(headRefName) || /^chore(?:\(.*\))?: release\b/.test(title);
  return isRelease ? "release" : "regular";
}

/** It asks the forges only when it is asked itself. */
export class Backlogs {
  private readonly cache = new Map<string, { at: number; counts: Promise<Counts> }>();

  constructor(private readonly parts: Parts) {}

  /** After a change on the repository's forge. */
  expire(repoPath: string): void {
    if (this.cache.delete(repoPath)) this.parts.herd.context.events.publish("backlog:update", {});
  }

  async read(): Promise<Backlog> {
    const { herd } = this.parts;
    const since = herd.now() - RECENT_MS;
    const [repos, archived] = await Promise.all([knownRepos(this.parts), herd.records.archived(since)]);
    const recent = [...archived, ...herd.views().map(({ session }) => session)].filter(
      ({ createdAt }) => createdAt >= since,
    );
    const projects = await forEachRepo(repos, (repo) =>
      this.project(repo, recent.filter(({ repoPath }) => repoPath === repo.path).length),
    );
    const shown = projects.filter((project) => !project.hidden);
    const sum = (field: "openIssues" | "openPRs"): number => shown.reduce((total, it) => total + (it[field] ?? 0), 0);
    return {
      pinnedPath: shown.find(({ lastUsedAt }) => lastUsedAt !== null)?.path ?? null,
      totals: { openIssues: sum("openIssues"), openPRs: sum("openPRs") },
      projects: projects.sort((a, b) => (b.openIssues ?? -1) - (a.openIssues ?? -1)),
    };
  }

  private async project(repo: Repo, recentAgentCount: number): Promise<Project> {
    const { path, label, lastUsedAt, forge } = repo;
    let { error } = repo;
    const counts = await this.counts(repo)?.catch((failure: unknown) => {
      error = errorMessage(failure);
      return null;
    });
    const ofKind = (kind: OpenPr["kind"]): number => counts?.openPrs.filter((pr) => kindOf(pr) === kind).length ?? 0;
    return {
      path,
      display: label,
      slug: forge?.issues ? slugOf(forge.repo) : null,
      kind: forge?.kind ?? null,
      lastUsedAt,
      recentAgentCount,
      openIssues: counts?.openIssues ?? null,
      openPRs: counts?.openPrs.length ?? null,
      prKinds: counts
        ? { release: ofKind("release"), dependabot: ofKind("dependabot"), regular: ofKind("regular") }
        : null,
      workflows: globSync(
        [".github", ".gitea", ".forgejo"].map((dir) => `${dir}/workflows/*.{yml,yaml}`),
        { cwd: path },
      ).length,
      ciStatus: counts?.ciStatus ?? null,
      hidden: this.parts.herd.context.settings.get(hidden, path),
      error,
    };
  }

  private counts({ path, forge }: Repo): Promise<Counts> | undefined {
    const now = this.parts.herd.now();
    const known = this.cache.get(path);
    if (known && now < known.at + CACHE_MS) return known.counts;
    if (!forge) return undefined;
    const counts =
      forge.issues?.overview() ??
      forge.listOpenPrs().then((openPrs) => ({ openIssues: null, openPrs, ciStatus: null }));
    this.cache.set(path, { at: now, counts });
    counts.catch(() => this.cache.delete(path));
    return counts;
  }
}
