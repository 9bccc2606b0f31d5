// What the automation asks of git.
import { git, gitFailure, tryGit } from "../../base/git";
import { truncate } from "../../base/text";
import { branchTip, deleteHeadBranch, fetchHead, lacksCi, pushBranch, pushTarget } from "../../forge/branches";
import { isAncestor } from "../../forge/local/refs";
import type { Forge, PrHeader, PullRequest } from "../../forge/types";
import type { Herd } from "../../herd/herd";
import { branchCommit } from "../../herd/worktree/branch-import";
import { currentBranch, workspaceExists } from "../../herd/worktree/create";
import { hasLanded } from "../../herd/worktree/landed";
import { readRepoFile } from "../../herd/worktree/repo-file";
import { type Workspace, workspaceGit } from "../../herd/worktree/workspace";
import type { Survey, Work } from "./facts";
import type { Forges } from "./forges";
import type { GitPort } from "./ports";

const LISTED_COMMITS = 20;
const MAX_TITLE_CHARS = 120;
const MAX_BODY_CHARS = 20_000;
/** Spelled out, since the user's configuration can change each. */
const PLAIN_DIFF = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-submodules=none"];

export function gitPort(herd: Herd, forges: Forges): GitPort {
  return {
    survey,
    deleteBranch: deleteHeadBranch,
    work: (id, forge, pr) => onBranch(herd, id, (workspace, commit) => readWork(workspace, commit, forge, pr)),
    push: (id, forge, replaces) =>
      onBranch(herd, id, async (workspace, commit) => {
        const { repoPath, branch } = workspace;
        const head = await pushBranch(repoPath, forge, { branch, commit, replaces });
        return { commit, head, ...(await describe(workspace, commit, forge, herd.task(id).record.prompt)) };
      }),
    async baseMoves(ids) {
      const tips = new Map<string, string>();
      const moves: Awaited<ReturnType<GitPort["baseMoves"]>> = new Map();
      for (const id of ids) {
        const { repoPath, baseBranch: base, branch, baseCommit } = herd.findLive(id)?.record ?? {};
        if (!repoPath || !base) continue;
        const tip = tips.get(base) ?? (await branchTip(repoPath, await forges.of(repoPath), base));
        tips.set(base, tip);
        const commits = tip === baseCommit ? [] : await listCommits(repoPath, tip, [`refs/heads/${branch}`]);
        if (commits.length > 0) moves.set(id, { tip, commits });
      }
      return moves;
    },
  };
}

/** Runs `work` on the branch that the worktree is on now, while nothing renames it. */
function onBranch<T>(herd: Herd, id: string, work: (workspace: Workspace, commit: string) => Promise<T>): Promise<T> {
  return herd.serial.run(`worktree ${id}`, async () => {
    const recorded = herd.workspace(herd.task(id).record);
    const branch = (workspaceExists(recorded) && (await currentBranch(recorded))) || recorded.branch;
    const workspace = { ...recorded, branch };
    return work(workspace, await branchCommit(workspace));
  });
}

async function listCommits(repoPath: string, commit: string, without: string[]): Promise<string[]> {
  const range = [commit, ...without.map((other) => `^${other}`), "--"];
  const lines = await git(repoPath, ["rev-list", "--oneline", "--no-color", `-${LISTED_COMMITS}`, ...range]);
  return lines.split("\n").flatMap((line) => (line ? [truncate(line, MAX_TITLE_CHARS)] : []));
}

async function readWork(workspace: Workspace, commit: string, forge: Forge, pr: PrHeader | null): Promise<Work> {
  const { repoPath, branch, baseBranch, baseCommit } = workspace;
  const unpublished = async (): Promise<Pick<Work, "commits" | "hasHead">> => {
    if (commit === (pr?.headRefOid ?? baseCommit)) return { commits: [], hasHead: pr !== null };
    const tip = await branchTip(repoPath, forge, pr?.baseRefName ?? baseBranch, pr?.state === "MERGED");
    if (!pr || pr.state === "CLOSED") return { commits: await listCommits(repoPath, commit, [tip]), hasHead: false };
    await fetchHead(repoPath, forge, pr);
    const commits = await listCommits(repoPath, commit, [tip, pr.headRefOid]);
    const isLanded = pr.state === "MERGED" && commits.length > 0 && (await hasLanded(repoPath, commit, tip, {}));
    return { commits: isLanded ? [] : commits, hasHead: await isAncestor(repoPath, pr.headRefOid, commit) };
  };
  // After a merge, stray files are no reason to stay: archiving saves them.
  const status = ["status", "--porcelain", `--untracked-files=${pr ? "no" : "normal"}`, "--", ".", ":!.shepherd-*"];
  const looksAtFiles = pr?.state !== "OPEN" && workspaceExists(workspace);
  const [rest, target, changes] = await Promise.all([
    unpublished(),
    pushTarget(repoPath, forge, branch),
    looksAtFiles ? workspaceGit(workspace, status) : "",
  ]);
  return { ...rest, branch, commit, forkOwner: target?.forkOwner, dirty: changes !== "" };
}

/** A single commit speaks for itself. The prompt is private, so no more of it than a title is ever published. */
async function describe(
  { repoPath, baseBranch }: Workspace,
  commit: string,
  forge: Forge,
  prompt: string,
): Promise<{ title: string; body: string }> {
  const range = `${await branchTip(repoPath, forge, baseBranch, false)}..${commit}`;
  const log = await git(repoPath, [
    "log",
    "-z",
    "--reverse",
    "--no-merges",
    "--no-show-signature",
    "--format=%B",
    range,
    "--",
  ]);
  const messages = log.split("\0").flatMap((message) => message.trim() || []);
  const [title = "", ...rest] = (messages[0] ?? prompt.trim().split("\n", 1)[0] ?? "").split("\n");
  const body = messages.length > 1 ? messages.map((message) => `- ${message}`).join("\n") : rest.join("\n");
  return { title: truncate(title, MAX_TITLE_CHARS), body: truncate(body.trim(), MAX_BODY_CHARS) };
}

async function survey(repoPath: string, forge: Forge, pr: PullRequest): Promise<Survey> {
  const [baseSha] = await Promise.all([branchTip(repoPath, forge, pr.baseRefName), fetchHead(repoPath, forge, pr)]);
  const range = [`${baseSha}...${pr.headRefOid}`, "--"];
  const [patchId, names, noCi, { roles }] = await Promise.all([
    fingerprint(repoPath, range),
    git(repoPath, [...PLAIN_DIFF, "--name-only", "-z", ...range]),
    lacksCi(repoPath, forge, pr, baseSha),
    readRepoFile(repoPath, baseSha),
  ]);
  return { baseSha, patchId, files: names.split("\0").filter(Boolean), noCi, roles };
}

/**
 * `git patch-id` would ignore white space, which in some languages is the whole change. With no context, a line that
 * was moved would look the same. One line of it survives a rebase, since git takes a change to a neighbour as a conflict.
 */
export async function fingerprint(repoPath: string, range: string[]): Promise<string> {
  const args = [...PLAIN_DIFF, "--binary", "-U1", "--inter-hunk-context=0", ...range];
  const result = await tryGit(repoPath, args);
  if (result.code !== 0) throw gitFailure(args, result);
  const patch = Buffer.from(result.bytes).toString("latin1");
  return Bun.CryptoHasher.hash("sha1", patch.replace(/\n(index [^\n]*|@@ [-+\d, ]+@@)/g, "\n"), "hex");
}
