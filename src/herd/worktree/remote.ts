// Fetching and pushing on behalf of a confined session, which has no credentials of its own.
import { z } from "zod";
import { Fault } from "../../base/errors";
import { tryGit } from "../../base/git";
import { branchCommit, tryImport } from "./branch-import";
import { CHECKOUT_TIMEOUT_MS } from "./checkout";
import { inside, sharedRefs } from "./inside";
import { withoutLogins } from "./private-git";
import { fetchBranch, findBaseTip, readRemotes, remoteFor } from "./refs";
import type { Confined } from "./workspace";

async function shareRefs(workspace: Confined): Promise<string[]> {
  const refs = await sharedRefs(workspace);
  await inside(workspace, { operation: "setRefs", args: [], refs }, z.void());
  return refs.map(([name]) => name.replace(/^refs\/\w+\//, ""));
}

/** Fetches the base and the session's own branch. Gives the refs that are now up to date inside. */
export async function fetchForWorkspace(workspace: Confined): Promise<{ baseRef: string; updated: string[] }> {
  const { repoPath, baseBranch, branch } = workspace;
  const { baseRef, fetchFailed } = await findBaseTip(repoPath, baseBranch, true);
  const remote = remoteFor(await readRemotes(repoPath), branch);
  if (fetchFailed || (remote && !(await fetchBranch(repoPath, remote, branch)))) {
    throw new Fault(502, "fetch_failed", "The remote could not be reached. Try again later.");
  }
  await tryImport(workspace);
  return { baseRef, updated: await shareRefs(workspace) };
}

/** With `force`, it replaces what was last fetched of the branch, and nothing newer. */
export async function pushWorkspace(workspace: Confined, force: boolean): Promise<{ ref: string; commit: string }> {
  const { repoPath, branch } = workspace;
  const commit = await branchCommit(workspace);
  const remote = remoteFor(await readRemotes(repoPath), branch);
  if (!remote) throw new Fault(409, "no_remote", `The repository has no remote. It has your commits on ${branch}.`);
  const flags = ["--no-follow-tags", "--no-recurse-submodules", ...(force ? ["--force-with-lease"] : [])];
  const args = ["push", ...flags, "--", remote, `${commit}:refs/heads/${branch}`];
  const { code, stderr, timedOut } = await tryGit(repoPath, args, { timeoutMs: CHECKOUT_TIMEOUT_MS });
  if (code !== 0) {
    throw new Fault(
      502,
      "push_failed",
      `git push failed: ${timedOut ? "it took too long" : withoutLogins(stderr.trim())}`,
    );
  }
  await shareRefs(workspace);
  return { ref: `${remote}/${branch}`, commit };
}
