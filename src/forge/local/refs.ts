// The git side of the local forge.
import { statSync } from "node:fs";
import { join } from "node:path";
import { git, gitFailure, tryGit } from "../../base/git";
import { forgeFault } from "../faults";

export async function readBranch(
  repoPath: string,
  branch: string,
): Promise<{ commit: string; checkedOutAt: string } | null> {
  const ref = `refs/heads/${branch}`;
  const listed = await git(repoPath, ["for-each-ref", "--format=%(refname)%00%(objectname)%00%(worktreepath)%00", ref]);
  const [name, commit = "", checkedOutAt = ""] = listed.split("\0");
  return name === ref ? { commit, checkedOutAt } : null;
}

export async function isAncestor(repoPath: string, ancestor: string, commit: string): Promise<boolean> {
  return (await tryGit(repoPath, ["merge-base", "--is-ancestor", ancestor, commit])).code === 0;
}

/** What a merge builds on. Sessions start from the remote's copy of a branch, so that counts while it is ahead. */
export async function localTip(repoPath: string, branch: string): Promise<string> {
  const refs = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
  const lines = (await git(repoPath, ["for-each-ref", "--format=%(refname) %(objectname)", ...refs])).split("\n");
  const [own, fetched] = refs.map((ref) => lines.find((line) => line.startsWith(`${ref} `))?.slice(ref.length + 1));
  const tip =
    own && fetched && own !== fetched && (await isAncestor(repoPath, own, fetched)) ? fetched : (own ?? fetched);
  if (!tip) throw forgeFault("forge_not_found", `${repoPath} has no branch "${branch}".`);
  return tip;
}

/** Changes when one of the branches may have moved. It starts no process. */
export function refsMark(commonDir: string, branches: string[]): string {
  const loose = branches.flatMap((branch) => [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`]);
  const marks = ["packed-refs", "reftable/tables.list", ...loose].map((name) => {
    const stat = statSync(join(commonDir, name), { throwIfNoEntry: false, bigint: true });
    return stat && `${stat.ino}:${stat.mtimeNs}`;
  });
  return marks.join();
}

/** Null for a conflict. It touches no checkout. */
export async function mergedTree(repoPath: string, ours: string, theirs: string): Promise<string | null> {
  const args = ["merge-tree", "--write-tree", "--no-messages", ours, theirs];
  const result = await tryGit(repoPath, args);
  if (result.code > 1) throw gitFailure(args, result);
  return result.code === 0 ? result.stdout.trim() : null;
}

/** In the name of whoever wrote `like`, since the server's account may have no identity. */
export async function commitTree(
  repoPath: string,
  tree: string,
  parents: string[],
  message: string,
  like: string,
): Promise<string> {
  const [name, email] = (
    await git(repoPath, ["log", "-1", "--no-show-signature", "--format=%an%n%ae", like, "--"])
  ).split("\n");
  const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  const stdin = `${message.replaceAll("\0", "").trim()}\n`;
  return git(repoPath, ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], { env, stdin });
}

/**
 * Moves a branch forward to `commit`, with its checkout if it has one. Git refuses if the branch has moved, or if a
 * file that a person has edited, added or ignored there is in the way.
 */
export async function fastForward(repoPath: string, branch: string, commit: string): Promise<void> {
  const folder = (await readBranch(repoPath, branch))?.checkedOutAt;
  // The commit may have changed the hooks, and nobody has asked to run those.
  const safely = ["core.hooksPath=/dev/null", "submodule.recurse=false", `branch.${branch}.mergeOptions=`].flatMap(
    (it) => ["-c", it],
  );
  const args = folder
    ? ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", commit]
    : [
        "fetch",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-auto-gc",
        "--no-recurse-submodules",
        ".",
        `${commit}:refs/heads/${branch}`,
      ];
  const { code, stderr } = await tryGit(folder || repoPath, [...safely, ...args]);
  if (code === 0) return;
  const why = stderr
    .replace(/^(error|fatal): |^(hint:|Aborting|Please).*/gm, "")
    .replace(/\s+/g, " ")
    .trim();
  const where = folder ? `is checked out in ${folder}, and was left as it is` : "could not be moved";
  throw forgeFault("forge_refused", `${branch} ${where}: ${why}`);
}
