import { lstatSync, readdirSync, type Stats } from "node:fs";
import { mkdtemp, open, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { errorCode } from "../../base/errors";
import { makePrivateDir } from "../../base/files";
import { run } from "../../base/subprocess";
import { onDisk, parentsOf, type RawPath } from "./raw-path";

/** A few milliseconds of `lstat` calls, after which keystrokes get their turn. */
const STATS_PER_TURN = 500;

export function isMissing(error: unknown): boolean {
  return errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
}

export function statOf(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Far faster than the promised `lstat` for many files, and still lets the event loop run. */
export async function* statAll(root: string, paths: RawPath[]): AsyncGenerator<[RawPath, Stats | undefined][]> {
  for (let start = 0; start < paths.length; start += STATS_PER_TURN) {
    if (start > 0) await new Promise(setImmediate);
    yield paths.slice(start, start + STATS_PER_TURN).map((path) => [path, statOf(onDisk(root, path))]);
  }
}

export function namesIn(dir: string): string[] {
  return statOf(dir) ? readdirSync(dir) : [];
}

export async function removeTree(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    // Some tools, such as Go, leave read-only folders.
    await run(["chmod", "-R", "u+rwX", path]);
    await rm(path, { recursive: true, force: true });
  }
}

/** Removes files (or empty folders), and the folders that this leaves empty. */
export async function removeFiles(root: string, paths: RawPath[]): Promise<void> {
  for (const path of paths) await rm(onDisk(root, path), { recursive: true, force: true });
  const parents = [...new Set(paths.flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  for (const parent of parents) await removeIfEmpty(onDisk(root, parent));
}

export async function removeIfEmpty(dir: string | Buffer): Promise<void> {
  await rmdir(dir).catch((error) => {
    if (errorCode(error) !== "ENOTEMPTY" && !isMissing(error)) throw error;
  });
}

export async function syncToDisk(path: string): Promise<void> {
  await using file = await open(path, "r");
  await file.sync();
}

export async function temporaryDir(storeDir: string): Promise<{ path: string } & AsyncDisposable> {
  const path = await mkdtemp(join(makePrivateDir(storeDir), "tmp-"));
  return { path, [Symbol.asyncDispose]: () => removeTree(path) };
}
