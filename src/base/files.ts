import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { errorCode } from "./errors";

export function makePrivateDir(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Replaces a file atomically, so a reader or a crash sees the old content or the new. */
export function writePrivateFile(path: string, content: string | Uint8Array, mode = 0o600): void {
  makePrivateDir(dirname(path));
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  try {
    writeFileSync(draft, content, { mode });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A small UTF-8 file, without its byte order mark; null when there is no such file. */
export function readTextFile(path: string): string | null {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    throw error;
  }
}

export function expandHome(path: string): string {
  return path === "~" || path.startsWith("~/") ? join(process.env.HOME ?? homedir(), path.slice(1)) : path;
}

/** Whether `path` is `dir` or lies below it. Resolve symlinks in both first. */
export function isWithin(dir: string, path: string): boolean {
  return path === dir || path.startsWith(dir.endsWith("/") ? dir : `${dir}/`);
}
