// Moving commits between the repository on this machine and its forge.
import { Fault } from "../base/errors";
import { git, tryGit } from "../base/git";
import { Serial } from "../base/serial";
import { localTip } from "./local/refs";
import { isSameRepo, readRemotes } from "./remotes";
import type { Forge, PrHeader, PullRequest } from "./types";

const TRANSFER_TIMEOUT_MS = 5 * 60_000;
const QUIETLY = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];

/** Two fetches of one ref would fight over its lock. Keyed by repository. */
const fetches = new Serial();

async function transfer(repoPath: string, args: string[]): Promise<void> {
  const { code, stderr, timedOut } = await tryGit(repoPath, args, { timeoutMs: TRANSFER_TIMEOUT_MS });
  if (code === 0) return;
  const reason = timedOut ? "it took too long" : stderr.trim().replace(/\/\/[^/\s@]+@/g, "//");
  throw new Fault(502, `${args[0]}_failed`, `git ${args[0]} failed: ${reason}`);
}

function fetchRef(repoPath: string, remote: string, refspec: string): Promise<void> {
  return fetches.run(repoPath, () => transfer(repoPath, ["fetch", ...QUIETLY, "--", remote, refspec]));
}

async function homeRemote(repoPath: string, { repo }: Forge): Promise<string> {
  const remote = (await readRemotes(repoPath, process.env)).remoteOf(repo);
  if (remote) return remote;
  throw new Fault(409, "no_remote", `No remote of ${repoPath} leads to ${repo.owner}/${repo.name}.`);
}

/** The tip of one of the forge's branches, freshly fetched unless `fetch` is false and it was fetched before. */
export async function branchTip(repoPath: string, forge: Forge, branch: string, fetch = true): Promise<string> {
  if (forge.capabilities.sharesRepository) return localTip(repoPath, branch);
  const remote = await homeRemote(repoPath, forge);
  const tracking = `refs/remotes/${remote}/${branch}`;
  const known = fetch ? "" : (await tryGit(repoPath, ["rev-parse", "-q", "--verify", tracking])).stdout.trim();
  if (known) return known;
  await fetchRef(repoPath, remote, `+refs/heads/${branch}:${tracking}`);
  return git(repoPath, ["rev-parse", "--verify", tracking]);
}

/** Makes sure that the repository has the PR's head commit. */
export async function fetchHead(repoPath: string, forge: Forge, pr: PrHeader): Promise<void> {
  const isHere = async (): Promise<boolean> =>
    (await tryGit(repoPath, ["cat-file", "-e", `${pr.headRefOid}^{commit}`])).code === 0;
  if (await isHere()) return;
  await fetchRef(repoPath, await homeRemote(repoPath, forge), `refs/pull/${pr.number}/head`);
  if (!(await isHere())) throw new Fault(503, "fetch_failed", `The head of #${pr.number} cannot be fetched yet.`);
}

export interface PushTarget {
  remote: string;
  /** `owner/name`, as a PR's `headRepo` has it. */
  headRepo: string;
  forkOwner?: string;
}

/** Null where nothing is pushed. */
export async function pushTarget(repoPath: string, forge: Forge, branch: string): Promise<PushTarget | null> {
  if (forge.capabilities.sharesRepository) return null;
  const target = (await readRemotes(repoPath, process.env)).pushTarget(branch);
  if (!target) throw new Fault(409, "no_remote", `${repoPath} has no remote to push to.`);
  const { remote, repo = forge.repo } = target;
  const forkOwner = isSameRepo(repo, forge.repo) ? undefined : repo.owner;
  return { remote, headRepo: `${repo.owner}/${repo.name}`, forkOwner };
}

/**
 * Sets the forge's branch to `commit`, and gives the name by which a new PR calls it. It only adds commits, unless
 * the branch stands at `replaces`.
 */
export async function pushBranch(
  repoPath: string,
  forge: Forge,
  { branch, commit, replaces }: { branch: string; commit: string; replaces?: string | null },
): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const target = await pushTarget(repoPath, forge, branch);
  if (!target) {
    const tip = (await tryGit(repoPath, ["rev-parse", "-q", "--verify", ref])).stdout.trim();
    if (tip !== commit) await git(repoPath, ["update-ref", ref, commit, replaces ?? ""]);
    return branch;
  }
  const push = (...flags: string[]): Promise<void> =>
    transfer(repoPath, [
      "push",
      "--no-follow-tags",
      "--no-recurse-submodules",
      ...flags,
      "--",
      target.remote,
      `${commit}:${ref}`,
    ]);
  await push().catch((error: unknown) => {
    if (!replaces) throw error;
    return push(`--force-with-lease=${ref}:${replaces}`).catch(() => Promise.reject(error));
  });
  return target.forkOwner ? `${target.forkOwner}:${branch}` : branch;
}

/** Only while it stands at the PR's head, and neither a checkout nor another PR needs it. */
export async function deleteHeadBranch(repoPath: string, forge: Forge, pr: PrHeader): Promise<void> {
  const ref = `refs/heads/${pr.headRefName}`;
  const needs = ({ baseRefName, headRefName, headRepo }: PrHeader): boolean =>
    baseRefName === pr.headRefName || (headRefName === pr.headRefName && headRepo === pr.headRepo);
  if ((await forge.listOpenPrs()).some(needs)) return;
  const target = await pushTarget(repoPath, forge, pr.headRefName);
  if (!target) {
    const found = await git(repoPath, ["for-each-ref", "--format=%(objectname)%(worktreepath)", ref]);
    if (found === pr.headRefOid) await git(repoPath, ["update-ref", "-d", ref, pr.headRefOid]);
    return;
  }
  if (target.headRepo.toLowerCase() !== pr.headRepo?.toLowerCase()) return;
  const listing = ["ls-remote", "--symref", "--", target.remote, "HEAD", ref];
  const listed = (await git(repoPath, listing, { timeoutMs: TRANSFER_TIMEOUT_MS })).split("\n");
  if (listed.includes(`ref: ${ref}\tHEAD`) || !listed.includes(`${pr.headRefOid}\t${ref}`)) return;
  const lease = `--force-with-lease=${ref}:${pr.headRefOid}`;
  await transfer(repoPath, ["push", "--no-verify", lease, "--", target.remote, `:${ref}`]);
}

/** Whether it is certain that no check will report. A PR that deletes the base's workflows does not count. */
export async function lacksCi(repoPath: string, forge: Forge, pr: PullRequest, baseTip: string): Promise<boolean> {
  if (pr.checks.length > 0 || pr.rules.requiredChecks.length > 0) return false;
  // Any server may report to Gitea, and the local forge lists its check from the start.
  if (forge.kind !== "github") return forge.kind === "local";
  const workflows = (commit: string): Promise<string> => git(repoPath, ["ls-tree", commit, ".github/workflows/"]);
  return (await Promise.all([pr.headRefOid, baseTip].map(workflows))).every((listing) => listing === "");
}
