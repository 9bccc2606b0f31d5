import { baseName } from "../data/format";
import type { Listing } from "../data/herd-store";

export interface RepoGroup {
  path: string;
  name: string;
  sessions: Listing[];
  /** How many rows stand above it. */
  offset: number;
}

/** The merge train's holds end by themselves, and a disconnected machine's are only as last seen. */
export const needsYou = ({ hold, connection }: Pick<Listing, "hold" | "connection">): boolean =>
  connection?.state !== "disconnected" && hold !== null && hold.code !== "merging" && hold.code !== "merge-rebasing";

/** Repositories by their folder's name, or by their path where two share a name. */
export function repoNames(paths: string[]): Map<string, string> {
  const byName = Map.groupBy(new Set(paths), baseName);
  return new Map(paths.map((path) => [path, byName.get(baseName(path))?.length === 1 ? baseName(path) : path]));
}

/** Those who need the operator, then the rest by repository. Order never depends on activity, so rows keep still. */
export function arrange(listings: Listing[]): { waiting: Listing[]; repos: RepoGroup[] } {
  // A newcomer goes last, so that it never pushes another prompt under the pointer.
  const waiting = listings.filter(needsYou).sort((a, b) => a.place - b.place);
  const byRepo = Map.groupBy(
    listings.filter((listing) => !needsYou(listing)),
    (listing) => listing.repoPath,
  );
  const names = repoNames([...byRepo.keys()]);
  const repos = [...byRepo]
    .map(([path, sessions]) => ({ path, name: names.get(path) ?? path, sessions, offset: 0 }))
    .sort((a, b) => a.name.localeCompare(b.name));
  let offset = waiting.length;
  for (const repo of repos) {
    repo.offset = offset;
    offset += repo.sessions.length;
  }
  return { waiting, repos };
}
