// The git side of a session, each step against the plainest git command that does part of the same job.
import { appendFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { git } from "../src/base/git";
import { removeWorkspace, restoreWorkspace, saveWorkspace } from "../src/herd/worktree/archive";
import { createWorkspace } from "../src/herd/worktree/create";
import { diffSize, worktreeDiff } from "../src/herd/worktree/diff";
import { snapshotWorktree } from "../src/herd/worktree/snapshot";
import { worktreeStatus } from "../src/herd/worktree/status";
import { gitSync, writeFiles } from "../test/support/scratch";
import { type Sample, sample } from "../test/support/worktrees";
import { type Figure, percentile, timeMs } from "./measure";

const nameOf = (index: number) => `src/${index % 50}/${index % 37}/file-${index}.ts`;

async function compare(
  name: string,
  ours: () => unknown,
  baseline: string,
  theirs: () => unknown,
  rounds = 7,
): Promise<Figure> {
  const [a, b]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    a.push(await timeMs(ours));
    b.push(await timeMs(theirs));
  }
  const [mine, other] = [percentile(a, 0.5), percentile(b, 0.5)];
  return {
    name,
    value: `${(mine / other).toFixed(2)}x (${mine.toFixed(0)} ms)`,
    baseline: `${baseline}: ${other.toFixed(0)} ms`,
  };
}

/** Imported, since writing the files out first would take longer than all that is measured. */
async function repoOf(files: number, lines: number): Promise<Sample> {
  const repo = sample();
  const entries = Array.from({ length: files }, (_, index) => {
    const text = `export const value${index} = "some text of an ordinary length";\n`.repeat(lines);
    return `M 644 inline ${nameOf(index)}\ndata ${text.length}\n${text}\n`;
  });
  const header = "commit refs/heads/main\ncommitter Test <test@example.test> 0 +0000\ndata 0\nfrom refs/heads/main^0\n";
  await git(repo.repo, ["fast-import", "--quiet"], { stdin: header + entries.join("") });
  repo.publish({ checkout: false });
  return repo;
}

/** Git reads every file that is as new as the index; a real session is past that within seconds. */
function settle(path: string): void {
  const later = Date.now() / 1000 + 1;
  utimesSync(gitSync(path, "rev-parse", "--git-path", "index"), later, later);
}

async function ordinary(): Promise<Figure[]> {
  using s = await repoOf(5_000, 80);
  let count = 0;
  const add = () => git(s.repo, ["worktree", "add", "-q", join(s.dir, `plain-${count++}`)]);
  const figures = [
    await compare("Fetch, plan and create a worktree, 5,000 files", () => s.start(), "git worktree add", add, 3),
  ];
  const ws = await s.start();
  settle(ws.path);
  const edit = (files: number) => {
    for (let index = 0; index < files; index++) appendFileSync(join(ws.path, nameOf(index)), `edit ${count++}\n`);
  };
  edit(20);
  writeFiles(ws.path, { "new.ts": "new\n" });
  const status = () => git(ws.path, ["status", "--porcelain"]);
  const diff = () => worktreeDiff(ws, { worktree: true, untracked: true, fetch: false });
  const plainDiff = () => git(ws.path, ["diff", "HEAD"]);
  const snapshot = () => {
    edit(1);
    return snapshotWorktree(ws);
  };
  figures.push(
    await compare(
      "Worktree status with a fetch, 20 of 5,000 files changed",
      () => worktreeStatus(ws),
      "git status",
      status,
    ),
    await compare("Diff, 20 of 5,000 files changed", diff, "git diff", plainDiff),
    await compare("Diff size, 20 of 5,000 files changed", () => diffSize(ws), "git status", status),
    await compare("Snapshot, 20 of 5,000 files changed", snapshot, "git status", status),
    await compare("Snapshot of an unchanged state", () => snapshotWorktree(ws), "git status", status),
  );
  edit(5_000);
  return [...figures, await compare("Diff, all 5,000 files changed", diff, "git diff", plainDiff, 3)];
}

async function huge(): Promise<Figure[]> {
  using s = await repoOf(100_000, 1);
  const ws = await s.plan();
  await createWorkspace(ws, { copy: [] });
  settle(ws.path);
  const saving = await compare(
    "Save a clean worktree of 100,000 files",
    () => saveWorkspace(ws),
    "git status",
    () => git(ws.path, ["status", "--porcelain"]),
    3,
  );
  await removeWorkspace(ws);
  const add = () => git(s.repo, ["worktree", "add", "-q", join(s.dir, "plain")]);
  return [saving, await compare("Restore it", () => restoreWorkspace(ws), "git worktree add", add, 1)];
}

export default async (): Promise<Figure[]> => [...(await ordinary()), ...(await huge())];
