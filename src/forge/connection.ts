import { forgeFault } from "./faults";
import type { HttpOptions } from "./http";
import type { MergeMethod, PrHeader, RepoRef } from "./types";

/** Where a forge is and how to log in to it. */
export interface Server extends Pick<HttpOptions, "apiUrl" | "graphqlUrl" | "credential"> {
  kind: "github" | "gitea";
  webUrl: string;
  mergeMethod?: MergeMethod;
}

/** What each kind of forge is made from. */
export interface Connection extends Server, HttpOptions {
  repo: RepoRef;
  account: string;
  cacheDir?: string;
  pushOwners(branch: string): Promise<string[]>;
}

/** A stranger's fork may have a branch of the same name, so the owner must match as well. */
export async function pickOwnPr(connection: Connection, branch: string, prs: PrHeader[]): Promise<PrHeader | null> {
  const owners = [...(await connection.pushOwners(branch)), connection.repo.owner];
  const from = (owner: string): PrHeader[] =>
    prs.filter((pr) => pr.headRefName === branch && pr.headRepo?.toLowerCase().startsWith(`${owner.toLowerCase()}/`));
  return owners.flatMap(from)[0] ?? null;
}

export function assertHead(pr: PrHeader, expectedOid: string): void {
  if (pr.headRefOid === expectedOid) return;
  throw forgeFault("forge_head_moved", `The head of #${pr.number} is ${pr.headRefOid}, not ${expectedOid}.`);
}
