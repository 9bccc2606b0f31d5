import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/base/subprocess";
import { holdsUnlandedWork, removeWorkspace, restoreWorkspace, saveWorkspace } from "../../src/herd/worktree/archive";
import { branchCommit } from "../../src/herd/worktree/branch-import";
import { createWorkspace, currentBranch, renameBranch } from "../../src/herd/worktree/create";
import { worktreeDiff } from "../../src/herd/worktree/diff";
import { enclosure } from "../../src/herd/worktree/enclosure";
import { fetchForWorkspace, pushWorkspace } from "../../src/herd/worktree/remote";
import { diffSnapshots, pruneSnapshots, restoreSnapshot, snapshotWorktree } from "../../src/herd/worktree/snapshot";
import { worktreeStatus } from "../../src/herd/worktree/status";
import { userTools } from "../../src/sandbox/tools";
import { findProgram } from "../support/programs";
import { cleanEnv, commitFiles, gitSync, makeRepo } from "../support/scratch";
import { collectGarbage, contents, type Sample, sample } from "../support/worktrees";

const ALL = { worktree: true, untracked: true, fetch: false };

async function confinedTask(repo: Sample) {
  repo.setEnv("XDG_CACHE_HOME", cleanEnv(repo.dir).XDG_CACHE_HOME);
  gitSync(repo.repo, "config", "user.name", 'A "Quoted" Name');
  gitSync(repo.repo, "config", "user.email", "a@example.test");
  const confined = enclosure(() => ({ ...userTools(cleanEnv(repo.dir)), hidden: [] }));
  const task = { ...(await repo.plan()), confined };
  await createWorkspace(task, { copy: [] });
  return task;
}

/** What an agent would run. */
async function agent(task, script: string) {
  const { argv, env } = task.confined(task);
  const { code, stdout, stderr } = await run([...argv, "sh", "-ec", script], { env });
  if (code !== 0) throw new Error(`${script}: ${stderr}`);
  return stdout.trim();
}

async function archived(task) {
  await saveWorkspace(task);
  await removeWorkspace(task);
  expect(existsSync(task.path)).toBe(false);
}

describe.skipIf(!findProgram("bwrap"))("a confined worktree", () => {
  test("gives the repository its own branch and nothing else", async () => {
    using repo = sample();
    const task = await confinedTask(repo);
    const before = gitSync(repo.repo, "rev-parse", "main");
    const tip = await agent(
      task,
      `echo a > a; git add a; git commit -qm A; git tag v1; git branch other; git update-ref refs/heads/main HEAD
       git rev-parse HEAD; echo b > b; git stash -qu; git checkout -q other`,
    );
    expect(await branchCommit(task)).toBe(tip);
    expect(gitSync(repo.repo, "for-each-ref", "--format=%(refname) %(objectname)").split("\n")).toEqual([
      `refs/heads/main ${before}`,
      `refs/heads/shepherd/task ${tip}`,
    ]);
    expect(gitSync(repo.repo, "log", "-1", "--format=%an", tip)).toBe('A "Quoted" Name');
    expect(await currentBranch(task)).toBe("shepherd/task");
    expect(gitSync(task.path, "status", "--porcelain")).toBe("");
  });

  test("cannot damage the repository's objects, or hand it a malformed one", async () => {
    using repo = sample();
    const task = await confinedTask(repo);
    const before = contents(join(repo.repo, ".git/objects"));
    await agent(
      task,
      `borrowed=$(cat $(git rev-parse --git-common-dir)/objects/info/alternates)
       test -d $borrowed/pack; if rm -rf $borrowed/* || touch $borrowed/new; then exit 1; fi
       tree=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:README.md) | git mktree)
       git update-ref HEAD $(git commit-tree -p HEAD -m Bad $tree)`,
    );
    expect(contents(join(repo.repo, ".git/objects"))).toEqual(before);
    await expect(branchCommit(task)).rejects.toThrow(/hasDotgit/);
    expect(gitSync(repo.repo, "rev-parse", task.branch)).toBe(task.baseCommit);
  });

  test("nothing that it configures runs outside, for the server or for a person's git status", async () => {
    using repo = sample();
    const task = await confinedTask(repo);
    const marker = join(repo.dir, "ran-outside");
    await agent(
      task,
      `hooks=$(git rev-parse --git-common-dir)/hooks; mkdir -p $hooks
       printf '#!/bin/sh\\ntouch ${marker} 2>/dev/null\\nexit 0\\n' > spy; chmod +x spy
       for name in post-checkout reference-transaction post-index-change; do cp spy $hooks/$name; done
       git init -q nested; git -C nested -c user.name=A -c user.email=a@example.test commit -q --allow-empty -m N
       echo '* filter=spy' > .gitattributes; git add -A 2>/dev/null; git commit -qm Spy; echo more >> README.md
       git -C nested config core.fsmonitor $PWD/spy; git config core.fsmonitor $PWD/spy
       git config filter.spy.clean "$PWD/spy; cat"
       if echo 'gitdir: nested/.git' > .git || rm .git || mv .git moved; then exit 1; fi`,
    );
    expect((await worktreeStatus(task)).aheadOfBase).toBe(1);
    expect((await worktreeDiff(task, ALL)).files.map((file) => file.path)).toContain("README.md");
    await restoreSnapshot(task, (await snapshotWorktree(task)).commit);
    expect(gitSync(task.path, "status", "--porcelain")).toBe(" M README.md");
    await archived(task);
    gitSync((await restoreWorkspace(task)).path, "status");
    expect(existsSync(marker)).toBe(false);
  });

  test("status, diff, checkpoints, rewind and rename are right", async () => {
    using repo = sample();
    const other = repo.publish();
    const task = await confinedTask(repo);
    const start = await snapshotWorktree(task);
    await agent(task, "echo a > a; git add a; git commit -qm A; echo loose > loose");
    commitFiles(other, { theirs: "x" });
    gitSync(other, "push", "-q");
    expect(await worktreeStatus(task)).toMatchObject({ aheadOfBase: 1, behindBase: 1, dirty: true, upstream: null });
    expect((await worktreeDiff(task, ALL)).files.map((file) => file.path)).toEqual(["a", "loose"]);
    const turn = await snapshotWorktree(task);
    await restoreSnapshot(task, start.commit);
    expect(Object.keys(contents(task.path))).toEqual(["README.md"]);
    await pruneSnapshots(task, [turn.commit]);
    await restoreSnapshot(task, turn.commit);
    expect(readFileSync(join(task.path, "loose"), "utf8")).toBe("loose\n");
    await expect(restoreSnapshot(task, start.commit)).rejects.toMatchObject({ code: "snapshot_not_found" });

    const renamed = { ...task, branch: await renameBranch(task, "better") };
    expect(await agent(task, "git commit -q --allow-empty -m B; git branch --show-current")).toBe("shepherd/better");
    await archived(renamed);
    expect(gitSync(repo.repo, "log", "-1", "--format=%s", "shepherd/better")).toBe("B");
    expect((await diffSnapshots(renamed, task.baseCommit, turn.commit)).files).toHaveLength(2);
  });

  test("archive and restore keep the index, the stash, submodules and ignored files", async () => {
    using repo = sample({ ".gitignore": ".env\n" });
    writeFileSync(join(repo.dir, ".gitconfig"), '[protocol "file"]\nallow = always\n');
    gitSync(repo.repo, "submodule", "-q", "add", makeRepo(join(repo.dir, "library")), "library");
    commitFiles(repo.repo, {});
    const task = await confinedTask(repo);
    await agent(
      task,
      `echo a > a; git add a; git commit -qm A; echo s > s; git stash -qu
       echo b > b; git add b; echo KEY=1 > .env; echo more >> library/README.md`,
    );
    const look = "git status --porcelain; git stash list; git log --format=%s; git branch --show-current";
    const [files, state] = [contents(task.path), await agent(task, look)];
    await archived(task);
    expect(await holdsUnlandedWork(task)).toBe(true);
    gitSync(repo.repo, "branch", "-D", task.branch);
    collectGarbage(repo.repo);
    const back = await restoreWorkspace(task);
    expect(contents(back.path)).toEqual(files);
    expect(await agent(back, look)).toBe(state);
    expect(gitSync(back.path, "log", "-1", "--format=%s%d")).toBe("A (HEAD -> shepherd/task)");
  });

  test("a deleted folder comes back with its commits, and landed work may be forgotten", async () => {
    using repo = sample();
    const task = await confinedTask(repo);
    await agent(task, "echo a > a; git add a; git commit -qm A");
    rmSync(task.path, { recursive: true });
    const back = await restoreWorkspace(task);
    expect(await agent(back, "cat a; git status --porcelain")).toBe("a");
    await archived(back);
    gitSync(repo.repo, "merge", "-q", task.branch);
    expect(await holdsUnlandedWork(back)).toBe(false);
  });

  test("a commit made outside is never overwritten", async () => {
    using repo = sample();
    const task = await confinedTask(repo);
    const outside = commitFiles(task.path, {}, "By a person");
    await agent(task, "echo a > a; git add a; git commit -qm A");
    await expect(branchCommit(task)).rejects.toMatchObject({ code: "branch_diverged" });
    expect(gitSync(repo.repo, "rev-parse", task.branch)).toBe(outside);
    const merged = await agent(task, "git rebase -q outside/shepherd/task; git rev-parse HEAD");
    expect(await branchCommit(task)).toBe(merged);
  });

  test("the server fetches and pushes for it, and it sees no credential", async () => {
    using repo = sample();
    const other = repo.publish();
    gitSync(repo.repo, "remote", "add", "unused", "https://me:token-1@forge.example/a/b.git");
    gitSync(repo.repo, "config", "http.extraHeader", "Authorization: token-2");
    const task = await confinedTask(repo);
    expect(await agent(task, "git config --list; git commit -q --allow-empty -m A")).not.toContain("token-");
    await pushWorkspace(task, false);
    commitFiles(other, { theirs: "x" });
    gitSync(other, "push", "-q");
    const { baseRef } = await fetchForWorkspace(task);
    const tip = await agent(task, `git rebase -q ${baseRef}; test -f theirs; git rev-parse HEAD`);
    await expect(pushWorkspace(task, false)).rejects.toMatchObject({ code: "push_failed" });
    expect(await pushWorkspace(task, true)).toEqual({ ref: "origin/shepherd/task", commit: tip });
    expect(gitSync(other, "ls-remote", "origin", task.branch)).toStartWith(tip);
    expect(await worktreeStatus(task)).toMatchObject({ unpushedCount: 0, behindBase: 0 });
  });

  test.skipIf(!findProgram("git-lfs"))("large files come along with the branch, and back after a restore", async () => {
    using repo = sample();
    gitSync(repo.repo, "lfs", "install", "--local");
    gitSync(repo.repo, "lfs", "track", "*.bin");
    commitFiles(repo.repo, { "old.bin": "old" });
    const task = await confinedTask(repo);
    await agent(task, "printf new > new.bin; git add -A; git commit -qm Large");
    await archived(task);
    gitSync(repo.repo, "merge", "-q", task.branch);
    expect(readFileSync(join(repo.repo, "new.bin"), "utf8")).toBe("new");
    expect(await agent(await restoreWorkspace(task), "cat old.bin new.bin")).toBe("oldnew");
  });
});
