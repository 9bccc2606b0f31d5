import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Fault } from "../../base/errors";
import { makePrivateDir, readTextFile } from "../../base/files";
import { git, tryGit } from "../../base/git";
import type { Env } from "../../base/subprocess";
import { findRegistration, lastCheckout, OWNER_FILE, ownership } from "./checkout";
import { namesIn, removeTree, statOf, syncToDisk, temporaryDir } from "./disk";
import { onDisk, type RawPath } from "./raw-path";
import { lastingCommit } from "./refs";
import { saveFiles, walk } from "./save-files";
import { isSealed, type Manifest, readManifest, savePath, writeManifest } from "./saved";
import { privateObjects } from "./snapshot-store";
import { FULL_STATUS } from "./status";
import { writeTar } from "./tar";
import { commonDirOf, tryWorkspaceGit, UNOBTRUSIVE, type Workspace, workspaceGit } from "./workspace";

/** What ties a git directory to one place or one process. */
const NOT_SAVED = new Set(["gitdir", "commondir", "locked", "FETCH_HEAD", OWNER_FILE]);
const IN_PROGRESS = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer"];

type Position = Pick<Manifest, "branch" | "tip" | "head" | "detached">;

export async function save(workspace: Workspace): Promise<void> {
  if (isSealed(workspace)) return;
  const { repoPath, path } = workspace;
  const foreign = ownership(workspace) === "foreign";
  const hasFiles = !foreign && statOf(path) !== undefined;
  if (!existsSync(join(commonDirOf(repoPath), "objects"))) {
    if (!hasFiles) return;
    throw repoMissing(workspace);
  }
  if (hasFiles) refuseOwnRepository(workspace);
  const registered = foreign ? undefined : findRegistration(workspace);
  const gitDir = registered && existsSync(join(registered, "HEAD")) ? registered : undefined;
  // What is gone by now is carried over from an earlier save.
  const earlier = readManifest(workspace);
  if (earlier && !gitDir && !hasFiles) return;
  makePrivateDir(savePath(workspace));
  await using scratch = await temporaryDir(workspace.storeDir);
  const env = gitDir
    ? { GIT_DIR: gitDir }
    : { GIT_DIR: commonDirOf(repoPath), GIT_INDEX_FILE: join(scratch.path, "index") };
  try {
    const position = (!gitDir && earlier) || (await readPosition(workspace, gitDir));
    const [checkout = position.head] = await existing(repoPath, [lastCheckout(workspace)?.commit ?? ""]);
    const state = gitDir ? await saveGitDir(workspace, gitDir) : null;
    await saveObjects(
      workspace,
      [position.tip, position.head, checkout, workspace.baseCommit, ...(state?.ids ?? [])],
      env,
    );
    if (hasFiles && !gitDir) await workspaceGit(workspace, [...UNOBTRUSIVE, "read-tree", position.head], { env });
    const files = hasFiles ? await saveFiles(workspace, checkout, env) : (earlier?.files ?? null);
    const uncommitted =
      (await hasUncommitted(workspace, gitDir, hasFiles, position.head, env)) ||
      (!(hasFiles && gitDir) && earlier?.uncommitted === true);
    await writeManifest(workspace, { ...position, uncommitted, files, gitTar: state?.tar ?? earlier?.gitTar ?? null });
  } finally {
    const kept = readManifest(workspace);
    const wanted = kept ? ["manifest.json", "objects", kept.gitTar, kept.files?.tar] : [];
    for (const name of namesIn(savePath(workspace)))
      if (!wanted.includes(name)) await removeTree(savePath(workspace, name));
  }
}

export function repoMissing({ repoPath, path }: Workspace): Fault {
  const message = `The repository ${repoPath} is gone, so the work in ${path} cannot be saved. Put the repository back, or move that folder away.`;
  return new Fault(409, "repo_missing", message);
}

export function refuseOwnRepository({ path, repoPath }: Workspace): void {
  if (path !== repoPath && !statOf(join(path, ".git"))?.isDirectory()) return;
  throw new Fault(
    409,
    "not_a_worktree",
    `${path} is a repository of its own, which Shepherd does not remove. Move it away, then archive the session.`,
  );
}

async function readPosition(workspace: Workspace, gitDir: string | undefined): Promise<Position> {
  const ask = async (...args: string[]): Promise<string | undefined> => {
    const { code, stdout } = await tryGit(workspace.repoPath, args, { env: { GIT_DIR: gitDir } });
    return code === 0 ? stdout.trim() : undefined;
  };
  const attached = gitDir && (await ask("symbolic-ref", "-q", "HEAD"));
  const rebased =
    gitDir &&
    rebaseHeadFiles(gitDir)
      .map(readTextFile)
      .find((ref) => ref?.startsWith("refs/heads/"));
  const ref = (attached || rebased || `refs/heads/${workspace.branch}`).trim();
  const tip = await ask("rev-parse", "-q", "--verify", ref);
  const head = (gitDir && (await ask("rev-parse", "-q", "--verify", "HEAD"))) || tip || workspace.baseCommit;
  return { branch: ref.replace("refs/heads/", ""), tip: tip ?? head, head, detached: Boolean(gitDir && !attached) };
}

/** Where a rebase notes the branch that it will move when it ends. */
export function rebaseHeadFiles(gitDir: string): string[] {
  return ["rebase-merge", "rebase-apply"]
    .map((dir) => join(gitDir, dir, "head-name"))
    .filter((file) => existsSync(file));
}

/** Also gives all that looks like an object's id in it: the reflog, merge heads, a rebase's plan, an autostash. */
async function saveGitDir(workspace: Workspace, gitDir: string): Promise<{ tar: string; ids: string[] }> {
  const paths: RawPath[] = [];
  const texts: RawPath[] = [];
  await walk(gitDir, (path, stat) => {
    if (NOT_SAVED.has(path) || (path.endsWith(".lock") && stat.isFile())) return false;
    paths.push(path);
    if (stat.isFile() && !/^(modules\/|lfs\/|index$|sharedindex\.)/.test(path)) texts.push(path);
    return true;
  });
  const ids = new Set<string>();
  for (const path of texts) {
    for (const [id] of (await readFile(onDisk(gitDir, path), "latin1")).matchAll(/\b[0-9a-f]{7,64}\b/g)) ids.add(id);
  }
  const tar = `git-${crypto.randomUUID()}.tar`;
  await writeTar(savePath(workspace, tar), gitDir, paths);
  return { tar, ids: [...ids] };
}

async function existing(repoPath: string, ids: string[]): Promise<string[]> {
  const stdin = ids
    .filter((id) => /[1-9a-f]/.test(id))
    .map((id) => `${id}\n`)
    .join("");
  const found = await git(repoPath, ["cat-file", "--batch-check=%(objectname)"], { stdin });
  return found.split("\n").filter((line) => /^[0-9a-f]+$/.test(line));
}

/** Packs the commits and staged files that nothing may keep alive in the repository. Earlier packs stay. */
async function saveObjects(workspace: Workspace, ids: string[], env: Env): Promise<void> {
  const { repoPath } = workspace;
  const [tips, lasting] = await Promise.all([existing(repoPath, ids), lastingCommit(repoPath, workspace.branch)]);
  const stdin = [...tips, ...(lasting ? [`^${lasting}`, `^${lasting}^{tree}`] : []), ""].join("\n");
  const listing = [
    "rev-list",
    "--objects",
    "--no-object-names",
    "--missing=allow-promisor",
    "--single-worktree",
    "--indexed-objects",
    "--stdin",
  ];
  const objects = await git(repoPath, [...UNOBTRUSIVE, ...listing], { env, stdin });
  if (!objects) return;
  // Git drafts a pack in its object directory, which therefore must not be the repository's.
  const store = privateObjects(repoPath, savePath(workspace, "objects"));
  const packs = savePath(workspace, "objects", "pack");
  const id = await git(repoPath, ["-c", "pack.packSizeLimit=0", "pack-objects", "-q", join(packs, "pack")], {
    env: store,
    stdin: `${objects}\n`,
  });
  await git(repoPath, ["index-pack", "--verify", join(packs, `pack-${id}.pack`)], { env: store });
  for (const name of [`pack-${id}.pack`, `pack-${id}.idx`, ".", ".."]) await syncToDisk(join(packs, name));
}

async function hasUncommitted(
  workspace: Workspace,
  gitDir: string | undefined,
  hasFiles: boolean,
  head: string,
  env: Env,
): Promise<boolean> {
  if (!gitDir) return hasFiles;
  if (IN_PROGRESS.some((name) => existsSync(join(gitDir, name)))) return true;
  const hasSubmodules = existsSync(join(gitDir, "modules"));
  if (!hasFiles)
    return (
      hasSubmodules ||
      (await tryGit(workspace.repoPath, ["diff-index", "--cached", "--quiet", head, "--"], { env })).code !== 0
    );
  const unpushedInSubmodules = [
    "submodule",
    "--quiet",
    "foreach",
    "--recursive",
    "git rev-list -1 --all --not --remotes --tags",
  ];
  for (const args of hasSubmodules ? [FULL_STATUS, unpushedInSubmodules] : [FULL_STATUS]) {
    const { code, bytes } = await tryWorkspaceGit(workspace, args, { env });
    if (code !== 0 || bytes.length > 0) return true;
  }
  return false;
}
