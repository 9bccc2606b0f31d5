import { createReadStream } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { Readable } from "node:stream";
import { Fault } from "../../base/errors";
import { isWithin } from "../../base/files";
import { openWithin } from "../../sandbox/agent-files";
import { statAll, statOf } from "./disk";
import { fromRaw, toRaw } from "./raw-path";
import type { FileEntry } from "./wire";
import type { Workspace } from "./workspace";

/** One folder's entries, folders first. `dir` is "" for the top. */
export async function listFiles(workspace: Workspace, dir: string): Promise<FileEntry[]> {
  const { real, inner } = await confine(workspace, dir, "folder");
  const names = (await readdir(real)).filter((name) => !isGitDir(name)).map(toRaw);
  const entries: FileEntry[] = [];
  for await (const batch of statAll(real, names)) {
    for (const [raw, stat] of batch) {
      if (!stat) continue;
      const name = fromRaw(raw);
      const type = stat.isDirectory() ? "directory" : stat.isSymbolicLink() ? "symlink" : "file";
      entries.push({ name, path: join(inner, name), type, size: stat.size, modifiedAt: Math.floor(stat.mtimeMs) });
    }
  }
  const rank = (entry: FileEntry): number => (entry.type === "directory" ? 0 : 1);
  return entries.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}

/** The bytes of a regular file in the worktree, even if a link takes its place meanwhile. */
export async function streamFile(workspace: Workspace, path: string): Promise<ReadableStream> {
  const fd = openWithin(workspace.path, await resolveFile(workspace, path));
  if (fd === null) throw new Fault(404, "not_found", `The worktree has no file ${JSON.stringify(path)}.`);
  return Readable.toWeb(createReadStream("", { fd })) as unknown as ReadableStream;
}

/** The real path of a regular file in the worktree. */
export async function resolveFile(workspace: Workspace, path: string): Promise<string> {
  return (await confine(workspace, path, "file")).real;
}

/** In any case, for file systems that ignore it. */
function isGitDir(name: string): boolean {
  return name.toLowerCase() === ".git";
}

async function confine(
  workspace: Workspace,
  path: string,
  kind: "file" | "folder",
): Promise<{ real: string; inner: string }> {
  const notFound = new Fault(404, "not_found", `The worktree has no ${kind} ${JSON.stringify(path)}.`);
  try {
    const root = await realpath(workspace.path);
    const named = resolve(root, path);
    const real = await realpath(named);
    const allowed = [named, real].every(
      (each) => isWithin(root, each) && !relative(root, each).split("/").some(isGitDir),
    );
    const stat = statOf(real);
    if (allowed && (kind === "file" ? stat?.isFile() : stat?.isDirectory()))
      return { real, inner: relative(root, named) };
  } catch (cause) {
    notFound.cause = cause;
  }
  throw notFound;
}
