import { diskFull, Fault } from "../../base/errors";
import { run } from "../../base/subprocess";
import { syncToDisk } from "./disk";
import { joinNul, type RawPath } from "./raw-path";

/** Writes exactly `paths` (a folder stands for itself alone), syncs the file and reads it back. */
export async function writeTar(file: string, root: string, paths: RawPath[]): Promise<void> {
  const stdin = joinNul(paths.map((path) => `./${path}`));
  // Only GNU tar can compare an archive with the files; that of macOS keeps sparse files unasked.
  const gnu = process.platform === "linux";
  await tar(root, ["-c", "-f", file, ...(gnu ? ["--sparse"] : []), "--no-recursion", "--null", "-T", "-"], stdin);
  await syncToDisk(file);
  await tar(root, [gnu ? "--compare" : "-t", "-f", file]);
}

export function extractTar(file: string, root: string): Promise<void> {
  return tar(root, ["-x", "-p", "--no-same-owner", "-f", file]);
}

async function tar(cwd: string, args: string[], stdin?: Uint8Array): Promise<void> {
  const result = await run(["tar", ...args], { cwd, stdin, env: { PATH: process.env.PATH, LC_ALL: "C" } });
  if (result.code === 0) return;
  const reason = `${result.stderr}${result.stdout}`.trim().split("\n").slice(0, 5).join("; ");
  if (/No space left on device|Disk quota exceeded|Wrote only/.test(reason)) throw diskFull(reason);
  const cure = "Stop whatever is writing there, make the files readable, and try again.";
  throw new Fault(409, "copy_failed", `The files of ${cwd} could not be copied (${reason}). ${cure}`);
}
