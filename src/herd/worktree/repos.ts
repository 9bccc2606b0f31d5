import { existsSync, realpathSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { Fault } from "../../base/errors";
import { expandHome, isWithin } from "../../base/files";
import { tryGit } from "../../base/git";
import { writableRoot } from "../../sandbox/agent-files";
import { findDefaultBranch, readRefs, readRemotes, remoteFor } from "./refs";
import type { Branch } from "./wire";

/** Deep enough for `~/go/src/github.com/owner/repo`. */
const SCAN_DEPTH = 5;
/** A home folder can hold millions of folders; the shallowest are read first. */
const SCAN_FOLDERS = 5_000;
const NOT_SCANNED = new Set(["node_modules", "Library", "Applications", "snap", "venv", "__pycache__"]);

/** The main checkout of the repository that `input` lies in. A relative path starts at the root. */
export async function resolveRepo(input: string, repoRoot: string): Promise<string> {
  const root = realFolder(resolve(expandHome(repoRoot)));
  const confine = (path: string): string => {
    if (isWithin(root, path)) return path;
    const cure = "Move it there, or set SHEPHERD_REPO_ROOT to a folder that holds it.";
    throw new Fault(400, "repo_outside_root", `${path} is outside the repository root ${root}. ${cure}`);
  };
  const path = confine(outsideAgentFiles(realFolder(resolve(root, expandHome(input)))));
  const ask = async (dir: string, what: string): Promise<string | null> => {
    const { code, stdout, stderr } = await tryGit(dir, ["rev-parse", "--path-format=absolute", what]);
    if (stderr.includes("dubious ownership")) throw new Fault(400, "not_a_repository", stderr.trim());
    return code === 0 ? stdout.replace(/\n$/, "") : null;
  };
  const commonDir = await ask(path, "--git-common-dir");
  if (commonDir === null) {
    const cure = "Run `git init` there and commit once, or choose another folder.";
    throw new Fault(400, "not_a_repository", `${path} is not a git repository. ${cure}`);
  }
  // A submodule or a separate git directory has another name; a bare repository has only linked checkouts.
  const checkout = basename(commonDir) === ".git" ? dirname(commonDir) : await ask(path, "--show-toplevel");
  if (checkout) return confine(realpathSync(checkout));
  throw new Fault(400, "not_a_repository", `${path} is a bare repository. Clone it, and choose the clone.`);
}

/** A repository that an agent made in its own folders could name programs for git to run, so it is never opened. */
function outsideAgentFiles(path: string): string {
  if (!writableRoot(`${path}/`)) return /^.*?\/\.shepherd-worktrees\/[^/]+/s.exec(path)?.[0] ?? path;
  throw new Fault(400, "not_a_repository", `${path} belongs to a sandbox. Choose another folder.`);
}

function realFolder(path: string): string {
  if (!path.includes("\0") && existsSync(`${path}/.`)) return realpathSync(path);
  throw new Fault(400, "not_a_repository", `There is no folder ${path}. Check the path.`);
}

export async function listRepos(repoRoot: string): Promise<{ path: string; name: string }[]> {
  const root = realFolder(resolve(expandHome(repoRoot)));
  const found: string[] = [];
  const scan = async (dir: string): Promise<string[]> => {
    const entries = await readdir(dir, { withFileTypes: true }).catch(() => []);
    const marker = entries.find(({ name }) => name === ".git");
    if (marker?.isDirectory()) found.push(dir);
    // A home folder is often a repository of dotfiles, with the real ones below it.
    if (marker && dir !== root) return [];
    return entries
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith(".") && !NOT_SCANNED.has(entry.name))
      .map(({ name }) => join(dir, name));
  };
  let level = [root];
  for (let depth = 0, budget = SCAN_FOLDERS; depth <= SCAN_DEPTH; depth++) {
    const folders = level.slice(0, budget);
    budget -= folders.length;
    level = (await Promise.all(folders.map(scan))).flat();
  }
  return found
    .map((path) => ({ path, name: basename(path) }))
    .sort((a, b) => a.name.localeCompare(b.name) || a.path.localeCompare(b.path));
}

export async function defaultBranch(repoPath: string): Promise<string> {
  const [remotes, refs] = await Promise.all([readRemotes(repoPath), readRefs(repoPath)]);
  return findDefaultBranch(repoPath, remotes, refs);
}

/** Local branches and those of the main remote: the default first, then the most recently changed. */
export async function listBranches(repoPath: string): Promise<Branch[]> {
  const [remotes, refs] = await Promise.all([readRemotes(repoPath), readRefs(repoPath)]);
  const defaultName = await findDefaultBranch(repoPath, remotes, refs);
  const prefixes = ["refs/heads/", `refs/remotes/${remoteFor(remotes)}/`];
  const names = [...refs].flatMap(([ref, { target }]) =>
    prefixes.filter((prefix) => !target && ref.startsWith(prefix)).map((prefix) => ref.slice(prefix.length)),
  );
  return [...new Set(names)]
    .map((name) => {
      const [local, remote] = prefixes.map((prefix) => refs.get(prefix + name));
      return {
        name,
        isDefault: name === defaultName,
        local: local !== undefined,
        remote: remote !== undefined,
        checkedOutAt: local?.checkedOutAt || null,
        committedAt: Math.max(local?.committedAt ?? 0, remote?.committedAt ?? 0),
      };
    })
    .sort((a, b) => Number(b.isDefault) - Number(a.isDefault) || b.committedAt - a.committedAt);
}
