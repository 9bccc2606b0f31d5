// Files that come with a prompt or a steer: staged in Shepherd's state, then copied into the worktree.
import { constants, existsSync } from "node:fs";
import { copyFile, lstat, mkdir, open, readdir, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { attachmentLine } from "../../agents/keys";
import { Fault } from "../../base/errors";
import { makePrivateDir } from "../../base/files";
import type { Herd } from "../herd";

const MAX_UPLOAD_BYTES = 250 * 1024 * 1024;
const STAGED_MS = 24 * 3600_000;
/** In the worktree, where the agent may read without asking. It ignores itself, so it is in no diff or commit. */
const FOLDER = ".shepherd-uploads";

const stagingDir = (herd: Herd): string => join(herd.context.stateDir, "uploads");

function safeName(name: string): string {
  return (
    basename(name)
      .replace(/[^\p{L}\p{N}._-]+/gu, "_")
      .slice(-60)
      .replace(/^[.-]+/, "") || "file"
  );
}

export async function stageUpload(herd: Herd, file: File): Promise<string> {
  if (file.size > MAX_UPLOAD_BYTES) throw new Fault(413, "too_large", "A file may be 250 MiB at most.");
  const path = join(makePrivateDir(join(stagingDir(herd), crypto.randomUUID())), safeName(file.name ?? ""));
  await Bun.write(path, file);
  return path;
}

export function checkUploads(herd: Herd, paths: string[] = []): void {
  const foreign = paths.find((path) => resolve(path) !== path || dirname(dirname(path)) !== stagingDir(herd));
  if (foreign) throw new Fault(400, "not_an_upload", `${foreign} did not come from POST /api/uploads.`);
}

/** Copies staged files into a worktree, and gives the lines that tell the agent of them. */
export async function attachUploads(
  herd: Herd,
  worktree: string,
  paths: string[] = [],
  names: string[] = [],
): Promise<string> {
  checkUploads(herd, paths);
  if (paths.length === 0) return "";
  const folder = join(worktree, FOLDER);
  await mkdir(folder, { recursive: true });
  if (!(await lstat(folder)).isDirectory()) throw new Fault(409, "uploads_blocked", `${folder} is a link. Remove it.`);
  // By descriptor, since a confined agent could put a link in the folder's place at any moment.
  await using opened = await open(folder, constants.O_DIRECTORY | constants.O_NOFOLLOW);
  const pinned = process.platform === "linux" ? `/proc/self/fd/${opened.fd}` : folder;
  await createOnce(join(pinned, ".gitignore"), (path) => writeFile(path, "*\n", { flag: "wx" }));
  const lines = await Promise.all(
    [...new Set(paths)].map(async (path) => {
      const name = safeName(names[paths.indexOf(path)] ?? basename(path));
      const copy = join(FOLDER, `${basename(dirname(path)).slice(0, 8)}-${name}`);
      if (!existsSync(path)) return `- (${name} was attached too, but its upload has expired)`;
      await createOnce(join(pinned, basename(copy)), (target) => copyFile(path, target, constants.COPYFILE_EXCL));
      return attachmentLine(copy);
    }),
  );
  return `\n\nAttached files, which you can open:\n${lines.join("\n")}`;
}

/** Whatever is there already stays: it may be a link that leads out of the worktree. */
async function createOnce(path: string, create: (path: string) => Promise<void>): Promise<void> {
  if (!(await lstat(path).catch(() => null))) await create(path);
}

export async function pruneUploads(herd: Herd): Promise<void> {
  for (const name of await readdir(makePrivateDir(stagingDir(herd)))) {
    const dir = join(stagingDir(herd), name);
    if (herd.now() - (await stat(dir)).mtimeMs > STAGED_MS) await rm(dir, { recursive: true, force: true });
  }
}
