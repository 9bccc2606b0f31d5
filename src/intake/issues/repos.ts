// The repositories that the backlog and Up Next cover.
import { basename } from "node:path";
import { errorMessage } from "../../base/errors";
import { slugOf } from "../../forge/issues/references";
import type { Forge } from "../../forge/types";
import { repoRoot } from "../../herd/settings";
import { listRepos } from "../../herd/worktree/repos";
import type { Parts } from "./parts";
import { hidden } from "./settings";

/** GitHub allows a user 100 requests at once, and a repository may need several. */
const REPOS_AT_ONCE = 25;

export interface Repo {
  path: string;
  label: string;
  lastUsedAt: number | null;
  forge: Forge | null;
  /** Why there is no `forge`. */
  error: string | null;
}

/** Most recently used first. Of several clones of one remote, only the first that is not hidden. */
export async function knownRepos({ herd, pulls }: Parts): Promise<Repo[]> {
  const { settings } = herd.context;
  const [found, used] = await Promise.all([listRepos(settings.get(repoRoot)), herd.records.lastUseByRepo()]);
  const paths = found.map(({ path }) => path).sort((a, b) => (used.get(b) ?? 0) - (used.get(a) ?? 0));
  const repos = await forEachRepo(paths, async (path): Promise<Repo> => {
    const opened = await pulls.forges.of(path).then(
      (forge) => ({ forge, error: null }),
      (error: unknown) => ({ forge: null, error: errorMessage(error) }),
    );
    return { path, label: basename(path), lastUsedAt: used.get(path) ?? null, ...opened };
  });
  const remoteOf = ({ forge, path }: Repo): string =>
    forge?.issues ? `${forge.repo.host}/${slugOf(forge.repo)}`.toLowerCase() : path;
  const clones = [...Map.groupBy(repos, remoteOf).values()];
  const kept = new Set(clones.map((group) => group.find(({ path }) => !settings.get(hidden, path)) ?? group[0]));
  return repos.filter((repo) => kept.has(repo));
}

/** The results, in order. */
export async function forEachRepo<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const waiting = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: REPOS_AT_ONCE }, worker));
  return results;
}
