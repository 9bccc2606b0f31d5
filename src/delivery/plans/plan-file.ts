import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Fault } from "../../base/errors";
import { readTextFile } from "../../base/files";
import { tryGit } from "../../base/git";
import type { NewTask } from "../../herd/wire";
import { defaultBranch } from "../../herd/worktree/repos";
import { commonDirOf } from "../../herd/worktree/workspace";
import { readWithin } from "../../sandbox/agent-files";
import { PLAN_FILE } from "./texts";

/** Null when it is missing or empty, or is a link out of the worktree. Line ends do not make another plan. */
export function readPlan(worktreePath: string): { plan: string; planHash: string } | null {
  const plan = readWithin(worktreePath, join(worktreePath, PLAN_FILE))?.replaceAll("\r\n", "\n").trim();
  return plan ? { plan, planHash: Bun.CryptoHasher.hash("sha256", plan, "hex") } : null;
}

/** Git has one such list for all worktrees. A confined session copies it when its worktree is made. */
export async function keepPlanOutOfCommits({ repoPath, branch, baseCommit, baseBranch }: NewTask): Promise<void> {
  const start = branch ?? baseCommit ?? baseBranch ?? (await defaultBranch(repoPath));
  // No list keeps a tracked file out, and its old text would be reviewed as the agent's plan.
  if ((await tryGit(repoPath, ["cat-file", "-e", "--end-of-options", `${start}:${PLAN_FILE}`])).code === 0) {
    const message = `${start} tracks ${PLAN_FILE}, so the plan would be committed. Remove that file from it, or turn the plan gate off.`;
    throw new Fault(409, "plan_file_tracked", message);
  }
  const path = join(commonDirOf(repoPath), "info", "exclude");
  const [rules, rule] = [readTextFile(path) ?? "", `/${PLAN_FILE}`];
  if (rules.split(/\r?\n/).includes(rule)) return;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${rules === "" || rules.endsWith("\n") ? "" : "\n"}${rule}\n`);
}
