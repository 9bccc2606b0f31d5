// A save is a manifest and the files that it names. Replacing the manifest is the one step that replaces a save.
import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { readTextFile } from "../../base/files";
import { trashFor } from "./checkout";
import { syncToDisk } from "./disk";
import type { Workspace } from "./workspace";

const Manifest = z.object({
  /** The branch that was checked out or being rebased, and its commit. */
  branch: z.string(),
  tip: z.string(),
  head: z.string(),
  detached: z.boolean(),
  /** There was work that no commit of the repository holds, or that could not be told. */
  uncommitted: z.boolean(),
  /** The worktree's git directory: index, reflog, a merge or rebase in progress, submodules' repositories. */
  gitTar: z.string().nullable(),
  files: z
    .object({
      /** The worktree is a checkout of this commit, less the raw paths in `stale`, plus the archive. */
      commit: z.string(),
      stale: z.array(z.string()),
      tar: z.string(),
      /** Each submodule's folder, and its git directory below that of the worktree. */
      submodules: z.array(z.object({ path: z.string(), gitDir: z.string() })),
    })
    .nullable(),
});
export type Manifest = z.infer<typeof Manifest>;

export function savePath({ storeDir }: Workspace, ...names: string[]): string {
  return join(storeDir, "save", ...names);
}

export function readManifest(workspace: Workspace): Manifest | null {
  const text = readTextFile(savePath(workspace, "manifest.json"));
  return text === null ? null : Manifest.parse(JSON.parse(text));
}

export async function writeManifest(workspace: Workspace, manifest: Manifest): Promise<void> {
  const draft = savePath(workspace, "manifest.draft");
  await writeFile(draft, JSON.stringify(manifest), { mode: 0o600 });
  await syncToDisk(draft);
  await rename(draft, savePath(workspace, "manifest.json"));
  for (const dir of [savePath(workspace), workspace.storeDir, dirname(workspace.storeDir)]) await syncToDisk(dir);
}

/** Exists from when a removal begins until a restore has ended. */
export function sealPath({ storeDir }: Workspace): string {
  return join(storeDir, "removed");
}

/** While sealed, the save is the truth, and whatever stands at the worktree's path is partial or someone else's. */
export function isSealed(workspace: Workspace): boolean {
  return existsSync(sealPath(workspace)) || existsSync(trashFor(workspace, dirname(workspace.path)));
}
