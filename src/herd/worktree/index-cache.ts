// Git reads again every file that is as new as its index, and after a checkout that is most of them. Only a git that
// writes the index ends that, which ours never do. So they share a copy in which the files have been checked once.
import { link, rm } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateDir } from "../../base/files";
import { namesIn, statOf } from "./disk";
import { snapshotDir } from "./snapshot-store";
import { copyIndex, requireGitDir, tryWorkspaceGit, UNOBTRUSIVE, type Workspace } from "./workspace";

/** Git compares whole seconds, and a file system's clock may lag a little. */
const SETTLED_MS = 1050;

/** Like `copyIndex`. The copy may be a link, which is safe because git replaces an index and never writes into it. */
export async function copyCheckedIndex(workspace: Workspace, dir: string): Promise<string> {
  const index = join(requireGitDir(workspace), "index");
  const version = (): string => {
    const stat = statOf(index);
    return stat && Date.now() - stat.mtimeMs > SETTLED_MS
      ? [stat.ino, stat.size, stat.mtimeMs, stat.ctimeMs].join()
      : "";
  };
  const [name, cache, copy] = [version(), join(snapshotDir(workspace), "index"), join(dir, "index")];
  if (!name) return copyIndex(workspace, dir);
  if (await linked(join(cache, name), copy)) return copy;
  await copyIndex(workspace, dir);
  const refresh = [...UNOBTRUSIVE, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"];
  const { code } = await tryWorkspaceGit(workspace, refresh, { env: { GIT_INDEX_FILE: copy } });
  if (code !== 0 || version() !== name) return copy;
  for (const old of namesIn(makePrivateDir(cache))) await rm(join(cache, old), { force: true });
  await linked(copy, join(cache, name));
  return copy;
}

function linked(from: string, to: string): Promise<boolean> {
  return link(from, to).then(
    () => true,
    () => false,
  );
}
