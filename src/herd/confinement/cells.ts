// The two kinds of place that a confined program runs in: a session's worktree, and a throw-away checkout.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../base/git";
import { readOnly } from "../../sandbox/tools";
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import { statOf } from "../worktree/disk";
import { alternatesOf, privateGitDir, workspaceMounts } from "../worktree/enclosure";
import { makePrivateGit } from "../worktree/private-git";
import type { Cell } from "./confine";

/** For `confineProgram` and `confineAgent`. Give each program that runs beside the agent its own `name`. */
export function sessionCell(herd: Herd, session: LiveSession, name: string): Cell {
  const { id, sandboxProfile: profile, repoPath, worktreePath: cwd } = session.record;
  const cell = { profile, repoPath, cwd, dir: herd.path(id), name, sessionId: id, mounts: [] };
  if (profile === "trusted") return cell;
  const shown = herd.extensions.flatMap((extension) => extension.sandboxPaths?.(session) ?? []);
  return { ...cell, mounts: [...workspaceMounts(herd.workspace(session.record)), ...readOnly(shown)] };
}

export interface Folder extends Omit<Cell, "mounts" | "name"> {
  writable: boolean;
  readOnlyPaths?: string[];
}

/**
 * The same for a checkout that no sandbox has written yet, or for a plain folder. A linked worktree gets a private git
 * directory in `dir`. After a writable run, delete the folder without running git in it.
 */
export async function folderCell({ writable, readOnlyPaths = [], ...folder }: Folder): Promise<Cell> {
  const { profile, repoPath, cwd, dir } = folder;
  const cell = { ...folder, name: "folder", mounts: readOnly(readOnlyPaths) };
  if (profile === "trusted") return cell;
  const entry = join(cwd, ".git");
  const files = { path: cwd, source: cwd, writable };
  if (!statOf(entry)?.isFile()) {
    return { ...cell, mounts: [...cell.mounts, files, { path: entry, source: entry }, ...alternatesOf(entry)] };
  }
  const workspace = { repoPath, path: cwd, storeDir: dir, branch: "", baseBranch: "", baseCommit: "" };
  if (!existsSync(privateGitDir(workspace))) await makePrivateGit(workspace, await git(cwd, ["rev-parse", "HEAD"]));
  const gitMounts = workspaceMounts(workspace, true).filter(({ path }) => path !== cwd);
  return { ...cell, mounts: [...cell.mounts, files, ...gitMounts] };
}
