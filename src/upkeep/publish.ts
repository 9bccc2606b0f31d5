// How the server turns a change of its own into a commit and a pull request. It uses no checkout, and never forces.
import { join } from "node:path";
import { git, type GitOptions, tryGit } from "../base/git";
import { log } from "../base/log";
import { branchTip, deleteHeadBranch, pushBranch, pushTarget } from "../forge/branches";
import type { Forge, PrHeader } from "../forge/types";
import { temporaryDir } from "../herd/worktree/disk";
import { defaultBranch } from "../herd/worktree/repos";
import type { Parts } from "./parts";

export interface Base {
  forge: Forge;
  base: string;
  tip: string;
}

/** The default branch, freshly fetched. */
export async function readBase({ pulls }: Parts, repoPath: string): Promise<Base> {
  const [forge, base] = await Promise.all([pulls.forges.of(repoPath), defaultBranch(repoPath)]);
  return { forge, base, tip: await branchTip(repoPath, forge, base) };
}

export type IndexGit = (args: string[], stdin?: GitOptions["stdin"]) => Promise<string>;

/** A commit on `parent` of what `stage` puts into a scratch index. Null when that changes nothing. */
export async function commitStaged(
  { herd }: Parts,
  { repoPath, parent, message }: { repoPath: string; parent: string; message: string },
  stage: (inIndex: IndexGit) => Promise<unknown>,
): Promise<string | null> {
  await using scratch = await temporaryDir(join(herd.context.stateDir, "upkeep"));
  const env = { GIT_INDEX_FILE: join(scratch.path, "index") };
  const inIndex: IndexGit = (args, stdin) => git(repoPath, ["-c", "core.splitIndex=false", ...args], { env, stdin });
  await inIndex(["read-tree", parent]);
  await stage(inIndex);
  const tree = await inIndex(["write-tree"]);
  if (tree === (await git(repoPath, ["rev-parse", `${parent}^{tree}`]))) return null;
  const hasName = (await tryGit(repoPath, ["var", "GIT_COMMITTER_IDENT"])).code === 0;
  const identity = hasName ? [] : ["-c", "user.name=Shepherd", "-c", "user.email=shepherd@localhost"];
  return git(repoPath, [...identity, "commit-tree", tree, "-p", parent], { stdin: message });
}

export function applyPatch(inIndex: IndexGit, patch: string | Uint8Array): Promise<string> {
  return inIndex(["apply", "--cached", "--3way", "--allow-empty", "--whitespace=nowarn"], patch);
}

export interface Proposal {
  repoPath: string;
  forge: Forge;
  base: string;
  branch: string;
  commit: string;
}

/** Safe to repeat with the same branch and commit: the pull request that an earlier try opened is found. */
export async function openOnce(proposal: Proposal, text: { title: string; body: string }): Promise<PrHeader> {
  const { repoPath, forge, base, branch, commit } = proposal;
  const known =
    (await forge.findOpenPr(branch)) ?? (await forge.issues?.mergedInto(base))?.find((pr) => pr.headRefOid === commit);
  return known ?? forge.createPr({ ...text, base, head: await pushBranch(repoPath, forge, { branch, commit }) });
}

/** Takes back a pushed branch that no pull request came of. */
export async function withdraw({ repoPath, forge, branch, commit }: Proposal): Promise<void> {
  try {
    const headRepo = (await pushTarget(repoPath, forge, branch))?.headRepo ?? null;
    const open = await forge.findOpenPr(branch);
    if (!open)
      await deleteHeadBranch(repoPath, forge, { headRefName: branch, headRefOid: commit, headRepo } as PrHeader);
  } catch (error) {
    log.warn(`Deleting the branch ${branch} failed`, error);
  }
}

/** For work that is not tried again. */
export function openOrWithdraw(proposal: Proposal, text: { title: string; body: string }): Promise<PrHeader> {
  return openOnce(proposal, text).catch(async (error: unknown) => {
    await withdraw(proposal);
    throw error;
  });
}
