// Adding a worktree to a repository and taking it away again, without touching any other.
import { existsSync, realpathSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { diskFull, errorCode, errorMessage, Fault, toFault } from "../../base/errors";
import { readTextFile, writePrivateFile } from "../../base/files";
import { git, tryGit } from "../../base/git";
import { Serial } from "../../base/serial";
import { namesIn, removeTree, statOf } from "./disk";
import { commonDirOf, gitDirOf, readPointer, requireGitDir, type Workspace, workspaceGit } from "./workspace";

/** Long enough for large submodules or LFS files on a slow line; a hung hook still ends. */
export const CHECKOUT_TIMEOUT_MS = 30 * 60_000;
/** In a worktree's git directory: which session made it. A path alone can pass to another session. */
export const OWNER_FILE = "shepherd-owner";

/** Git fails on a worktree that another git has half registered, and on a locked config file. Keyed by repository. */
export const repoChanges = new Serial();

/** Making, saving, removing and restoring one session's worktree never overlap. Keyed by store. */
const lifecycle = new Serial();

export function exclusively<T>(workspace: Workspace, work: () => Promise<T>): Promise<T> {
  return lifecycle.run(workspace.storeDir, work).catch((cause) => {
    // Git gives no reason when a write to a file that it has opened fails.
    if (errorCode(cause) === "git_failed" && /unable to write file|couldn't write/.test(errorMessage(cause)))
      throw diskFull(cause);
    if (!["EACCES", "EROFS", "EPERM"].includes(errorCode(cause) ?? "")) throw toFault(cause);
    const cure = "Let the server's user read and write there, then try again.";
    throw new Fault(409, "permission_denied", `${errorMessage(cause)}. ${cure}`, { cause });
  });
}

export function ownerId({ storeDir }: Workspace): string {
  const file = join(storeDir, "owner");
  if (!existsSync(file)) writePrivateFile(file, crypto.randomUUID());
  return readTextFile(file) ?? "";
}

/** The repository's record of a worktree at this path, which outlives the folder. */
export function findRegistration({ repoPath, path }: Pick<Workspace, "repoPath" | "path">): string | undefined {
  const parent = existsSync(dirname(path)) ? realpathSync(dirname(path)) : dirname(path);
  const all = join(commonDirOf(repoPath), "worktrees");
  return namesIn(all)
    .map((name) => join(all, name))
    .find((dir) => readPointer(join(dir, "gitdir")) === join(parent, basename(path), ".git"));
}

export function ownership(workspace: Workspace): "ours" | "foreign" | "unmarked" {
  const gitDir = findRegistration(workspace);
  const owner = gitDir && readTextFile(join(gitDir, OWNER_FILE));
  if (!owner) return "unmarked";
  return owner === readTextFile(join(workspace.storeDir, "owner")) ? "ours" : "foreign";
}

/** A crash can leave a worktree that is not yet marked as anyone's; it then holds no more than its `.git` file. */
export function isEmptyShell(workspace: Workspace): Promise<boolean> {
  const { repoPath, path } = workspace;
  const holdsNothing = (): boolean =>
    statOf(path)?.isDirectory() === true &&
    namesIn(path).every((name) => name === ".git" && statOf(join(path, name))?.isFile());
  return repoChanges.run(repoPath, () => ownership(workspace) === "unmarked" && holdsNothing());
}

/** Registers an empty worktree. `target` is what follows the path in `git worktree add`. */
export async function register(workspace: Workspace, target: string[]): Promise<void> {
  const owner = ownerId(workspace);
  await mkdir(dirname(workspace.path), { recursive: true });
  await repoChanges.run(workspace.repoPath, async () => {
    await git(workspace.repoPath, ["worktree", "add", "--quiet", "--no-checkout", workspace.path, ...target]);
    writePrivateFile(join(requireGitDir(workspace), OWNER_FILE), owner);
  });
}

/** Writes the files of HEAD, and notes when: a file that has not changed since then needs no saving. */
export async function checkOut(workspace: Workspace, config: string[] = []): Promise<string> {
  const args = ["-c", "checkout.workers=0", ...config, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"];
  await workspaceGit(workspace, args, { timeoutMs: CHECKOUT_TIMEOUT_MS });
  const commit = await workspaceGit(workspace, ["rev-parse", "HEAD"]);
  writePrivateFile(join(workspace.storeDir, "checkout"), commit);
  return commit;
}

export function lastCheckout({ storeDir }: Workspace): { commit: string; at: number } | null {
  const file = join(storeDir, "checkout");
  const [commit, stat] = [readTextFile(file), statOf(file)];
  return commit && stat ? { commit, at: stat.mtimeMs } : null;
}

export async function updateSubmodules(workspace: Workspace): Promise<void> {
  if (!existsSync(join(workspace.path, ".gitmodules"))) return;
  try {
    await repoChanges.run(workspace.repoPath, () => workspaceGit(workspace, ["submodule", "--quiet", "init"]));
    const args = ["submodule", "--quiet", "update", "--init", "--recursive", "--jobs=4"];
    await workspaceGit(workspace, args, { timeoutMs: CHECKOUT_TIMEOUT_MS });
  } catch (cause) {
    if (cause instanceof Fault && cause.code === "disk_full") throw cause;
    const cure = "Make `git submodule update --init --recursive` work in a fresh clone, then try again.";
    throw new Fault(502, "submodule_failed", `A submodule could not be checked out. ${cure}\n${errorMessage(cause)}`, {
      cause,
    });
  }
}

/** Without the program, git either fails obscurely or checks out pointer files in silence. */
export async function requireLfs(repoPath: string, commit: string): Promise<void> {
  if (Bun.which("git-lfs", { PATH: process.env.PATH })) return;
  const search = ["grep", "-qE", "^[^#]*[[:space:]]filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
  if ((await tryGit(repoPath, search)).code !== 0 || (await tryGit(repoPath, ["lfs", "version"])).code === 0) return;
  const cure = `Install it, or add its folder to the server's PATH (searched: ${process.env.PATH}).`;
  throw new Fault(422, "lfs_missing", `This repository uses Git LFS, and \`git-lfs\` was not found. ${cure}`);
}

/** Where a folder goes to be deleted, so that what stands at its own path is always whole. */
export function trashFor({ storeDir }: Workspace, parent: string): string {
  return join(parent, `.shepherd-removing-${Bun.hash(storeDir).toString(36)}`);
}

export async function moveToTrash(workspace: Workspace): Promise<void> {
  if (!statOf(workspace.path)) return;
  const trash = trashFor(workspace, dirname(workspace.path));
  await removeTree(trash);
  await rename(workspace.path, trash);
}

/** `git worktree prune` would also drop the user's worktrees on a disk that is not mounted. */
export async function unregister(workspace: Workspace): Promise<void> {
  const trash = trashFor(workspace, commonDirOf(workspace.repoPath));
  await removeTree(trash);
  await repoChanges.run(workspace.repoPath, async () => {
    const gitDir = findRegistration(workspace);
    const owner = ownership(workspace);
    const abandoned = owner === "ours" ? !gitDirOf(workspace.path) : owner === "unmarked" && !statOf(workspace.path);
    if (gitDir && abandoned) await rename(gitDir, trash);
  });
  await Promise.all([removeTree(trash), removeTree(trashFor(workspace, dirname(workspace.path)))]);
}
