// The train's git. Its merges run in a git directory with no configuration and no attributes, so that no merge driver
// or hook can run, and only what merges cleanly on every forge rides together.
import { join } from "node:path";
import { git, gitFailure, tryGit } from "../../base/git";
import type { Env, RunResult } from "../../base/subprocess";
import { branchTip, pushBranch, pushTarget } from "../../forge/branches";
import { isAncestor } from "../../forge/local/refs";
import { unconfigured, writeGitDir } from "../../herd/coordination/radar/merge";
import { temporaryDir } from "../../herd/worktree/disk";
import { commonDirOf } from "../../herd/worktree/workspace";
import { type Assembly, BRANCH_PREFIX, type Ticket } from "./line";
import type { Place, TrainGit } from "./ports";

/** For a slow remote, or a merge with rename detection in a very large repository. */
const GIT_TIMEOUT_MS = 2 * 60_000;

export function trainGit(scratchDir: string): TrainGit {
  return {
    async tip({ repoPath, base }, forge) {
      const commit = await branchTip(repoPath, forge, base);
      return { commit, tree: await git(repoPath, ["rev-parse", `${commit}^{tree}`]) };
    },
    assemble: (place, onto, tickets) => assemble(scratchDir, place, onto, tickets),
    publish: ({ repoPath }, forge, branch, commit) => pushBranch(repoPath, forge, { branch, commit }),
    async remove({ repoPath }, forge, branch) {
      const [target, ref] = [await pushTarget(repoPath, forge, branch), `refs/heads/${branch}`];
      if (!target) return void (await git(repoPath, ["update-ref", "-d", ref]));
      // Named in full, a branch that is already gone is no error.
      await git(repoPath, ["push", "--no-verify", "--", target.remote, `:${ref}`], { timeoutMs: GIT_TIMEOUT_MS });
    },
  };
}

async function assemble(scratchDir: string, { repoPath }: Place, onto: string, tickets: Ticket[]): Promise<Assembly> {
  await using scratch = await temporaryDir(scratchDir);
  const gitDir = join(scratch.path, ".git");
  writeGitDir(gitDir, repoPath, onto);
  // The server's account may have no identity, and a forge's checks may want one that it knows.
  const author = ["log", "-1", "--no-show-signature", "--format=%an%n%ae", tickets[0]?.head ?? onto, "--"];
  const [name, email] = (await git(repoPath, author)).split("\n");
  const env: Env = {
    ...unconfigured(gitDir),
    GIT_OBJECT_DIRECTORY: join(commonDirOf(repoPath), "objects"),
    GIT_AUTHOR_NAME: name || "Shepherd",
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name || "Shepherd",
    GIT_COMMITTER_EMAIL: email,
  };
  const branch = BRANCH_PREFIX + crypto.randomUUID().slice(0, 8);
  const commit = (tree: string, parents: string[], subject: string): Promise<string> =>
    git(scratch.path, ["commit-tree", tree, ...parents.flatMap((it) => ["-p", it]), "-m", subject], { env });

  async function merge(ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] | null }> {
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
    const attempt = (): Promise<RunResult> => tryGit(scratch.path, args, { env, timeoutMs: GIT_TIMEOUT_MS });
    let result = await attempt();
    if (result.code > 1) {
      // A partial clone fetches the files that a diff reads, which it cannot do from here.
      const read = ["diff", "--shortstat", "--no-ext-diff", "--no-textconv"];
      for (const range of [`${ours}...${theirs}`, `${theirs}...${ours}`]) await git(repoPath, [...read, range, "--"]);
      result = await attempt();
    }
    const [tree, ...files] = result.stdout.split("\0").filter(Boolean);
    if (result.code > 1 || !tree) throw gitFailure(args, result);
    return { tree, conflicts: result.code === 0 ? null : files };
  }

  const assembly: Assembly = { branch, commit: onto, members: [], conflicts: [], level: false };
  for (const ticket of tickets) {
    const { tree, conflicts } = await merge(assembly.commit, ticket.head);
    if (conflicts) {
      const files = assembly.commit === onto ? conflicts : (await merge(onto, ticket.head)).conflicts;
      if (files) assembly.conflicts.push({ ...ticket, files });
      continue;
    }
    assembly.commit = await commit(tree, [assembly.commit, ticket.head], `Merge #${ticket.number} into ${branch}`);
    assembly.members.push({ ...ticket, tree });
  }
  const [first] = assembly.members;
  if (first) return { ...assembly, level: await isAncestor(repoPath, onto, first.head) };
  return { ...assembly, commit: await commit(`${onto}^{tree}`, [onto], `chore: test the base in ${branch}`) };
}
