// Each session has a TMPDIR of its own. That a file lies there is the proof that the session made it.
import { existsSync, lstatSync, mkdirSync, mkdtempSync, statfsSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { cacheDir } from "../../base/bundles";
import type { Context } from "../../base/context";
import { expandHome, makePrivateDir, readTextFile, writePrivateFile } from "../../base/files";
import type { Herd } from "../../herd/herd";
import type { SessionRecord } from "../../herd/sessions/record";
import { namesIn, removeTree } from "../../herd/worktree/disk";
import { compileCacheDir, tmpInodePct, tmpRoot, tmpStaleHours } from "../settings";

export function tempFolder({ settings }: Context): string {
  return resolve(expandHome(settings.get(tmpRoot) ?? tmpdir()));
}

function compileCache({ settings }: Context): string {
  return resolve(expandHome(settings.get(compileCacheDir) ?? join(cacheDir(), "node-compile")));
}

/** Null until one is made. After a reboot, anyone may have taken its name. */
export function scratchRoot(context: Context): string | null {
  const root = readTextFile(join(context.stateDir, "scratch-root"));
  if (!root || dirname(root) !== tempFolder(context)) return null;
  const stat = lstatSync(root, { throwIfNoEntry: false });
  return stat?.isDirectory() && stat.uid === process.getuid?.() ? root : null;
}

/** By number, since programs put sockets there, whose paths must be short. */
export function scratchDir(root: string, { number }: SessionRecord): string {
  return join(root, String(number));
}

/** A sandbox has a /tmp of its own, which ends with it. */
export function scratchVariables(context: Context, record: SessionRecord): Record<string, string> {
  if (record.sandboxProfile !== "trusted") return {};
  let root = scratchRoot(context);
  if (!root) {
    mkdirSync(tempFolder(context), { recursive: true });
    root = mkdtempSync(join(tempFolder(context), "shepherd-"));
    writePrivateFile(join(context.stateDir, "scratch-root"), root);
  }
  return {
    TMPDIR: makePrivateDir(scratchDir(root, record)),
    NODE_COMPILE_CACHE: join(compileCache(context), record.id),
  };
}

/** Null on a filesystem that has no limit. */
export function inodesUsedPct(context: Context): number | null {
  if (!existsSync(tempFolder(context))) return null;
  const { files, ffree } = statfsSync(tempFolder(context));
  return files > 0 ? (100 * (files - ffree)) / files : null;
}

/** A socket or a pipe may be in use however old it is. Links are not followed. */
async function isStale(path: string, cutoff: number): Promise<boolean> {
  const stat = await lstat(path).catch(() => null);
  if (!stat || stat.isSocket() || stat.isFIFO() || Math.max(stat.mtimeMs, stat.ctimeMs) > cutoff) return false;
  for (const name of stat.isDirectory() ? await readdir(path) : []) {
    if (!(await isStale(join(path, name), cutoff))) return false;
  }
  return true;
}

/** `urgent` sweeps as if the inodes were running out. */
export async function sweepScratch(herd: Herd, urgent = false): Promise<void> {
  const { context } = herd;
  const pressed = urgent || (inodesUsedPct(context) ?? 0) >= context.settings.get(tmpInodePct);
  const cutoff = herd.now() - context.settings.get(tmpStaleHours) * 3600_000;
  const root = scratchRoot(context);
  for (const name of root ? namesIn(root).filter((entry) => /^\d+$/.test(entry)) : []) {
    const dir = join(root ?? "", name);
    await herd.serial.run((await herd.records.find(name))?.id ?? "scratch", async () => {
      const record = await herd.records.find(name);
      if (record?.archivedAt) return pressed || record.archivedAt <= cutoff ? removeTree(dir) : undefined;
      // Its start was undone, or its archive has been pruned.
      if (!record) return (await isStale(dir, cutoff)) ? removeTree(dir) : undefined;
      for (const entry of pressed && lstatSync(dir).isDirectory() ? await readdir(dir) : []) {
        if (await isStale(join(dir, entry), cutoff)) await removeTree(join(dir, entry));
      }
    });
  }
  // Other instances share this folder.
  for (const id of namesIn(compileCache(context))) {
    const record = await herd.records.find(id);
    if (record?.id === id && record.archivedAt) await removeTree(join(compileCache(context), id));
  }
}
