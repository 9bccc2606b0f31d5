// A snapshot is a commit on top of HEAD in an object store of the session's own, which borrows from the repository.
import { join } from "node:path";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { makePrivateDir } from "../../base/files";
import { Serial } from "../../base/serial";
import type { Env } from "../../base/subprocess";
import { quotePath } from "./raw-path";
import { lastingCommit } from "./refs";
import { commonDirOf, tryWorkspaceGit, type Workspace, workspaceGit } from "./workspace";

/** Keyed by store: pruning must not take objects from under a snapshot that is being made or read. */
export const storeAccess = new Serial();

/** A snapshot's commit message. Its paths are raw. */
const Notes = z.object({
  skipped: z.array(z.string()),
  /** Path, blob and mode of each uncommitted file as it was on disk; the tree has it as git's filters leave it. */
  exact: z.array(z.tuple([z.string(), z.string(), z.number()])),
});
export type Notes = z.infer<typeof Notes>;

export function snapshotDir({ storeDir }: Workspace): string {
  return join(storeDir, "snapshots");
}

export function snapshotObjects(workspace: Workspace): string {
  return join(snapshotDir(workspace), "objects");
}

/** Makes git write objects to `objects`, and read them from the repository and from `borrowed` as well. */
export function privateObjects(repoPath: string, objects: string, borrowed: string[] = []): Env {
  makePrivateDir(join(objects, "pack"));
  const quote = (dir: string): string => (quotePath(dir) === dir ? `"${dir}"` : quotePath(dir));
  const alternates = [join(commonDirOf(repoPath), "objects"), ...borrowed].map(quote).join(":");
  return { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates };
}

export function storeEnv(workspace: Workspace): Env {
  return privateObjects(workspace.repoPath, snapshotObjects(workspace));
}

/** Null when the store has no such snapshot. */
export async function readNotes(workspace: Workspace, commit: string): Promise<Notes | null> {
  if (!/^[0-9a-f]{40,64}$/.test(commit)) return null;
  const { code, stdout } = await tryWorkspaceGit(workspace, ["cat-file", "commit", commit], {
    env: storeEnv(workspace),
  });
  const message = /\n\nSnapshot\n\n(\{[^\n]*)\n$/.exec(stdout)?.[1];
  return code === 0 && message ? Notes.parse(JSON.parse(message)) : null;
}

export function snapshotMissing(commit: string): Fault {
  return new Fault(404, "snapshot_not_found", `There is no snapshot ${commit}. It may have been pruned.`);
}

/** Copies into one pack all that `revisions` need and the repository might collect. Returns the pack's id. */
export async function packSnapshots(workspace: Workspace, revisions: string[]): Promise<string> {
  const lasting = await lastingCommit(workspace.repoPath, workspace.branch);
  const stdin = [...revisions, ...(lasting ? [`^${lasting}`] : []), ""].join("\n");
  const args = [
    "-c",
    "pack.packSizeLimit=0",
    "pack-objects",
    "-q",
    "--revs",
    "--missing=allow-promisor",
    join(snapshotObjects(workspace), "pack/pack"),
  ];
  return workspaceGit(workspace, args, { env: storeEnv(workspace), stdin });
}
