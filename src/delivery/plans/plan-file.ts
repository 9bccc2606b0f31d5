import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTextFile } from "../../base/files";
import { commonDirOf } from "../../herd/worktree/workspace";
import { readWithin } from "../../sandbox/agent-files";
import { PLAN_FILE } from "./texts";

/** Null when it is missing or empty, or is a link out of the worktree. Line ends do not make another plan. */
export function readPlan(worktreePath: string): { plan: string; planHash: string } | null {
  const plan = readWithin(worktreePath, join(worktreePath, PLAN_FILE))?.replaceAll("\r\n", "\n").trim();
  return plan ? { plan, planHash: Bun.CryptoHasher.hash("sha256", plan, "hex") } : null;
}

/** Git has one such list for all worktrees. A confined session copies it when its worktree is made. */
export function keepPlanOutOfCommits(repoPath: string): void {
  const path = join(commonDirOf(repoPath), "info", "exclude");
  const [rules, rule] = [readTextFile(path) ?? "", `/${PLAN_FILE}`];
  if (rules.split(/\r?\n/).includes(rule)) return;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${rules === "" || rules.endsWith("\n") ? "" : "\n"}${rule}\n`);
}
