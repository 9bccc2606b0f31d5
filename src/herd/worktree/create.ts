import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Fault } from "../../base/errors";
import { makePrivateDir, readTextFile } from "../../base/files";
import { git, tryGit } from "../../base/git";
import { markImported } from "./branch-import";
import {
  CHECKOUT_TIMEOUT_MS,
  checkOut,
  exclusively,
  findRegistration,
  isEmptyShell,
  moveToTrash,
  ownership,
  register,
  repoChanges,
  requireLfs,
  unregister,
  updateSubmodules,
} from "./checkout";
import { copyFromMainCheckout } from "./copy";
import { statOf } from "./disk";
import { innerStoreDir } from "./enclosure";
import { makePrivateGit } from "./private-git";
import {
  branchInTheWay,
  fetchBranch,
  findBaseTip,
  isBranchName,
  learnDefaultBranch,
  type Refs,
  readRefs,
  readRemotes,
  remoteFor,
} from "./refs";
import { defaultBranch } from "./repos";
import { isSealed } from "./saved";
import { commonDirOf, gitDirOf, requireGitDir, tryWorkspaceGit, type Workspace, workspaceGit } from "./workspace";

/** With a repository's name of at most 4 bytes a character, a folder's name stays under the limit of 255 bytes. */
const REPO_NAME_CHARACTERS = 32;
const TASK_NAME_CHARACTERS = 80;

export interface Base {
  baseBranch: string;
  baseCommit: string;
}

export interface WorkspacePlan extends Workspace {
  name: string;
  createsBranch: boolean;
}

export interface PlanRequest {
  repoPath: string;
  name: string;
  base: Base;
  storeDir: string;
  /** An existing local or remote branch to take over. */
  branch?: string;
  taken: (name: string) => boolean;
}

export async function resolveBase(
  repoPath: string,
  baseBranch: string | undefined,
  baseCommit?: string,
): Promise<Base & { fetchFailed: boolean }> {
  if (baseBranch === undefined) await learnDefaultBranch(repoPath);
  const branch = baseBranch ?? (await defaultBranch(repoPath));
  const tip = isBranchName(branch) ? await findBaseTip(repoPath, branch, true) : null;
  if (!tip?.commit) {
    const short = await withoutRemote(repoPath, branch);
    if (short !== branch) return resolveBase(repoPath, short, baseCommit);
    if ((await readRefs(repoPath)).size === 0) {
      throw new Fault(
        422,
        "repo_empty",
        `${repoPath} has no commits on any branch. Make a first commit, then start the task.`,
      );
    }
    const unreachable = tip?.fetchFailed ? ", and its remote could not be reached" : "";
    const cure = `Name an existing branch as the base, such as "${await defaultBranch(repoPath)}".`;
    throw new Fault(422, "base_not_found", `${repoPath} has no branch "${branch}"${unreachable}. ${cure}`);
  }
  const commit = baseCommit === undefined ? tip.commit : await resolveCommit(repoPath, baseCommit);
  return { baseBranch: branch, baseCommit: commit, fetchFailed: tip.fetchFailed };
}

async function resolveCommit(repoPath: string, name: string): Promise<string> {
  const found = await tryGit(repoPath, ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`]);
  if (found.code === 0) return found.stdout.trim();
  throw new Fault(422, "base_not_found", `${repoPath} has no commit ${name}. Fetch it, or leave the base commit out.`);
}

/** People write `origin/main` for `main`. */
async function withoutRemote(repoPath: string, branch: string): Promise<string> {
  const remote = (await readRemotes(repoPath)).names.find((name) => branch.startsWith(`${name}/`));
  return remote ? branch.slice(remote.length + 1) : branch;
}

/** Chooses a branch and a folder, and makes neither. */
export async function planWorkspace(request: PlanRequest): Promise<WorkspacePlan> {
  const { repoPath, base, storeDir } = request;
  const existing = request.branch === undefined ? undefined : await findBranchToTakeOver(repoPath, request.branch);
  const refs = await readRefs(repoPath);
  const repoName = [...basename(repoPath)].slice(0, REPO_NAME_CHARACTERS).join("");
  for (const name of numbered(request.name)) {
    const path = join(dirname(repoPath), ".shepherd-worktrees", `${repoName}-${name}`);
    const branch = existing ?? ownBranch(refs, name);
    if (request.taken(name) || statOf(path) || findRegistration({ repoPath, path })) continue;
    if (!existing && isTaken(refs, branch)) continue;
    return {
      repoPath,
      path,
      branch,
      baseBranch: base.baseBranch,
      baseCommit: base.baseCommit,
      storeDir,
      name,
      createsBranch: !existing,
    };
  }
  throw noFreeName(request.name);
}

/** A name that is safe as a folder and as a branch, then the same with -2, -3 and so on. */
function* numbered(name: string): Generator<string> {
  const slug =
    name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, TASK_NAME_CHARACTERS)
      .replace(/^-|-$/g, "") || "task";
  yield slug;
  for (let number = 2; number < 100_000; number++) yield `${slug}-${number}`;
}

function noFreeName(name: string): Fault {
  return new Fault(409, "name_taken", `Every name like "${name}" is taken. Choose another.`);
}

function ownBranch(refs: Refs, name: string): string {
  return refs.has("refs/heads/shepherd") ? `shepherd-${name}` : `shepherd/${name}`;
}

/** A name left on a remote counts too: the first push would be refused, or would land on an old pull request. */
function isTaken(refs: Refs, branch: string): boolean {
  const asLocal = [...refs.keys()].map((ref) => ref.replace(/^refs\/remotes\/[^/]+\/(?=.*\/)/, "refs/heads/"));
  return branchInTheWay(asLocal, branch) !== undefined;
}

async function findBranchToTakeOver(repoPath: string, branch: string): Promise<string> {
  const local = (await readRefs(repoPath, [`refs/heads/${branch}`])).get(`refs/heads/${branch}`);
  if (local?.checkedOutAt) {
    const cure = existsSync(local.checkedOutAt)
      ? "Switch that folder to another branch, or archive its session."
      : "That folder is gone: archive its session, or run `git worktree prune`.";
    throw new Fault(
      409,
      "branch_checked_out",
      `The branch "${branch}" is checked out in ${local.checkedOutAt}. ${cure}`,
    );
  }
  if (local) return branch;
  const short = await withoutRemote(repoPath, branch);
  if (short !== branch) {
    await fetchBranch(repoPath, branch.slice(0, -short.length - 1), short);
    return findBranchToTakeOver(repoPath, short);
  }
  if (isBranchName(branch)) {
    const remote = remoteFor(await readRemotes(repoPath));
    if (remote) await fetchBranch(repoPath, remote, branch);
    if (await remoteBranch(repoPath, branch)) return branch;
  }
  throw new Fault(
    422,
    "branch_not_found",
    `Neither ${repoPath} nor its remote has a branch "${branch}". Check its name.`,
  );
}

async function remoteBranch(repoPath: string, branch: string): Promise<{ remote: string; commit: string } | null> {
  const [remotes, refs] = await Promise.all([readRemotes(repoPath), readRefs(repoPath)]);
  for (const remote of [remoteFor(remotes) ?? "", ...remotes.names]) {
    const ref = refs.get(`refs/remotes/${remote}/${branch}`);
    if (ref) return { remote, commit: ref.commit };
  }
  return null;
}

/** On any failure, nothing remains. */
export function createWorkspace(plan: WorkspacePlan, { copy }: { copy: string[] }): Promise<void> {
  return exclusively(plan, () => create(plan, copy));
}

async function create(plan: WorkspacePlan, copy: string[]): Promise<void> {
  if (statOf(plan.path)) throw new Fault(409, "name_taken", `${plan.path} already exists. Start the task again.`);
  if (isSealed(plan)) throw new Fault(409, "archived", "This session's worktree was archived. Restore it instead.");
  let madeBranch = false;
  try {
    if (plan.createsBranch) {
      await repoChanges.run(plan.repoPath, () =>
        git(plan.repoPath, ["branch", "--no-track", plan.branch, plan.baseCommit]),
      );
      madeBranch = true;
    } else madeBranch = await makeLocalBranch(plan);
    await requireLfs(plan.repoPath, `refs/heads/${plan.branch}`);
    await register(plan, [plan.branch]);
    // No agent has written here yet, and submodules and large files may need the user's credentials.
    const fresh = { ...plan, confined: undefined };
    const commit = await checkOut(fresh);
    await updateSubmodules(fresh);
    await copyFromMainCheckout(fresh, copy);
    if (plan.confined) {
      await makePrivateGit(fresh, `ref: refs/heads/${plan.branch}`);
      await rename(join(plan.storeDir, "checkout"), join(makePrivateDir(innerStoreDir(plan)), "checkout"));
      await markImported(plan, commit);
    }
    await runCheckoutHook(plan, commit);
  } catch (cause) {
    await removeUnstarted(plan);
    if (madeBranch) await repoChanges.run(plan.repoPath, () => deleteFreshBranch(plan));
    throw cause;
  }
}

async function deleteFreshBranch({ repoPath, branch }: Workspace): Promise<void> {
  if ((await tryGit(repoPath, ["branch", "-D", branch])).code === 0) return;
  // Git needs free space to delete a branch, and a full disk may be why the start failed.
  for (const dir of ["refs/heads", "logs/refs/heads"])
    await rm(join(commonDirOf(repoPath), dir, branch), { force: true });
}

/** Gives a branch that only a remote has its local twin. False when there already is one. */
async function makeLocalBranch({ repoPath, branch }: Workspace): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const source = (await readRefs(repoPath, [ref])).has(ref) ? null : await remoteBranch(repoPath, branch);
  if (!source) return false;
  await repoChanges.run(repoPath, async () => {
    // Not `--track`, which a single-branch clone refuses.
    await git(repoPath, ["config", `branch.${branch}.remote`, source.remote]);
    await git(repoPath, ["config", `branch.${branch}.merge`, ref]);
    await git(repoPath, ["branch", "--no-track", branch, source.commit]);
  });
  return true;
}

async function runCheckoutHook(workspace: Workspace, commit: string): Promise<void> {
  const args = ["hook", "run", "--ignore-missing", "post-checkout", "--", "0".repeat(commit.length), commit, "1"];
  const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined };
  const result = await tryWorkspaceGit(workspace, args, { env, timeoutMs: CHECKOUT_TIMEOUT_MS });
  if (result.code === 0) return;
  const problem = result.timedOut ? "took too long" : `failed with exit ${result.code}`;
  const message = `The repository's post-checkout hook ${problem}. Make it pass in a new worktree, then try again.`;
  throw new Fault(502, "hook_failed", `${message}\n${result.stderr}`.trim());
}

async function removeUnstarted(workspace: Workspace): Promise<void> {
  if (ownership(workspace) === "ours" || (await isEmptyShell(workspace))) await moveToTrash(workspace);
  await unregister(workspace);
}

/** Undoes a start whose agent never ran. A branch that has gained a commit stays. */
export async function discardWorkspace(plan: Workspace & { createsBranch: boolean }): Promise<void> {
  await exclusively(plan, () => removeUnstarted(plan));
  if (!plan.createsBranch || !existsSync(plan.repoPath)) return;
  await repoChanges.run(plan.repoPath, async () => {
    const name = `refs/heads/${plan.branch}`;
    const ref = (await readRefs(plan.repoPath, [name])).get(name);
    if (ref?.commit === plan.baseCommit && !ref.checkedOutAt) await deleteFreshBranch(plan);
  });
}

/** Renames the worktree's branch after the task's new name, and returns the branch. */
export function renameBranch(workspace: Workspace, name: string): Promise<string> {
  return repoChanges.run(workspace.repoPath, async () => {
    requireGitDir(workspace);
    const from = (await currentBranch(workspace)) ?? workspace.branch;
    const refs = await readRefs(workspace.repoPath);
    for (const candidate of numbered(name)) {
      const branch = ownBranch(refs, candidate);
      if (branch === from) return from;
      if (isTaken(refs, branch)) continue;
      await workspaceGit(workspace, ["branch", "-m", "--", from, branch]);
      if (workspace.confined) {
        await git(workspace.repoPath, ["branch", "-m", "--", from, branch]).catch(async (error) => {
          await workspaceGit(workspace, ["branch", "-m", "--", branch, from]);
          throw error;
        });
      }
      return branch;
    }
    throw noFreeName(name);
  });
}

/** Null on a detached HEAD, as during a rebase, and when the worktree is gone. A confined agent cannot change it. */
export async function currentBranch(workspace: Workspace): Promise<string | null> {
  const gitDir = gitDirOf(workspace.path);
  const branch = gitDir && /^ref: refs\/heads\/([^\n]+)/.exec(readTextFile(join(gitDir, "HEAD")) ?? "")?.[1];
  // A repository that keeps its refs in a reftable has this placeholder in the file.
  if (branch !== ".invalid") return branch || null;
  return (
    (await git(workspace.repoPath, ["branch", "--show-current"], { env: { GIT_DIR: gitDir ?? undefined } })) || null
  );
}

export function workspaceExists(workspace: Workspace): boolean {
  return gitDirOf(workspace.path) !== null;
}
