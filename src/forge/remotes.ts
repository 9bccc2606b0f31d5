// What a working directory's git configuration says about forges.
import { tryGit } from "../base/git";
import type { Env } from "../base/subprocess";
import { parseRemote } from "./reference";
import type { RepoRef } from "./types";

export interface Remotes {
  /** The likeliest home of pull requests first: upstream, origin, then the rest. */
  repos: RepoRef[];
  /** Whose repositories a branch may have been pushed to, likeliest first. */
  pushOwners(branch: string): string[];
  /** The remote that stands for this repository. */
  remoteOf(repo: Pick<RepoRef, "owner" | "name">): string | undefined;
  /** The remote that a branch is pushed to, and its repository. */
  pushTarget(branch: string): { remote: string; repo: RepoRef | undefined } | null;
}

export async function readRemotes(cwd: string, env: Env): Promise<Remotes> {
  const keys = String.raw`^(remote\..*\.url|remote\.pushdefault|branch\..*\.(push)?remote|url\..*\.insteadof)$`;
  const gitEnv = { HOME: env.HOME, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME };
  const { stdout } = await tryGit(cwd, ["config", "--null", "--get-regexp", keys], { env: gitEnv });
  const rows = stdout.split("\0").map((row) => row.split("\n") as [key: string, value?: string]);
  const valueOf = (key: string): string | undefined => rows.find(([name]) => name === key)?.[1];

  /** A remote as written, then as `url.<base>.insteadOf` rewrites it: either may be the forge's name. */
  const reposOf = (remote: string | undefined): RepoRef[] => {
    if (!remote) return [];
    const url = valueOf(`remote.${remote}.url`) ?? remote;
    const rewritten = rows.flatMap(([key, prefix = ""]) =>
      key.startsWith("url.") && url.startsWith(prefix)
        ? [key.slice("url.".length, -".insteadof".length) + url.slice(prefix.length)]
        : [],
    );
    return [url, ...rewritten].flatMap((address) => parseRemote(address) ?? []);
  };

  const names = rows.flatMap(([key]) => /^remote\.(.*)\.url$/.exec(key)?.[1] ?? []);
  return {
    repos: [...new Set(["upstream", "origin", ...names])].flatMap(reposOf),
    remoteOf: (repo) =>
      ["upstream", "origin", ...names].find((name) => reposOf(name).some((it) => isSameRepo(it, repo))),
    pushTarget(branch) {
      const wanted = [valueOf(`branch.${branch}.pushremote`), valueOf("remote.pushdefault"), "origin", ...names];
      const remote = wanted.find((name) => name !== undefined && names.includes(name));
      return remote ? { remote, repo: reposOf(remote)[0] } : null;
    },
    pushOwners: (branch) =>
      [
        valueOf(`branch.${branch}.pushremote`),
        valueOf("remote.pushdefault"),
        "origin",
        valueOf(`branch.${branch}.remote`),
      ]
        .flatMap(reposOf)
        .map((repo) => repo.owner),
  };
}

export function isSameRepo(a: Pick<RepoRef, "owner" | "name">, b: Pick<RepoRef, "owner" | "name">): boolean {
  return `${a.owner}/${a.name}`.toLowerCase() === `${b.owner}/${b.name}`.toLowerCase();
}
