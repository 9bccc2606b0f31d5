// Reading, from outside, what a sandbox can write. Any name there may be a link to a secret, or a pipe that never ends.
import { closeSync, constants, fstatSync, openSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { errorCode } from "../base/errors";
import { isWithin } from "../base/files";

/** The name of the folder whose subfolders a sandbox can write. */
export const AGENT_WRITABLE = "agent-writable";

/** The subfolder of `AGENT_WRITABLE` that holds `path`, if one does. */
export function writableRoot(path: string): string | undefined {
  return new RegExp(`^.*?/${AGENT_WRITABLE}/[^/]+(?=/)`).exec(path)?.[0];
}

/** A descriptor of the regular file at `path`; null when there is none, or when it really lies outside `root`. */
export function openWithin(root: string, path: string): number | null {
  let descriptor: number;
  try {
    // Checked before as well, so that no device is ever opened.
    if (!isWithin(realpathSync(root), realpathSync(path))) return null;
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP", "ENXIO", "EACCES"].includes(errorCode(error) ?? "")) return null;
    throw error;
  }
  // The file that was opened, whatever the path has become since. Only Linux has sandboxes that could change it.
  const real = process.platform === "linux" ? readlinkSync(`/proc/self/fd/${descriptor}`) : realpathSync(path);
  if (fstatSync(descriptor).isFile() && isWithin(realpathSync(root), real)) return descriptor;
  closeSync(descriptor);
  return null;
}

/** Calls `work` with a path that stays the file that `openWithin` found. */
export async function pinWithin<T>(
  root: string,
  path: string,
  work: (pinned: string) => Promise<T>,
): Promise<T | null> {
  const descriptor = openWithin(root, path);
  if (descriptor === null) return null;
  try {
    return await work(`/dev/fd/${descriptor}`);
  } finally {
    closeSync(descriptor);
  }
}

/** Far above any settings file. */
const MAX_SMALL_FILE_BYTES = 1 << 20;

export function readWithin(root: string, path: string): string | null {
  const descriptor = openWithin(root, path);
  if (descriptor === null) return null;
  try {
    return fstatSync(descriptor).size > MAX_SMALL_FILE_BYTES ? null : readFileSync(descriptor, "utf8");
  } finally {
    closeSync(descriptor);
  }
}
