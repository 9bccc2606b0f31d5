import { git, tryGit } from "../../base/git";
import type { Env } from "../../base/subprocess";

/** Commits of the base tried as the place where the work landed, and changed paths used to find them. */
const CANDIDATES = 50;
const NAMED_PATHS = 200;

/** Whether `base` has all that `commit` changed, by a merge, a rebase or a squash. */
export async function hasLanded(repoPath: string, commit: string, base: string, env: Env): Promise<boolean> {
  const ask = (...args: string[]): Promise<string> => git(repoPath, ["--literal-pathspecs", ...args], { env });
  const fork = await ask("merge-base", commit, base);
  if (fork === commit) return true;
  const paths = (await ask("diff-tree", "-r", "-z", "--name-only", fork, commit)).split("\0").slice(0, -1);
  // Commits that cancel out still hold work.
  if (paths.length === 0) return false;
  const touching = await ask(
    "rev-list",
    "--reverse",
    "--first-parent",
    `${fork}..${base}`,
    "--",
    ...paths.slice(0, NAMED_PATHS),
  );
  // The base may have changed the same lines again since, so its earlier commits count too.
  for (const candidate of [base, ...touching.split("\n").filter(Boolean).slice(0, CANDIDATES)]) {
    const merged = await tryGit(repoPath, ["merge-tree", "--write-tree", candidate, commit], { env });
    if (merged.code === 0 && merged.stdout.trim() === (await ask("rev-parse", `${candidate}^{tree}`))) return true;
  }
  return false;
}
