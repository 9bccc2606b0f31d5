import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { toFault } from "../../base/errors";
import { type DiffFilter, readChanges } from "./changes";
import { tryImport } from "./branch-import";
import { namesIn, removeTree, statOf } from "./disk";
import { inside } from "./inside";
import { fromRaw } from "./raw-path";
import { returnToSnapshot } from "./snapshot-restore";
import {
  packSnapshots,
  readNotes,
  snapshotDir,
  snapshotMissing,
  snapshotObjects,
  storeAccess,
  storeEnv,
} from "./snapshot-store";
import { takeSnapshot } from "./snapshot-take";
import { Diff } from "./wire";
import { gitDirOf, isConfined, tryWorkspaceGit, type Workspace } from "./workspace";

const ObjectId = z.string().regex(/^[0-9a-f]{40,64}$/);

const Snapshot = z.object({
  commit: ObjectId,
  tree: ObjectId,
  head: ObjectId,
  /** Too large, unreadable, or a repository of its own. The snapshot has these as HEAD has them. */
  skipped: z.array(z.string()),
});
export type Snapshot = z.infer<typeof Snapshot>;

/**
 * Records every file that git does not ignore, and changes nothing in the worktree or the repository. A file that
 * git calls changed or new is kept byte for byte; any other, as git would check it out. A confined session's new
 * commits are imported at the same time.
 */
export async function snapshotWorktree(workspace: Workspace): Promise<Snapshot> {
  if (isConfined(workspace)) {
    await tryImport(workspace);
    return storeAccess.run(workspace.storeDir, () =>
      inside(workspace, { operation: "snapshotWorktree", args: [] }, Snapshot),
    );
  }
  const { commit, tree, head, skipped } = await storeAccess
    .run(workspace.storeDir, () => takeSnapshot(workspace))
    .catch((error) => Promise.reject(toFault(error)));
  return { commit, tree, head, skipped: skipped.map(fromRaw) };
}

/** Either side may also be a commit of the repository. */
export function diffSnapshots(workspace: Workspace, from: string, to: string, filter: DiffFilter = {}): Promise<Diff> {
  return storeAccess.run(workspace.storeDir, async () => {
    if (isConfined(workspace)) return inside(workspace, { operation: "diffSnapshots", args: [from, to, filter] }, Diff);
    const [place, env] = [withoutFiles(workspace), storeEnv(workspace)];
    for (const commit of [from, to]) {
      const found =
        /^[0-9a-f]+$/.test(commit) && (await tryWorkspaceGit(place, ["cat-file", "-e", commit], { env })).code === 0;
      if (!found) throw snapshotMissing(commit);
    }
    const changes = await readChanges(place, { command: "diff-tree", revisions: [from, to], env }, filter);
    return { base: from, baseRef: from, head: to, fetchFailed: false, ...changes };
  });
}

/** Makes the files as they were. Ignored files, the index and the branch stay as they are. */
export function restoreSnapshot(workspace: Workspace, commit: string): Promise<void> {
  return storeAccess.run(workspace.storeDir, () =>
    isConfined(workspace)
      ? inside(workspace, { operation: "restoreSnapshot", args: [commit] }, z.void())
      : returnToSnapshot(workspace, commit),
  );
}

export function pruneSnapshots(workspace: Workspace, keep: string[]): Promise<void> {
  return storeAccess.run(workspace.storeDir, async () => {
    if (isConfined(workspace)) return inside(workspace, { operation: "pruneSnapshots", args: [keep] }, z.void());
    if (keep.length === 0) return removeTree(snapshotDir(workspace));
    const place = withoutFiles(workspace);
    const revisions = new Set<string>();
    for (const commit of new Set(keep)) {
      const notes = await readNotes(place, commit);
      if (notes) for (const id of [commit, ...notes.exact.map(([, blob]) => blob)]) revisions.add(id);
    }
    const pack = await packSnapshots(place, [...revisions]);
    await rm(join(snapshotDir(workspace), "latest"), { force: true });
    const packs = join(snapshotObjects(workspace), "pack");
    for (const name of namesIn(packs)) if (!name.includes(pack)) await rm(join(packs, name));
  });
}

export async function snapshotStoreBytes(workspace: Workspace): Promise<number> {
  if (isConfined(workspace)) return inside(workspace, { operation: "snapshotStoreBytes", args: [] }, z.number());
  const dir = snapshotDir(workspace);
  const names = statOf(dir) ? await readdir(dir, { recursive: true }) : [];
  return names.map((name) => statOf(join(dir, name))).reduce((sum, stat) => sum + (stat?.isFile() ? stat.size : 0), 0);
}

/** Work on objects alone goes on in the main checkout once the session is archived. */
function withoutFiles(workspace: Workspace): Workspace {
  return gitDirOf(workspace.path) ? workspace : { ...workspace, path: workspace.repoPath };
}
