import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import { exclusively, findRegistration, isEmptyShell, moveToTrash, ownerId, ownership, unregister } from "./checkout";
import { dropInnerSave, rebuildConfined, saveConfined } from "./confined-archive";
import { currentBranch, workspaceExists } from "./create";
import { removeTree, statOf, syncToDisk, temporaryDir } from "./disk";
import { inside } from "./inside";
import { hasLanded } from "./landed";
import { findBaseTip, readRefs } from "./refs";
import { defaultBranch } from "./repos";
import { rebuild } from "./restore";
import { refuseOwnRepository, save } from "./save";
import { isSealed, type Manifest, readManifest, savePath, sealPath } from "./saved";
import { privateObjects } from "./snapshot-store";
import { isConfined, type Workspace } from "./workspace";

/** Saves all that cannot be rebuilt, or throws. Stop the session's processes first. */
export function saveWorkspace(workspace: Workspace): Promise<void> {
  return exclusively(workspace, () => saveAny(workspace));
}

function saveAny(workspace: Workspace): Promise<void> {
  return isConfined(workspace) ? saveConfined(workspace) : save(workspace);
}

/** Deletes the folder and git's record of it, and keeps the branch. */
export function removeWorkspace(workspace: Workspace): Promise<void> {
  return exclusively(workspace, () => remove(workspace));
}

async function remove(workspace: Workspace): Promise<void> {
  const owner = ownership(workspace);
  if (!isSealed(workspace)) {
    if (owner !== "foreign") {
      refuseOwnRepository(workspace);
      await moveToTrash(workspace);
    }
  } else if ((owner === "ours" && workspaceExists(workspace)) || (await isEmptyShell(workspace))) {
    await moveToTrash(workspace);
  }
  if (!existsSync(sealPath(workspace))) {
    writePrivateFile(sealPath(workspace), "");
    await syncToDisk(workspace.storeDir);
  }
  await unregister(workspace);
}

/**
 * Brings the worktree back, and returns it. Its `path` differs if the old one was taken meanwhile, and its `branch`
 * if that has moved or is checked out elsewhere. A worktree that is in order is left as it is.
 */
export function restoreWorkspace(workspace: Workspace): Promise<Workspace> {
  return exclusively(workspace, async () => {
    const elsewhere = { ...workspace, path: `${workspace.path}-${ownerId(workspace).slice(0, 6)}` };
    if (!isSealed(workspace)) {
      const live = [workspace, elsewhere].find((each) => workspaceExists(each) && ownership(each) !== "foreign");
      if (live) return { ...live, branch: (await currentBranch(live)) ?? live.branch };
      await saveAny(workspace);
    }
    // Clears what an interrupted removal or restore left.
    for (const each of [workspace, elsewhere]) await remove(each);
    if (!existsSync(workspace.repoPath)) {
      throw new Fault(
        409,
        "repo_missing",
        `The repository ${workspace.repoPath} is gone. Put it back, then restore the session.`,
      );
    }
    const target = statOf(workspace.path) || findRegistration(workspace) ? elsewhere : workspace;
    try {
      const branch = isConfined(target)
        ? await rebuildConfined(target)
        : await rebuild(target, readManifest(workspace) ?? (await branchAlone(workspace)));
      await rm(sealPath(workspace));
      await syncToDisk(workspace.storeDir);
      await rm(savePath(workspace, "manifest.json"), { force: true });
      await removeTree(savePath(workspace));
      if (isConfined(target)) await dropInnerSave(target);
      return { ...target, branch };
    } catch (error) {
      if (isSealed(target)) await remove(target);
      throw error;
    }
  });
}

/** Stands in for the save of a worktree that was removed without one. */
export async function branchAlone({ repoPath, branch, baseCommit }: Workspace): Promise<Manifest> {
  const tip = (await readRefs(repoPath, [`refs/heads/${branch}`])).get(`refs/heads/${branch}`)?.commit ?? baseCommit;
  return { branch, tip, head: tip, detached: false, uncommitted: false, gitTar: null, files: null };
}

/** Whether the save holds commits that the base lacks, or uncommitted work other than ignored files. */
export function holdsUnlandedWork(workspace: Workspace): Promise<boolean> {
  const { repoPath } = workspace;
  return exclusively(workspace, async () => {
    if (!isSealed(workspace)) return true;
    const names = [workspace.baseBranch, await defaultBranch(repoPath)];
    const refs = await readRefs(
      repoPath,
      names.map((name) => `refs/heads/${name}`),
    );
    const tips = await Promise.all(names.map((name) => findBaseTip(repoPath, name, false)));
    const bases = [...new Set([...tips, ...refs.values()].flatMap(({ commit }) => commit ?? []))];
    if (!isConfined(workspace)) return lacksAny(workspace, bases, []);
    return inside(workspace, { operation: "holdsUnlandedWork", args: [bases] }, z.boolean());
  }).catch(() => true);
}

/** Whether the saved work, or one of `others`, is in none of `bases`. */
export async function lacksAny(workspace: Workspace, bases: string[], others: string[]): Promise<boolean> {
  const { repoPath } = workspace;
  const saved = readManifest(workspace);
  if (!saved || saved.uncommitted) return true;
  await using scratch = await temporaryDir(workspace.storeDir);
  const env = privateObjects(
    repoPath,
    scratch.path,
    [savePath(workspace, "objects")].filter((dir) => existsSync(dir)),
  );
  const unlanded = new Set([saved.tip, saved.head, ...others]);
  for (const base of bases) {
    for (const commit of unlanded) if (await hasLanded(repoPath, commit, base, env)) unlanded.delete(commit);
  }
  return unlanded.size > 0;
}
