// A project is what checkouts on different machines have in common: the address of their remote.
import { statSync } from "node:fs";
import { join } from "node:path";
import { tryGit } from "../base/git";
import { canonicalHost } from "../forge/reference";
import { readRemotes, remoteFor } from "../herd/worktree/refs";

/** The same for the SSH and HTTPS addresses of one repository, and free of any credentials in them. */
export function projectKey(remote: string): string | null {
  const address = remote.includes("://") ? remote : remote.replace(/^([^/:]+):\/?/, "ssh://$1/");
  const url = URL.parse(address.startsWith("/") ? `file://${address}` : address);
  if (!url) return null;
  const path = url.pathname.replace(/\/*(\.git)?\/*$/, "");
  return url.hostname ? `${canonicalHost(url.hostname)}${path}`.toLowerCase() : path;
}

export class Projects {
  private readonly known = new Map<string, { changedAt: number | undefined; project: Promise<string | null> }>();

  /** Null for a repository with no remote. It asks git only after the repository's configuration has changed. */
  of(repoPath: string): Promise<string | null> {
    const changedAt = changeTime(join(repoPath, ".git/config"));
    const known = this.known.get(repoPath);
    if (known && changedAt !== undefined && known.changedAt === changedAt) return known.project;
    const project = readProject(repoPath).catch(() => {
      this.known.delete(repoPath);
      return null;
    });
    this.known.set(repoPath, { changedAt, project });
    return project;
  }
}

function changeTime(path: string): number | undefined {
  try {
    return statSync(path).mtimeMs;
  } catch {
    return undefined;
  }
}

async function readProject(repoPath: string): Promise<string | null> {
  const remote = remoteFor(await readRemotes(repoPath));
  return remote
    ? projectKey((await tryGit(repoPath, ["config", "--get", `remote.${remote}.url`])).stdout.trim())
    : null;
}
