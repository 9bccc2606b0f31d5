// The one thing that leaves a confined worktree for the repository: the commits of its recorded branch.
import { createReadStream, existsSync } from "node:fs";
import { copyFile, mkdir, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { readTextFile, writePrivateFile } from "../../base/files";
import { git, tryGit } from "../../base/git";
import { log } from "../../base/log";
import { shellQuote } from "../../base/programs";
import { Serial } from "../../base/serial";
import { pinWithin } from "../../sandbox/agent-files";
import { CHECKOUT_TIMEOUT_MS, findRegistration, ownership } from "./checkout";
import { privateGitDir } from "./enclosure";
import { inside } from "./inside";
import { joinNul, splitNul } from "./raw-path";
import { readRefs } from "./refs";
import {
  type Confined,
  commonDirOf,
  copyIndexFile,
  isConfined,
  tryWorkspaceGit,
  UNOBTRUSIVE,
  type Workspace,
} from "./workspace";

const imports = new Serial();

/** Where the repository's branch stood when it last agreed with the private one. */
const markFile = ({ storeDir }: Workspace): string => join(storeDir, "imported");

/** The commit of the session's branch in the repository. A confined session's new commits are brought there first. */
export async function branchCommit(workspace: Workspace): Promise<string> {
  if (isConfined(workspace)) return imports.run(workspace.storeDir, () => importBranch(workspace));
  return git(workspace.repoPath, ["rev-parse", "--verify", `refs/heads/${workspace.branch}`]);
}

/** For callers that do not depend on it: commits that cannot be imported stay in the private git directory. */
export function tryImport(workspace: Confined): Promise<string | undefined> {
  return branchCommit(workspace).catch((error) => void log.warn(`Importing ${workspace.branch} failed`, error));
}

async function importBranch(workspace: Confined): Promise<string> {
  const { repoPath, branch } = workspace;
  const ref = `refs/heads/${branch}`;
  const [tip, refs] = await Promise.all([privateTip(workspace), readRefs(repoPath, [ref])]);
  const [outer, imported] = [refs.get(ref), readTextFile(markFile(workspace))];
  if (outer && outer.commit !== imported && outer.commit !== tip) {
    const name = `outside/${branch}`;
    await inside(
      workspace,
      { operation: "setRefs", args: [], refs: [[`refs/remotes/${name}`, outer.commit]] },
      z.void(),
    );
    if (tip === imported) return outer.commit;
    await fetchCommit(workspace, tip);
    if ((await tryGit(repoPath, ["merge-base", "--is-ancestor", outer.commit, tip])).code !== 0) {
      const cure = `Have the agent merge or rebase onto ${name}.`;
      throw new Fault(409, "branch_diverged", `${branch} has changed both in the sandbox and outside it. ${cure}`);
    }
  } else if (outer?.commit !== tip) await fetchCommit(workspace, tip);
  if (outer?.commit !== tip) {
    if (outer?.checkedOutAt && outer.checkedOutAt !== workspace.path) {
      const message = `${branch} is checked out in ${outer.checkedOutAt}. Switch that folder to another branch.`;
      throw new Fault(409, "branch_checked_out", message);
    }
    await git(repoPath, ["update-ref", "-m", "Import from the sandbox", ref, tip, outer?.commit ?? ""]);
  }
  if (imported !== tip) await markImported(workspace, tip);
  return tip;
}

async function privateTip(workspace: Confined): Promise<string> {
  const args = ["rev-parse", "-q", "--verify", `refs/heads/${workspace.branch}^{commit}`];
  const env = { GIT_DIR: commonDirOf(workspace.repoPath), GIT_WORK_TREE: undefined };
  const { stdout, stderr } = await tryWorkspaceGit(workspace, args, { env });
  if (/^([0-9a-f]{40}|[0-9a-f]{64})\n$/.test(stdout)) return stdout.trim();
  const cure = stderr.trim().slice(-500) || "Have the agent make it again at its work.";
  throw new Fault(409, "branch_missing", `The sandbox has no branch ${workspace.branch}. ${cure}`);
}

/** As from any remote that is not trusted: each object is checked, and no ref is written. */
async function fetchCommit(workspace: Confined, commit: string): Promise<void> {
  const { repoPath } = workspace;
  const { argv, env } = workspace.confined(workspace);
  const variables = Object.entries({ ...env, GIT_PROTOCOL: "version=2" }).map((pair) => pair.join("="));
  const uploadPack = shellQuote(["env", "-i", ...variables, ...argv, "git", "upload-pack"]);
  const config = ["fetch.fsckObjects=true", "protocol.version=2", "protocol.file.allow=always"];
  const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
  const source = [`--upload-pack=${uploadPack}`, commonDirOf(repoPath), commit];
  await git(repoPath, [...config.flatMap((setting) => ["-c", setting]), "fetch", ...quietly, ...source], {
    timeoutMs: CHECKOUT_TIMEOUT_MS,
  });
  await git(repoPath, ["rev-list", "--quiet", "--objects", "--missing=allow-promisor", commit, "--not", "--all"]);
  await importLargeFiles(workspace);
}

/** Git LFS files, each only if its content has the hash that names it. */
async function importLargeFiles(workspace: Confined): Promise<void> {
  const gitDir = privateGitDir(workspace);
  const below = async (dir: string, pattern: RegExp): Promise<string[]> =>
    (await readdir(join(gitDir, dir)).catch(() => []))
      .filter((name) => pattern.test(name))
      .map((name) => join(dir, name));
  let paths = ["lfs/objects"];
  for (const pattern of [/^[0-9a-f]{2}$/, /^[0-9a-f]{2}$/, /^[0-9a-f]{64}$/]) {
    paths = (await Promise.all(paths.map((dir) => below(dir, pattern)))).flat();
  }
  for (const path of paths) {
    const target = join(commonDirOf(workspace.repoPath), path);
    if (existsSync(target)) continue;
    const draft = `${target}.${crypto.randomUUID()}.tmp`;
    await pinWithin(gitDir, join(gitDir, path), async (source) => {
      await mkdir(dirname(target), { recursive: true });
      await copyFile(source, draft);
      const hasher = new Bun.CryptoHasher("sha256");
      for await (const chunk of createReadStream(draft)) hasher.update(chunk);
      if (path.endsWith(hasher.digest("hex"))) await rename(draft, target);
    }).finally(() => rm(draft, { force: true }));
  }
}

export async function markImported(workspace: Workspace, commit: string): Promise<void> {
  await mirrorIndex(workspace, commit);
  writePrivateFile(markFile(workspace), commit);
}

/**
 * Brings the repository's own index of the worktree to `commit`, so that a person's `git status` there is true.
 * Submodules are marked as unchanged: git would otherwise run in them, with a configuration that the agent wrote.
 */
export async function mirrorIndex(workspace: Workspace, commit: string): Promise<void> {
  const gitDir = ownership(workspace) === "ours" ? findRegistration(workspace) : undefined;
  if (!gitDir) return;
  const [index, draft] = [join(gitDir, "index"), join(gitDir, "index.draft")];
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir, GIT_INDEX_FILE: draft };
  const config = [...UNOBTRUSIVE, "-c", "core.sparseCheckout=false"];
  await copyIndexFile(index, draft);
  await git(gitDir, [...config, "read-tree", "-i", "--reset", "--no-recurse-submodules", commit], { env });
  const entries = splitNul((await tryGit(gitDir, [...config, "ls-files", "-sz"], { env })).bytes);
  const submodules = entries.filter((entry) => entry.startsWith("160000")).map((entry) => entry.replace(/^.*?\t/, ""));
  if (submodules.length > 0) {
    const stdin = joinNul(submodules);
    await git(gitDir, [...config, "update-index", "--assume-unchanged", "-z", "--stdin"], { env, stdin });
  }
  await rename(draft, index);
}
