import { existsSync, watch } from "node:fs";
import { join } from "node:path";
import { log } from "../../../base/log";
import { commonDirOf } from "../../worktree/workspace";

/** Calls `moved` when the branch may have moved, here or on a remote, and returns what ends that. It starts no git. */
export function watchBase(repoPath: string, branch: string, moved: () => void): () => void {
  const gitDir = commonDirOf(repoPath);
  // Git writes a ref to its lock file and renames that, and a watcher may report either name.
  const concerns = (file: string): boolean => `/${file.replace(/\.lock$/, "")}`.endsWith(`/${branch}`);
  const failed = (error: unknown): void =>
    log.warn(`${branch} in ${repoPath} cannot be watched, so the radar sees it move only at the next edit`, error);
  const folder = existsSync(join(gitDir, "reftable")) ? "reftable" : "refs";
  try {
    const watcher = watch(join(gitDir, folder), { recursive: true, persistent: false }, (_, file) => {
      if (folder === "reftable" || !file || concerns(file)) moved();
    });
    watcher.on("error", failed);
    return () => watcher.close();
  } catch (error) {
    failed(error);
    return () => {};
  }
}
