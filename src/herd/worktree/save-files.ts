// Finds what a fresh checkout would not bring back. Git's word is not enough for that: filters, `assume-unchanged`
// and file modes all hide changes from it. So a file is left out only if it has not been touched since the checkout.
import type { Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Env } from "../../base/subprocess";
import { lastCheckout } from "./checkout";
import { statAll } from "./disk";
import { fromRaw, onDisk, parentsOf, type RawPath, rawText, splitNul } from "./raw-path";
import { type Manifest, savePath } from "./saved";
import { writeTar } from "./tar";
import { commonDirOf, readPointer, tryWorkspaceGit, UNOBTRUSIVE, type Workspace, workspaceBytes } from "./workspace";

/** Folders that tools rebuild. One is left out only if git ignores it and tracks nothing in it. */
const CACHES = new Set([
  "node_modules",
  ".pnpm-store",
  ".next",
  ".nuxt",
  ".svelte-kit",
  ".turbo",
  ".parcel-cache",
  ".vite",
  ".angular",
  "__pycache__",
  ".venv",
  ".tox",
  ".nox",
  ".mypy_cache",
  ".pytest_cache",
  ".ruff_cache",
  ".gradle",
  ".dart_tool",
  ".zig-cache",
  ".stack-work",
]);
/** Cargo and others mark their caches with this file, whatever the folder's name. */
const CACHE_TAG = "CACHEDIR.TAG";

/** Visits everything below `root` but sockets, and enters the folders for which `visit` says so. */
export async function walk(
  root: string,
  visit: (path: RawPath, stat: Stats) => boolean,
  enter: (dir: RawPath, names: RawPath[]) => Promise<boolean> = async () => true,
): Promise<void> {
  const pending = [""];
  for (let dir = pending.pop(); dir !== undefined; dir = pending.pop()) {
    const names = (await readdir(onDisk(root, dir), { encoding: "buffer" })).map(rawText);
    if (!(await enter(dir, names))) continue;
    for await (const batch of statAll(
      root,
      names.map((name) => (dir ? `${dir}/${name}` : name)),
    )) {
      for (const [path, stat] of batch)
        if (stat && !stat.isSocket() && visit(path, stat) && stat.isDirectory()) pending.push(path);
    }
  }
}

/** `env` points git at the worktree's git directory and index, or at stand-ins for them. */
export async function saveFiles(workspace: Workspace, commit: string, env: Env): Promise<Manifest["files"]> {
  const ask = async (...args: string[]): Promise<RawPath[]> =>
    splitNul(await workspaceBytes(workspace, [...UNOBTRUSIVE, ...args], { env }));
  const [committed, differing] = await Promise.all([
    ask("ls-tree", "-rz", "--name-only", commit),
    // A file keeps its change time when its folder is moved, and clocks get set back; git notices both.
    ask("diff-index", "-z", "--name-only", "--ignore-submodules=all", commit, "--"),
  ]);
  const checkout = lastCheckout(workspace);
  const checkedOutAt = checkout?.commit === commit ? checkout.at : 0;
  const [stale, changed] = [new Set(committed), new Set(differing)];
  const paths: RawPath[] = [];
  const submodules: { path: string; gitDir: string }[] = [];
  const registrations = join(commonDirOf(workspace.repoPath), "worktrees");
  const repositories = new Map<RawPath, Promise<Set<RawPath>> | null>([["", null]]);

  const isIgnored = (dir: RawPath): Promise<boolean> => {
    const chain = [dir, ...parentsOf(dir)];
    const top = chain.slice(1).find((parent) => repositories.has(parent)) ?? "";
    const ignored = repositories.get(top) ?? ignoredFolders(workspace, top, env);
    repositories.set(top, ignored);
    return ignored.then((folders) => chain.some((each) => folders.has(each)));
  };
  const enter = async (dir: RawPath, names: RawPath[]): Promise<boolean> => {
    if (dir === "") return true;
    if (names.includes(".git")) {
      repositories.set(dir, null);
      const target = readPointer(join(workspace.path, fromRaw(dir), ".git"));
      const gitDir = target && /^[^./][^/]*\/(modules\/.*)/s.exec(relative(registrations, target))?.[1];
      if (gitDir) submodules.push({ path: fromRaw(dir), gitDir });
    } else if (CACHES.has(dir.slice(dir.lastIndexOf("/") + 1)) || names.includes(CACHE_TAG)) {
      if (await isIgnored(dir)) return false;
    }
    paths.push(dir);
    return true;
  };
  const visit = (path: RawPath, stat: Stats): boolean => {
    if (path === ".git") return false;
    if (stat.isDirectory()) return true;
    if (!(stat.ctimeMs < checkedOutAt && !changed.has(path) && stale.delete(path))) paths.push(path);
    return false;
  };
  await walk(workspace.path, visit, enter);
  const tar = `files-${crypto.randomUUID()}.tar`;
  await writeTar(savePath(workspace, tar), workspace.path, paths);
  return { commit, stale: [...stale], tar, submodules };
}

/** The folders that the repository at `top` ignores whole; none when git cannot tell. */
async function ignoredFolders(workspace: Workspace, top: RawPath, env: Env): Promise<Set<RawPath>> {
  const args = [...UNOBTRUSIVE, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const nested = { GIT_DIR: ".git", GIT_WORK_TREE: "." };
  const { code, bytes } = await (top
    ? tryWorkspaceGit(workspace, ["-C", `./${fromRaw(top)}`, ...args], { env: nested })
    : tryWorkspaceGit(workspace, args, { env }));
  const folders = code === 0 ? splitNul(bytes).filter((path) => path.endsWith("/")) : [];
  return new Set(folders.map((path) => (top ? `${top}/` : "") + path.slice(0, -1)));
}
