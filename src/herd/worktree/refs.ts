// What a repository's branches are, which remote they come from, and fetching them.
import { type GitOptions, git, gitFailure, tryGit } from "../../base/git";
import type { RunResult } from "../../base/subprocess";

/** A start or a status waits this long for the remote, then goes on with what was last fetched. */
const FETCH_TIMEOUT_MS = 15_000;
/** A branch that no remote holds may still be amended or rebased this far back. */
const REWRITABLE_COMMITS = 10;
const USUAL_DEFAULTS = ["main", "master", "trunk"];

export interface Ref {
  commit: string;
  committedAt: number;
  /** The ref that this one points to, or "". */
  target: string;
  checkedOutAt: string;
}

export type Refs = Map<string, Ref>;

export interface Remotes {
  names: string[];
  /** The remote that each local branch follows. */
  followed: Map<string, string>;
}

export async function readRefs(repoPath: string, patterns = ["refs/heads", "refs/remotes"]): Promise<Refs> {
  const format = "--format=%(refname)%00%(objectname)%00%(committerdate:unix)%00%(symref)%00%(worktreepath)%00";
  const args = ["for-each-ref", format, ...patterns];
  const result = await despiteOthers(repoPath, args);
  if (result.code !== 0) throw gitFailure(args, result);
  const refs: Refs = new Map();
  for (const record of result.stdout.split("\0\n")) {
    const [name, commit = "", seconds, target = "", checkedOutAt = ""] = record.split("\0");
    if (name && commit) refs.set(name, { commit, committedAt: Number(seconds) * 1000, target, checkedOutAt });
  }
  return refs;
}

export async function readRemotes(repoPath: string): Promise<Remotes> {
  const { stdout } = await tryGit(repoPath, [
    "config",
    "-z",
    "--get-regexp",
    "^(remote\\..*\\.url|branch\\..*\\.remote)$",
  ]);
  const remotes: Remotes = { names: [], followed: new Map() };
  for (const record of stdout.split("\0")) {
    const [, section, name = "", value = ""] = /^(remote|branch)\.(.*)\.\w+\n(.*)/.exec(record) ?? [];
    if (section === "remote") remotes.names.push(name);
    if (section === "branch") remotes.followed.set(name, value);
  }
  return remotes;
}

export function remoteFor({ names, followed }: Remotes, branch = ""): string | undefined {
  return [followed.get(branch), "origin", names[0]].find((name) => name !== undefined && names.includes(name));
}

export async function findDefaultBranch(repoPath: string, remotes: Remotes, refs: Refs): Promise<string> {
  const prefix = `refs/remotes/${remoteFor(remotes)}/`;
  const declared = refs.get(`${prefix}HEAD`)?.target;
  if (declared?.startsWith(prefix)) return declared.slice(prefix.length);
  const current = (await tryGit(repoPath, ["symbolic-ref", "-q", "HEAD"])).stdout.trim().replace("refs/heads/", "");
  const usual = USUAL_DEFAULTS.filter((name) => refs.has(`refs/heads/${name}`) || refs.has(prefix + name));
  if (usual.includes(current)) return current;
  const anyLocal = [...refs.keys()].find((name) => name.startsWith("refs/heads/"))?.slice("refs/heads/".length);
  return usual[0] ?? (current || (anyLocal ?? "main"));
}

const remoteCalls = new Map<string, Promise<RunResult>>();

/** Callers with the same question share one git. */
function askRemote(repoPath: string, args: string[], timeoutMs: number): Promise<RunResult> {
  const key = [repoPath, ...args].join("\0");
  const call =
    remoteCalls.get(key) ?? despiteOthers(repoPath, args, { timeoutMs }).finally(() => remoteCalls.delete(key));
  remoteCalls.set(key, call);
  return call;
}

/** Tries again when git met a worktree that was just being added, or a ref that an agent was just fetching. */
async function despiteOthers(repoPath: string, args: string[], options?: GitOptions): Promise<RunResult> {
  for (let attempt = 1; ; attempt++) {
    const result = await tryGit(repoPath, args, options);
    if (result.code === 0 || attempt === 3 || !/worktrees\/|cannot lock ref/.test(result.stderr)) return result;
  }
}

/** Updates one remote-tracking branch. False when the remote could not be asked. */
export async function fetchBranch(repoPath: string, remote: string, branch: string): Promise<boolean> {
  const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
  const refspec = `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`;
  const { code, stderr } = await askRemote(repoPath, ["fetch", ...quietly, "--", remote, refspec], FETCH_TIMEOUT_MS);
  return code === 0 || stderr.includes("couldn't find remote ref");
}

/** Only a clone records the remote's default branch; a remote that was added later has to be asked once. */
export async function learnDefaultBranch(repoPath: string): Promise<void> {
  const remote = remoteFor(await readRemotes(repoPath));
  if (!remote || (await readRefs(repoPath, [`refs/remotes/${remote}/HEAD`])).size > 0) return;
  await askRemote(repoPath, ["remote", "set-head", "--auto", "--", remote], FETCH_TIMEOUT_MS / 3);
}

export interface BaseTip {
  /** `origin/main`, or `main` when no remote has it. */
  baseRef: string;
  commit: string | null;
  fetchFailed: boolean;
}

export async function findBaseTip(repoPath: string, branch: string, fetch: boolean): Promise<BaseTip> {
  const remote = remoteFor(await readRemotes(repoPath), branch);
  const fetchFailed = fetch && remote !== undefined && !(await fetchBranch(repoPath, remote, branch));
  const [tracking, local] = [`refs/remotes/${remote}/${branch}`, `refs/heads/${branch}`];
  const refs = await readRefs(repoPath, [tracking, local]);
  const commit = (refs.get(tracking) ?? refs.get(local))?.commit ?? null;
  return { baseRef: refs.has(tracking) ? `${remote}/${branch}` : branch, commit, fetchFailed };
}

/** A commit whose history the repository can be trusted to keep, so that private stores need no copy of it. */
export async function lastingCommit(repoPath: string, ownBranch: string): Promise<string | null> {
  const [remotes, refs] = await Promise.all([readRemotes(repoPath), readRefs(repoPath)]);
  const branch = await findDefaultBranch(repoPath, remotes, refs);
  const published = refs.get(`refs/remotes/${remoteFor(remotes, branch)}/${branch}`);
  if (published) return published.commit;
  const local = refs.get(`refs/heads/${branch}`);
  if (!local || branch === ownBranch) return null;
  const recent = await git(repoPath, ["rev-list", "--first-parent", `-${REWRITABLE_COMMITS + 1}`, local.commit, "--"]);
  return recent.split("\n").at(-1) ?? null;
}

/** The rules of `git check-ref-format --branch`. */
export function isBranchName(name: string): boolean {
  return !/^$|^-|^(HEAD|@)$|[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|(^|\/)[./]|\.lock(\/|$)|[./]$/.test(name);
}

/** Refs are paths, so `a` and `a/b` cannot both exist. */
export function branchInTheWay(refs: Iterable<string>, branch: string): string | undefined {
  const wanted = `refs/heads/${branch}`;
  return [...refs].find((ref) => ref === wanted || ref.startsWith(`${wanted}/`) || wanted.startsWith(`${ref}/`));
}
