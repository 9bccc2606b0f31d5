// Saving and restoring a confined worktree. The files are handled inside; only the registration is made out here.
import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { git } from "../../base/git";
import { markImported, mirrorIndex, tryImport } from "./branch-import";
import { register, repoChanges } from "./checkout";
import { removeTree, statOf } from "./disk";
import { hasOwnFolder, innerStoreDir } from "./enclosure";
import { inside, sharedRefs } from "./inside";
import { readRefs } from "./refs";
import { claimBranch } from "./restore";
import { refuseOwnRepository, repoMissing } from "./save";
import { isSealed } from "./saved";
import { type Confined, commonDirOf, requireGitDir, workspaceGit } from "./workspace";

export async function saveConfined(workspace: Confined): Promise<void> {
  if (isSealed(workspace)) return;
  const hasFiles = hasOwnFolder(workspace);
  if (!existsSync(join(commonDirOf(workspace.repoPath), "objects"))) {
    if (hasFiles) throw repoMissing(workspace);
    return;
  }
  if (hasFiles) refuseOwnRepository(workspace);
  await tryImport(workspace);
  await inside(workspace, { operation: "save", args: [], refs: await sharedRefs(workspace) }, z.void());
}

/** Returns the branch, which has another name if someone has checked out the recorded one. */
export async function rebuildConfined(workspace: Confined): Promise<string> {
  const { repoPath, branch } = workspace;
  const ref = `refs/heads/${branch}`;
  const tip =
    (await tryImport(workspace)) ?? (await readRefs(repoPath, [ref])).get(ref)?.commit ?? workspace.baseCommit;
  await register(workspace, ["--detach", tip]);
  const gitDir = requireGitDir(workspace);
  await inside(workspace, { operation: "rebuild", args: [basename(gitDir)] }, z.void());
  const name = await repoChanges.run(repoPath, async () => {
    const claimed = await claimBranch(repoPath, { branch, tip });
    await git(repoPath, ["symbolic-ref", "HEAD", `refs/heads/${claimed}`], { env: { GIT_DIR: gitDir } });
    return claimed;
  });
  if (name !== branch) {
    await workspaceGit(workspace, ["branch", "-m", "--", branch, name]);
    await markImported(workspace, tip);
  }
  await mirrorIndex(workspace, tip);
  return name;
}

/** By way of a rename, which follows no link that stands in the save's place. */
export async function dropInnerSave(workspace: Confined): Promise<void> {
  const [save, trash] = [join(innerStoreDir(workspace), "save"), join(workspace.storeDir, "old-save")];
  await removeTree(trash);
  if (statOf(save)) await rename(save, trash);
  await removeTree(trash);
}
