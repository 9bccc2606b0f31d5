import { type DiffFilter, readChanges } from "./changes";
import { currentBranch } from "./create";
import { temporaryDir } from "./disk";
import { copyCheckedIndex } from "./index-cache";
import { inside, sharedRefs } from "./inside";
import { joinNul, splitNul } from "./raw-path";
import { findBaseTip } from "./refs";
import { Diff, type DiffSize } from "./wire";
import { isConfined, requireGitDir, tryWorkspaceGit, UNOBTRUSIVE, type Workspace, workspaceBytes } from "./workspace";

export interface DiffOptions extends DiffFilter {
  /** Include uncommitted edits to tracked files. */
  worktree: boolean;
  /** With `worktree`, include untracked files too. */
  untracked: boolean;
  fetch: boolean;
}

/** What the session has changed since it forked from its base. */
export async function worktreeDiff(workspace: Workspace, options: DiffOptions): Promise<Diff> {
  requireGitDir(workspace);
  if (isConfined(workspace)) {
    const fetchFailed =
      options.fetch && (await findBaseTip(workspace.repoPath, workspace.baseBranch, true)).fetchFailed;
    const refs = await sharedRefs(workspace);
    return {
      ...(await inside(workspace, { operation: "worktreeDiff", args: [{ ...options, fetch: false }], refs }, Diff)),
      fetchFailed,
    };
  }
  await using scratch = await temporaryDir(workspace.storeDir);
  const [forking, indexing] = [
    findFork(workspace, options.fetch),
    options.worktree ? freshIndex(workspace, scratch.path, options.untracked) : undefined,
  ];
  // Neither may still be writing when the folder is removed.
  await Promise.allSettled([forking, indexing]);
  const [{ fork, baseRef, fetchFailed }, index] = await Promise.all([forking, indexing]);
  const changes = await readChanges(
    workspace,
    index
      ? { command: "diff-index", revisions: [fork], env: { GIT_INDEX_FILE: index } }
      : { command: "diff-tree", revisions: [fork, "HEAD"] },
    options,
  );
  return { base: workspace.baseBranch, baseRef, head: await currentBranch(workspace), fetchFailed, ...changes };
}

export async function diffSize(workspace: Workspace): Promise<DiffSize> {
  const { files } = await worktreeDiff(workspace, { worktree: true, untracked: true, fetch: false, patches: false });
  return {
    files: files.length,
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
  };
}

async function findFork(
  workspace: Workspace,
  fetch: boolean,
): Promise<{ fork: string; baseRef: string; fetchFailed: boolean }> {
  const { commit, ...base } = await findBaseTip(workspace.repoPath, workspace.baseBranch, fetch);
  const tip = commit ? [commit] : [];
  // The recorded commit still marks the fork after the base was rewritten or deleted, unless it was collected.
  for (const bases of [[...tip, workspace.baseCommit], tip]) {
    const { code, stdout } = await tryWorkspaceGit(workspace, ["merge-base", "HEAD", ...bases]);
    if (code === 0) return { fork: stdout.trim(), ...base };
  }
  return { fork: workspace.baseCommit, ...base };
}

/** A copy of the index in which touched files no longer look changed, and untracked files have an entry. */
async function freshIndex(workspace: Workspace, dir: string, untracked: boolean): Promise<string> {
  const env = { GIT_INDEX_FILE: await copyCheckedIndex(workspace, dir) };
  const listing = [...UNOBTRUSIVE, "ls-files", "-z", "--others", "--exclude-standard"];
  const others = untracked ? splitNul(await workspaceBytes(workspace, listing, { env })) : [];
  // The id is never looked up: an entry without a file time makes git read the file itself.
  const id = "1".repeat(workspace.baseCommit.length);
  const entries = others.filter((path) => !path.endsWith("/")).map((path) => `100644 ${id}\t${path}`);
  const update = [
    "update-index",
    "-q",
    "--unmerged",
    "--ignore-submodules",
    "--refresh",
    "--add",
    "--replace",
    "-z",
    "--index-info",
  ];
  await workspaceBytes(workspace, [...UNOBTRUSIVE, ...update], { env, stdin: joinNul(entries) });
  return env.GIT_INDEX_FILE;
}
