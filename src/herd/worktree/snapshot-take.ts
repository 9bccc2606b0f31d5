import type { Stats } from "node:fs";
import { join } from "node:path";
import { Fault } from "../../base/errors";
import { readTextFile, writePrivateFile } from "../../base/files";
import type { Env } from "../../base/subprocess";
import { namesIn, removeTree, statAll, statOf, temporaryDir } from "./disk";
import { copyCheckedIndex } from "./index-cache";
import { joinNul, onDisk, parentsOf, quotePath, type RawPath, splitNul } from "./raw-path";
import { type Notes, packSnapshots, snapshotDir, snapshotObjects, storeEnv } from "./snapshot-store";
import { UNOBTRUSIVE, type Workspace, workspaceBytes, workspaceGit } from "./workspace";

/** Snapshots are taken often, so build output that nobody ignored must not be hashed each time. Smallest files win. */
const FILE_BYTES = 10 << 20;
const TOTAL_BYTES = 100 << 20;
const FILE_COUNT = 10_000;

/** Fixed, so that an unchanged state keeps its id. */
const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Shepherd"],
    [`GIT_${role}_EMAIL`, "shepherd@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

export interface Taken extends Notes {
  commit: string;
  tree: string;
  head: string;
}

/** A path that differs from HEAD or from the index. */
interface Dirty {
  path: RawPath;
  /** Its mode and blob in HEAD, as `update-index --index-info` takes them; none for an untracked file. */
  committed?: string;
  stat?: Stats;
}

/** One that is not `kept` is gone with the next that is. */
export async function takeSnapshot(workspace: Workspace, options = { kept: true }): Promise<Taken> {
  await using scratch = await temporaryDir(workspace.storeDir);
  const env = { ...storeEnv(workspace), GIT_INDEX_FILE: await copyCheckedIndex(workspace, scratch.path) };
  // The LFS filter would keep a copy of each file in the repository.
  const config = [...UNOBTRUSIVE, "-c", `lfs.storage=${join(scratch.path, "lfs")}`, "-c", "core.safecrlf=false"];
  const { head, dirty } = await readDirty(workspace, config, env);
  const { kept, gone, skipped } = chooseFiles(dirty);

  const noBlob = `0 ${"0".repeat(head.length)}`;
  const resets = [
    ...gone.map(({ path }) => `${noBlob}\t${path}`),
    ...skipped.flatMap(({ path, committed }) => (committed ? [`${committed}\t${path}`] : [])),
  ];
  const update = async (flags: string[], records: RawPath[]): Promise<void> => {
    if (records.length === 0) return;
    await workspaceBytes(workspace, [...config, "update-index", "--add", "--replace", "-z", ...flags], {
      env,
      stdin: joinNul(records),
    });
  };
  await update(["--index-info"], resets);
  await update(
    ["--remove", "--stdin"],
    kept.map(({ path }) => path),
  );
  const tree = await workspaceGit(workspace, [...config, "write-tree"], { env });
  const regular = kept.filter(({ stat }) => stat?.isFile());
  const blobs = await hashFiles(
    workspace,
    regular.map(({ path }) => path),
    true,
  );
  const notes: Notes = {
    skipped: skipped.map(({ path }) => path),
    exact: regular.map(({ path, stat }, index) => [path, blobs[index] ?? "", (stat?.mode ?? 0) & 0o777]),
  };
  const commit = await workspaceGit(
    workspace,
    ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--no-gpg-sign", "-p", head, tree],
    {
      env: { ...env, ...IDENTITY },
      stdin: `Snapshot\n\n${JSON.stringify(notes)}\n`,
    },
  );
  const taken = { commit, tree, head, ...notes };
  if (options.kept) await keep(workspace, taken);
  return taken;
}

/** The ids of files as they are on disk, past any filter. */
export async function hashFiles(workspace: Workspace, paths: RawPath[], store: boolean): Promise<string[]> {
  if (paths.length === 0) return [];
  const stdin = Buffer.from(paths.map((path) => `${quotePath(path)}\n`).join(""), "latin1");
  const args = ["hash-object", "--no-filters", "--stdin-paths", ...(store ? ["-w"] : [])];
  return (await workspaceGit(workspace, args, { env: storeEnv(workspace), stdin })).split("\n");
}

async function readDirty(workspace: Workspace, config: string[], env: Env): Promise<{ head: string; dirty: Dirty[] }> {
  const flags = [
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=dirty",
  ];
  const records = splitNul(await workspaceBytes(workspace, [...config, "status", ...flags], { env }));
  const head = /^# branch\.oid ([0-9a-f]+)$/.exec(records[0] ?? "")?.[1];
  if (!head) throw new Fault(409, "no_commit", "The worktree's branch has no commit yet. Commit once, then try again.");
  const committed = new Map<RawPath, string | undefined>();
  for (const record of records) {
    const fields = record.split(" ");
    if (fields[0] === "1") committed.set(fields.slice(8).join(" "), `${fields[3]} ${fields[6]}`);
    if (fields[0] === "u") committed.set(fields.slice(10).join(" "), `${fields[4]} ${fields[8]}`);
    if (fields[0] === "?" && !committed.has(record.slice(2))) committed.set(record.slice(2), undefined);
  }
  // A path below a folder that became a link must not be read through the link.
  const isLink = (path: RawPath): boolean => statOf(onDisk(workspace.path, path))?.isSymbolicLink() ?? false;
  const links = new Set([...new Set([...committed.keys()].flatMap(parentsOf))].filter(isLink));
  const dirty: Dirty[] = [];
  for await (const batch of statAll(workspace.path, [...committed.keys()].sort())) {
    for (const [path, stat] of batch) {
      const reachable = !parentsOf(path).some((parent) => links.has(parent));
      const nested = stat?.isDirectory() && statOf(onDisk(workspace.path, `${path}/.git`));
      dirty.push({
        path,
        committed: committed.get(path),
        stat: reachable && (nested || !stat?.isDirectory()) ? stat : undefined,
      });
    }
  }
  return { head, dirty };
}

function chooseFiles(dirty: Dirty[]): Record<"kept" | "gone" | "skipped", Dirty[]> {
  const kept = new Set<Dirty>();
  let room = TOTAL_BYTES;
  const sizeOf = ({ stat }: Dirty): number => stat?.size ?? 0;
  const untracked = ({ committed }: Dirty): number => (committed ? 0 : 1);
  const files = dirty.filter(({ stat }) => stat?.isSymbolicLink() || (stat?.isFile() && stat.mode & 0o400));
  for (const file of files.sort((a, b) => untracked(a) - untracked(b) || sizeOf(a) - sizeOf(b))) {
    if (kept.size === FILE_COUNT || sizeOf(file) > Math.min(FILE_BYTES, room)) continue;
    kept.add(file);
    room -= sizeOf(file);
  }
  return {
    kept: dirty.filter((file) => kept.has(file)),
    gone: dirty.filter(({ stat }) => !stat),
    skipped: dirty.filter((file) => file.stat && !kept.has(file)),
  };
}

/** Packs what the snapshot adds to the one before it, including what it only borrowed from the repository. */
async function keep(workspace: Workspace, taken: Taken): Promise<void> {
  const file = join(snapshotDir(workspace), "latest");
  const [latest, ...latestBlobs] = readTextFile(file)?.split("\n") ?? [];
  if (latest !== taken.commit) {
    const blobs = taken.exact.map(([, blob]) => blob);
    const held = latest ? [latest, `${latest}^{tree}`, ...latestBlobs] : [];
    await packSnapshots(workspace, [taken.commit, ...blobs, ...held.map((id) => `^${id}`)]);
    writePrivateFile(file, [taken.commit, ...blobs].join("\n"));
  }
  const loose = namesIn(snapshotObjects(workspace)).filter((name) => name.length === 2);
  await Promise.all(loose.map((name) => removeTree(join(snapshotObjects(workspace), name))));
}
