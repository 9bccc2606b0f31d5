// A job's checkout is a repository of its own that borrows the objects of the user's. It leaves no trace in theirs,
// and has none of its hooks, settings or remotes.
import { existsSync } from "node:fs";
import { copyFile, cp } from "node:fs/promises";
import { join } from "node:path";
import { Fault } from "../../base/errors";
import { makePrivateDir, writePrivateFile } from "../../base/files";
import { git, gitFailure, tryGit } from "../../base/git";
import type { Mount } from "../../sandbox/bwrap";
import { CHECKOUT_TIMEOUT_MS } from "../../herd/worktree/checkout";
import { alternatesOf } from "../../herd/worktree/enclosure";
import { commonDirOf, UNOBTRUSIVE } from "../../herd/worktree/workspace";

/** Far above a change to documents; the patch is kept in the database. */
const MAX_PATCH_BYTES = 8 << 20;
const OPTIONS = { env: { GIT_LFS_SKIP_SMUDGE: "1" }, timeoutMs: CHECKOUT_TIMEOUT_MS };

export async function makeCheckout(path: string, repoPath: string, commit: string): Promise<void> {
  const [format = "", id = ""] = (
    await git(repoPath, ["rev-parse", "--show-object-format", "--verify", "--end-of-options", `${commit}^{commit}`])
  ).split("\n");
  await git(makePrivateDir(path), ["init", "--quiet", "--template=", `--object-format=${format}`]);
  const [theirs, ours] = [commonDirOf(repoPath), join(path, ".git")];
  writePrivateFile(join(ours, "objects/info/alternates"), `${join(theirs, "objects")}\n`);
  if (existsSync(join(theirs, "shallow"))) await copyFile(join(theirs, "shallow"), join(ours, "shallow"));
  await git(path, [...UNOBTRUSIVE, "-c", "checkout.workers=0", "checkout", "--quiet", "--detach", id], OPTIONS);
}

/** What a sandbox needs besides the checkout: the stores that the borrowed one borrows from. */
export function borrowedMounts(repoPath: string): Mount[] {
  return alternatesOf(commonDirOf(repoPath));
}

/** Copies the git directory to where the agent cannot write, for `readPatch`. */
export function keepGitDir(path: string, gitDir: string): Promise<void> {
  return cp(join(path, ".git"), gitDir, { recursive: true, preserveTimestamps: true });
}

/** Plumbing only: unlike `git add`, it runs no git in a repository that the agent has made within. */
export async function readPatch(path: string, gitDir: string): Promise<string> {
  const options = { ...OPTIONS, env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } };
  const changed = await git(path, [...UNOBTRUSIVE, "ls-files", "-z", "-m", "-o", "--exclude-standard"], options);
  await git(path, [...UNOBTRUSIVE, "update-index", "--add", "--remove", "-z", "--stdin"], {
    ...options,
    stdin: changed,
  });
  const args = ["diff-index", "--cached", "--binary", "HEAD"];
  const result = await tryGit(path, args, { ...options, maxBytes: MAX_PATCH_BYTES + 1 });
  if (result.bytes.length > MAX_PATCH_BYTES) throw new Fault(413, "too_large", "The changes exceed 8 MB. Undo some.");
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout;
}
