import { existsSync, realpathSync } from "node:fs";
import { copyFile, utimes } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Fault } from "../../base/errors";
import { readTextFile } from "../../base/files";
import { GIT_ENV, type GitOptions, gitFailure, tryGit } from "../../base/git";
import { type RunResult, run } from "../../base/subprocess";
import type { Mount } from "../../sandbox/bwrap";
import type { Program } from "../../sandbox/sandbox";
import { statOf } from "./disk";

export interface Workspace {
  repoPath: string;
  path: string;
  branch: string;
  baseBranch: string;
  baseCommit: string;
  /** A private folder of the session under Shepherd's state. */
  storeDir: string;
  /** Set when the agent runs in a sandbox, and nothing that it can write may be trusted. See enclosure.ts. */
  confined?: Confinement;
}

/** The start of a command line that runs a program in the worktree's sandbox, and its environment. */
export type Confinement = (workspace: Workspace, extra?: Mount[]) => Program;
export type Confined = Workspace & { confined: Confinement };

export function isConfined(workspace: Workspace): workspace is Confined {
  return workspace.confined !== undefined;
}

/** For a git that works on a copy of the index: it must leave nothing in the repository and wake no hook. */
export const UNOBTRUSIVE = ["core.splitIndex=false", "core.fsmonitor=false", "core.hooksPath=/dev/null"].flatMap(
  (setting) => ["-c", setting],
);

/** The one way to run git on a worktree. For a confined one, it sees the private git directory and no store. */
export function tryWorkspaceGit(workspace: Workspace, args: string[], options: GitOptions = {}): Promise<RunResult> {
  // Named outright: a worktree that lost its `.git` file would otherwise pass for a part of a repository above it.
  const location = { GIT_DIR: join(workspace.path, ".git"), GIT_WORK_TREE: workspace.path };
  const env = { ...location, ...options.env };
  if (!isConfined(workspace)) return tryGit(workspace.path, args, { ...options, env });
  const sandbox = workspace.confined(workspace);
  return run([...sandbox.argv, "git", ...args], { ...options, cwd: "/", env: { ...sandbox.env, ...GIT_ENV, ...env } });
}

export async function workspaceBytes(workspace: Workspace, args: string[], options?: GitOptions): Promise<Uint8Array> {
  const result = await tryWorkspaceGit(workspace, args, options);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.bytes;
}

export async function workspaceGit(workspace: Workspace, args: string[], options?: GitOptions): Promise<string> {
  return new TextDecoder().decode(await workspaceBytes(workspace, args, options)).replace(/\n$/, "");
}

/** The path in one of git's one-line pointer files, which may be relative to that file. */
export function readPointer(file: string): string | null {
  if (!statOf(file)?.isFile()) return null;
  return resolve(dirname(file), (readTextFile(file) ?? "").replace(/^gitdir: /, "").replace(/\r?\n$/, ""));
}

/** The git directory of a checkout; null when there is none, or when git has forgotten the worktree. */
export function gitDirOf(path: string): string | null {
  const entry = join(path, ".git");
  const gitDir = readPointer(entry) ?? entry;
  if (!existsSync(join(gitDir, "HEAD"))) return null;
  const owner = readPointer(join(gitDir, "gitdir"));
  if (owner === null || owner === entry) return gitDir;
  return existsSync(owner) && realpathSync(owner) === realpathSync(entry) ? gitDir : null;
}

/** The git directory that holds a repository's objects and branches. */
export function commonDirOf(repoPath: string): string {
  const gitDir = gitDirOf(repoPath) ?? repoPath;
  return readPointer(join(gitDir, "commondir")) ?? gitDir;
}

export function requireGitDir(workspace: Workspace): string {
  const gitDir = gitDirOf(workspace.path);
  if (gitDir) return gitDir;
  const problem = existsSync(workspace.path) ? "is no longer known to git" : "was deleted";
  throw new Fault(
    409,
    "worktree_missing",
    `The worktree ${workspace.path} ${problem}. Restore or archive the session.`,
  );
}

/** Copies the index, for a git that has to change it. */
export async function copyIndex(workspace: Workspace, dir: string): Promise<string> {
  return copyIndexFile(join(requireGitDir(workspace), "index"), join(dir, "index"));
}

export async function copyIndexFile(index: string, copy: string): Promise<string> {
  const stat = statOf(index);
  if (!stat) return copy;
  await copyFile(index, copy);
  // Git distrusts entries as new as the index itself. With a fresh time it would miss edits made just after staging.
  await utimes(copy, stat.atime, Math.floor(stat.mtimeMs / 1000));
  return copy;
}
