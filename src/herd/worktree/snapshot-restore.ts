import { chmod, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Fault } from "../../base/errors";
import { removeFiles, statOf, temporaryDir } from "./disk";
import { fromRaw, joinNul, onDisk, parentsOf, type RawPath, rawText, splitNul } from "./raw-path";
import { type Notes, readNotes, snapshotMissing, storeEnv } from "./snapshot-store";
import { hashFiles, type Taken, takeSnapshot } from "./snapshot-take";
import { tryWorkspaceGit, UNOBTRUSIVE, type Workspace, workspaceBytes } from "./workspace";

const SUBMODULE_MODE = "160000";

/** Each file of a snapshot, with a value that is equal exactly when the file is. */
type Listing = Map<RawPath, { blob: string; mode: string; exact: boolean }>;

export async function returnToSnapshot(workspace: Workspace, commit: string): Promise<void> {
  const notes = await readNotes(workspace, commit);
  if (!notes) throw snapshotMissing(commit);
  const current = await takeSnapshot(workspace);
  const [now, then] = await Promise.all([list(workspace, current.commit, current), list(workspace, commit, notes)]);
  // What the snapshot left out, it cannot put back: such a file stays as it is.
  const unknown = new Set(notes.skipped.map((path) => path.replace(/\/$/, "")));
  const known = (path: RawPath): boolean => ![path, ...parentsOf(path)].some((each) => unknown.has(each));
  const unsaved = new Set(current.skipped);
  const differing = [...then.keys()].filter(
    (path) => known(path) && (unsaved.has(path) || !Bun.deepEquals(then.get(path), now.get(path))),
  );
  // A file that is ignored by now may be just as it was.
  const unseen = differing.filter((path) => !now.has(path) && then.get(path)?.exact && isPlainFile(workspace, path));
  const blobs = await hashFiles(workspace, unseen, false);
  const intact = new Set(unseen.filter((path, index) => blobs[index] === then.get(path)?.blob));
  const writes = differing.filter((path) => !intact.has(path));
  const deletions = [...now.keys()].filter((path) => known(path) && !then.has(path));
  await refuseToLose(workspace, current, now, writes, deletions);

  const written = new Set(writes);
  const folders = new Set(writes.flatMap(parentsOf));
  const inTheWay = new Set(
    deletions.filter((path) => folders.has(path) || parentsOf(path).some((parent) => written.has(parent))),
  );
  await removeFiles(workspace.path, [...inTheWay]);
  await checkOutFiles(
    workspace,
    commit,
    writes.filter((path) => !then.get(path)?.exact),
  );
  await writeExact(
    workspace,
    notes.exact.filter(([path]) => written.has(path)),
  );
  // Asked only now, of the restored rules: a file that they ignore was there all along, unseen by the snapshot.
  const rest = deletions.filter((path) => !inTheWay.has(path));
  const stdin = joinNul(rest.map((path) => `./${path}`));
  const ignored = new Set(
    splitNul((await tryWorkspaceGit(workspace, ["check-ignore", "-z", "--stdin"], { stdin })).bytes),
  );
  await removeFiles(
    workspace.path,
    rest.filter((path) => !ignored.has(`./${path}`)),
  );
}

function isPlainFile({ path: root }: Workspace, path: RawPath): boolean {
  const inFolders = parentsOf(path).every((parent) => statOf(onDisk(root, parent))?.isDirectory());
  return inFolders && statOf(onDisk(root, path))?.isFile() === true;
}

async function list(workspace: Workspace, commit: string, notes: Notes): Promise<Listing> {
  const listing: Listing = new Map();
  for (const record of splitNul(
    await workspaceBytes(workspace, ["ls-tree", "-rz", commit], { env: storeEnv(workspace) }),
  )) {
    const tab = record.indexOf("\t");
    const [mode = "", , blob = ""] = record.slice(0, tab).split(" ");
    if (mode !== SUBMODULE_MODE) listing.set(record.slice(tab + 1), { blob, mode, exact: false });
  }
  for (const [path, blob, mode] of notes.exact) listing.set(path, { blob, mode: mode.toString(8), exact: true });
  return listing;
}

async function refuseToLose(
  workspace: Workspace,
  current: Taken,
  now: Listing,
  writes: RawPath[],
  deletions: RawPath[],
): Promise<void> {
  const statAt = (path: RawPath) => statOf(onDisk(workspace.path, path));
  const [skipped, deleted] = [new Set(current.skipped), new Set(deletions)];
  const replaced = new Set(deletions);
  const lost = new Set<RawPath>();
  const claim = async (path: RawPath): Promise<void> => {
    const stat = statAt(path);
    if (stat?.isDirectory()) {
      const names = await readdir(onDisk(workspace.path, path), { encoding: "buffer" });
      for (const name of names) await claim(`${path}/${rawText(name)}`);
    } else if (stat) replaced.add(path);
  };
  for (const path of writes) {
    const blocker = parentsOf(path).findLast((parent) => statAt(parent)?.isDirectory() === false);
    if (blocker === undefined) await claim(path);
    else if (!deleted.has(blocker)) lost.add(blocker);
  }
  for (const path of replaced) if (!now.has(path) || skipped.has(path)) lost.add(path);

  // Git calls these unchanged, but a filter or `assume-unchanged` can hide an edit from it.
  const trusted = [...replaced].filter((path) => !lost.has(path) && !now.get(path)?.exact && statAt(path)?.isFile());
  const blobs = await hashFiles(workspace, trusted, false);
  const withoutCr = (bytes: Uint8Array): string => rawText(bytes).replaceAll("\r\n", "\n");
  for (const [index, path] of trusted.entries()) {
    const blob = now.get(path)?.blob ?? "";
    if (blobs[index] === blob) continue;
    const saved = await workspaceBytes(workspace, ["cat-file", "--filters", `--path=${fromRaw(path)}`, blob], {
      env: storeEnv(workspace),
    });
    if (withoutCr(saved) !== withoutCr(await readFile(onDisk(workspace.path, path)))) lost.add(path);
  }
  if (lost.size === 0) return;
  const paths = [...lost].map(fromRaw);
  const names = paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "");
  const message = `Going back would destroy what no snapshot holds (ignored, too large or hidden from git): ${names}. Move that away, then try again.`;
  throw new Fault(409, "would_lose_files", message, { details: { paths } });
}

async function checkOutFiles(workspace: Workspace, commit: string, paths: RawPath[]): Promise<void> {
  if (paths.length === 0) return;
  await using scratch = await temporaryDir(workspace.storeDir);
  const env = { ...storeEnv(workspace), GIT_INDEX_FILE: join(scratch.path, "index") };
  const config = [...UNOBTRUSIVE, "-c", "core.sparseCheckout=false"];
  await workspaceBytes(workspace, [...config, "read-tree", commit], { env });
  await workspaceBytes(workspace, [...config, "checkout-index", "--force", "-z", "--stdin"], {
    env,
    stdin: joinNul(paths),
  });
}

async function writeExact(workspace: Workspace, files: Notes["exact"]): Promise<void> {
  if (files.length === 0) return;
  const stdin = files.map(([, blob]) => `${blob}\n`).join("");
  const output = await workspaceBytes(workspace, ["cat-file", "--batch=%(objectsize)"], {
    env: storeEnv(workspace),
    stdin,
  });
  let offset = 0;
  for (const [path, blob, mode] of files) {
    const start = output.indexOf(0x0a, offset) + 1;
    const size = Number(rawText(output.subarray(offset, start)));
    if (Number.isNaN(size)) throw snapshotMissing(blob);
    offset = start + size + 1;
    const target = onDisk(workspace.path, path);
    await mkdir(onDisk(workspace.path, parentsOf(path)[0] ?? ""), { recursive: true });
    await rm(target, { recursive: true, force: true });
    await writeFile(target, output.subarray(start, start + size), { mode, flag: "wx" });
    await chmod(target, mode);
  }
}
