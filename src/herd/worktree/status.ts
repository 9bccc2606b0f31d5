import { currentBranch } from "./create";
import { tryImport } from "./branch-import";
import { inside, sharedRefs } from "./inside";
import { findBaseTip, readRefs, readRemotes, remoteFor } from "./refs";
import { WorktreeStatus } from "./wire";
import { isConfined, requireGitDir, tryWorkspaceGit, type Workspace, workspaceGit } from "./workspace";

const UNPUSHED_LISTED = 50;

/** Spelled out, since the user's configuration can hide untracked files and submodules. */
export const FULL_STATUS = [
  "status",
  "--porcelain",
  "--no-renames",
  "--untracked-files=normal",
  "--ignore-submodules=none",
];

/** Fetches the base first, unless told not to. */
export async function worktreeStatus(workspace: Workspace, fetch = true): Promise<WorktreeStatus> {
  requireGitDir(workspace);
  if (isConfined(workspace)) {
    const [{ fetchFailed }] = await Promise.all([
      findBaseTip(workspace.repoPath, workspace.baseBranch, fetch),
      tryImport(workspace),
    ]);
    const refs = await sharedRefs(workspace);
    return {
      ...(await inside(workspace, { operation: "worktreeStatus", args: [false], refs }, WorktreeStatus)),
      fetchFailed,
    };
  }
  const ask = async (...args: string[]): Promise<string | null> => {
    const { code, stdout } = await tryWorkspaceGit(workspace, args);
    return code === 0 ? stdout.trim() : null;
  };
  const head = await currentBranch(workspace);
  const [base, pushed, headSha, changes] = await Promise.all([
    findBaseTip(workspace.repoPath, workspace.baseBranch, fetch),
    head === null ? null : findPushed(workspace.repoPath, head),
    ask("rev-parse", "-q", "--verify", "HEAD"),
    workspaceGit(workspace, FULL_STATUS),
  ]);
  const unpushedRange = `${pushed?.commit ?? base.commit ?? workspace.baseCommit}..${headSha}`;
  const [mergeBase, distance, unpushedCount, log] = await Promise.all([
    base.commit && ask("merge-base", base.commit, "HEAD"),
    base.commit && ask("rev-list", "--left-right", "--count", `${base.commit}...HEAD`, "--"),
    ask("rev-list", "--count", unpushedRange, "--"),
    ask(
      "rev-list",
      `-${UNPUSHED_LISTED}`,
      "--no-commit-header",
      "--encoding=UTF-8",
      "--format=%H%x00%at%x00%s",
      unpushedRange,
      "--",
    ),
  ]);
  const [behindBase = null, aheadOfBase = null] = distance?.split("\t").map(Number) ?? [];
  return {
    base: workspace.baseBranch,
    baseRef: base.baseRef,
    fetchFailed: base.fetchFailed,
    head,
    headSha,
    mergeBase,
    baseSha: base.commit,
    behindBase,
    aheadOfBase,
    upstream: pushed?.name ?? null,
    unpushedCount: unpushedCount === null ? null : Number(unpushedCount),
    unpushed: (log ? log.split("\n") : []).map((line) => {
      const [sha = "", seconds, subject = ""] = line.split("\0");
      return { sha, subject, authoredAt: Number(seconds) * 1000 };
    }),
    dirty: changes !== "",
  };
}

/** By name, not by the configured upstream: a push without `-u` sets none, and one may point at the base. */
async function findPushed(repoPath: string, branch: string): Promise<{ name: string; commit: string } | null> {
  const remotes = await readRemotes(repoPath);
  if (remotes.names.length === 0) return null;
  const names = [remoteFor(remotes, branch), ...remotes.names].map((remote) => `${remote}/${branch}`);
  const refs = await readRefs(
    repoPath,
    names.map((name) => `refs/remotes/${name}`),
  );
  for (const name of names) {
    const ref = refs.get(`refs/remotes/${name}`);
    if (ref) return { name, commit: ref.commit };
  }
  return null;
}
