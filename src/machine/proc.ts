// What the reaper and previews read from Linux's /proc.
import { readlink } from "node:fs/promises";
import { errorCode } from "../base/errors";
import { SESSION_MARKER } from "../herd/sessions/terminal";

/** For `catch`: a process that is gone, or is another user's, has nothing to tell. */
export function unlessGone<T>(nothing: T): (error: unknown) => T {
  return (error) => {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(errorCode(error) ?? "")) return nothing;
    throw error;
  };
}

export function readProc(pid: number | "self", file: string): Promise<string> {
  return Bun.file(`/proc/${pid}/${file}`).text().catch(unlessGone(""));
}

export function readProcLink(pid: number | "self", name: string): Promise<string> {
  return readlink(`/proc/${pid}/${name}`).catch(unlessGone(""));
}

/** The environment that a process was started with, and the session that this names. */
export async function provenance(pid: number): Promise<{ sessionId: string | null; entries: string[] }> {
  const entries = (await readProc(pid, "environ")).split("\0");
  const marker = entries.find((entry) => entry.startsWith(`${SESSION_MARKER}=`));
  return { sessionId: marker?.slice(SESSION_MARKER.length + 1) ?? null, entries };
}
