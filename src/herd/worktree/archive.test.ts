import { expect, test } from "bun:test";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { commitFiles, gitSync, makeRepo, writeFiles } from "../../../test/support/scratch";
import { until } from "../../../test/support/until";
import { collectGarbage, contents, sample } from "../../../test/support/worktrees";
import { holdsUnlandedWork, removeWorkspace, restoreWorkspace, saveWorkspace } from "./archive";
import { lastCheckout, moveToTrash, trashFor } from "./checkout";
import { workspaceExists } from "./create";
import { diffSize } from "./diff";
import { readManifest, sealPath } from "./saved";
import { restoreSnapshot, snapshotWorktree } from "./snapshot";
import { worktreeStatus } from "./status";
import type { Workspace } from "./workspace";

async function archive(ws: Workspace) {
  await saveWorkspace(ws);
  await removeWorkspace(ws);
  expect(existsSync(ws.path)).toBe(false);
}

function stateOf({ path }: Workspace) {
  const git = (...args: string[]) => gitSync(path, ...args);
  return {
    files: contents(path),
    status: git("status", "--porcelain=v2"),
    staged: git("diff", "--cached"),
    head: git("rev-parse", "HEAD"),
  };
}

/** Archives, deletes the branch and all that git can collect, and restores. */
async function roundTrip(ws: Workspace) {
  const before = stateOf(ws);
  await archive(ws);
  gitSync(ws.repoPath, "branch", "-D", ws.branch);
  collectGarbage(ws.repoPath);
  const back = await restoreWorkspace(ws);
  expect(stateOf(back)).toEqual(before);
  return back;
}

/** Files written in the same clock tick as the checkout's end are always saved, which would hide a mistake. */
async function asIfOld(ws: Workspace) {
  const mark = lastCheckout(ws);
  await until("the clock to tick", () => {
    writeFiles(ws.storeDir, { checkout: mark?.commit ?? "" });
    return (lastCheckout(ws)?.at ?? 0) > (mark?.at ?? 0);
  });
  return ws;
}

test("commits, staged, modified, untracked and ignored files all return, twice over", async () => {
  const files = {
    modified: "a\n",
    staged: "b\n",
    "gone/file": "c\n",
    same: "d\n",
    hidden: "e\n",
    "lib/node_modules/x": "tracked",
  };
  using s = sample({ ...files, ".gitignore": ".env\n", ".gitattributes": "* text=auto\n" }, { folder: "a: 'ü\" *" });
  const ws = await asIfOld(await s.start());
  commitFiles(ws.path, { committed: "work\n" });
  writeFiles(ws.path, { staged: "staged\r\n", later: "intent" });
  gitSync(ws.path, "add", "staged");
  gitSync(ws.path, "add", "-N", "later");
  gitSync(ws.path, "update-index", "--assume-unchanged", "hidden");
  writeFiles(ws.path, { modified: "a\r\n", hidden: "edit\n", "-new\nfile\\n": "\0\xff", ".env": "SECRET=1" });
  writeFileSync(Buffer.concat([Buffer.from(`${ws.path}/caf`), Buffer.of(0xe9)]), "bytes");
  chmodSync(join(ws.path, "same"), 0o600);
  rmSync(join(ws.path, "gone"), { recursive: true });
  mkdirSync(join(ws.path, "empty"), 0o700);
  symlinkSync("/nowhere", join(ws.path, "link"));
  const nested = gitSync(makeRepo(join(ws.path, "nested")), "rev-parse", "HEAD");
  gitSync(ws.path, "init", "-q", "unborn");
  const objects = gitSync(s.repo, "count-objects", "-v");
  await saveWorkspace(ws);
  expect(gitSync(s.repo, "count-objects", "-v")).toBe(objects);
  expect(readManifest(ws)?.files?.stale.sort()).toEqual(["gone/file", "hidden", "modified", "same", "staged"]);

  expect(await roundTrip(await roundTrip(ws))).toMatchObject({ branch: ws.branch, path: ws.path });
  expect(gitSync(join(ws.path, "nested"), "rev-parse", "HEAD")).toBe(nested);
  gitSync(ws.path, "fsck", "--no-dangling");
});

test("caches are dropped only where git ignores them", async () => {
  using s = sample({ ".gitignore": "/node_modules\n/target\n/tmp\n/web/.next\n" });
  const ws = await s.start();
  makeRepo(join(ws.path, "nested"), { ".gitignore": "node_modules\n" });
  const dropped = [
    "node_modules/a",
    "target/CACHEDIR.TAG",
    "tmp/node_modules/a",
    "nested/node_modules/a",
    "web/.next/a",
  ];
  const kept = ["fixtures/node_modules/a", "tmp/data", "tagged/CACHEDIR.TAG"];
  writeFiles(ws.path, Object.fromEntries([...dropped, ...kept].map((path) => [path, "x"])));
  await archive(ws);
  await restoreWorkspace(ws);
  expect([...dropped, ...kept].filter((path) => existsSync(join(ws.path, path)))).toEqual(kept);
});

test.each(["merge", "rebase"])("a %s in progress can be finished after a restore", async (command) => {
  using s = sample({ a: "base\n" });
  const ws = await s.start();
  commitFiles(ws.path, { a: "ours\n" });
  commitFiles(ws.path, { b: "second\n" });
  gitSync(s.repo, "checkout", "-qb", "side");
  commitFiles(s.repo, { a: "theirs\n" });
  expect(() => gitSync(ws.path, command, "side")).toThrow();
  gitSync(s.repo, "checkout", "-q", "main");
  gitSync(s.repo, "branch", "-D", "side");
  await roundTrip(ws);
  await archive(ws);
  gitSync(s.repo, "checkout", "-q", ws.branch);
  const { branch } = await restoreWorkspace(ws);
  gitSync(ws.path, "add", "a");
  gitSync(ws.path, "-c", "core.editor=true", command, "--continue");
  expect([branch, gitSync(ws.path, "status", "-sb")]).toEqual(["shepherd/task-restored", "## shepherd/task-restored"]);
  expect(gitSync(ws.path, "show", "HEAD:b")).toBe("second");
});

test("commits on a detached HEAD return, even after the base was amended", async () => {
  using s = sample();
  commitFiles(s.repo, { base: "1" });
  const ws = await s.start();
  gitSync(ws.path, "checkout", "-q", "--detach");
  commitFiles(ws.path, { a: "a" });
  writeFiles(s.repo, { base: "2" });
  gitSync(s.repo, "commit", "-qa", "--amend", "-m", "Amended");
  await roundTrip(ws);
  expect(gitSync(ws.path, "branch", "--show-current")).toBe("");
});

test("submodule work returns, also when the path and the branch were taken meanwhile", async () => {
  using s = sample();
  gitSync(s.repo, "submodule", "add", "-q", makeRepo(join(s.dir, "lib")), "vendor/lib");
  commitFiles(s.repo, {});
  writeFiles(s.dir, { ".gitconfig": '[protocol "file"]\nallow = always\n' });
  const ws = await s.start();
  const inner = commitFiles(join(ws.path, "vendor/lib"), { work: "committed" });
  writeFiles(ws.path, { "vendor/lib/work": "edited" });
  const before = stateOf(ws);
  await archive(ws);
  gitSync(s.repo, "branch", "-D", ws.branch);
  const next = await s.start();
  const theirs = commitFiles(next.path, { theirs: "x" });
  expect(next.path).toBe(ws.path);
  await saveWorkspace(ws);
  await removeWorkspace(ws);

  const back = await restoreWorkspace(ws);
  expect(stateOf(back)).toEqual(before);
  expect(gitSync(join(back.path, "vendor/lib"), "rev-parse", "HEAD", "--show-toplevel")).toBe(
    `${inner}\n${back.path}/vendor/lib`,
  );
  expect(await restoreWorkspace(ws)).toEqual(back);
  expect([gitSync(next.path, "rev-parse", "HEAD"), gitSync(next.path, "status", "-s")]).toEqual([theirs, ""]);
});

test("LFS files are checked out, snapshotted in private and archived", async () => {
  using s = sample({ ".gitattributes": "*.bin filter=lfs -text\n" });
  gitSync(s.repo, "lfs", "install", "--local");
  commitFiles(s.repo, { "a.bin": "large a", "b.bin": "large b" });
  const ws = await asIfOld(await s.start());
  writeFiles(ws.path, { "b.bin": "edited secret" });
  const stored = contents(join(s.repo, ".git/lfs/objects"));
  const { commit } = await snapshotWorktree(ws);
  expect(contents(join(s.repo, ".git/lfs/objects"))).toEqual(stored);
  writeFiles(ws.path, { "a.bin": "x", "b.bin": "y" });
  await restoreSnapshot(ws, commit);
  await archive(ws);
  await restoreWorkspace(ws);
  expect(["a.bin", "b.bin"].map((name) => readFileSync(join(ws.path, name), "utf8"))).toEqual([
    "large a",
    "edited secret",
  ]);
  expect(contents(join(s.repo, ".git/lfs/objects"))).toEqual(stored);
});

test("a deleted folder is reported, and comes back with what was committed and staged", async () => {
  using s = sample({ a: "a", b: "b" });
  const ws = await s.start();
  const unmounted = await s.start("other");
  commitFiles(ws.path, { committed: "c" });
  writeFiles(ws.path, { a: "staged" });
  rmSync(join(ws.path, "b"));
  gitSync(ws.path, "add", "-A");
  const before = stateOf(ws);
  for (const each of [ws, unmounted]) rmSync(each.path, { recursive: true });
  expect(workspaceExists(ws)).toBe(false);
  await expect(worktreeStatus(ws)).rejects.toThrow("was deleted");
  expect(stateOf(await restoreWorkspace(ws))).toEqual(before);
  expect(gitSync(s.repo, "worktree", "list")).toContain(unmounted.path);

  gitSync(s.repo, "worktree", "prune");
  await archive(unmounted);
  expect(await holdsUnlandedWork(unmounted)).toBe(false);
  expect(contents((await restoreWorkspace(unmounted)).path)).toEqual(contents(s.repo));
});

test.each(["record", ".git file"])("a worktree that lost its %s keeps its files", async (lost) => {
  using s = sample({ a: "a", ".gitignore": "node_modules\n" });
  gitSync(s.dir, "init", "-q");
  const ws = await asIfOld(await s.start());
  commitFiles(ws.path, { committed: "c" });
  writeFiles(ws.path, { a: "edited", untracked: "u" });
  const before = stateOf(ws);
  writeFiles(ws.path, { "node_modules/x": "x" });
  rmSync(lost === "record" ? join(s.repo, ".git/worktrees") : join(ws.path, ".git"), { recursive: true });
  await expect(worktreeStatus(ws)).rejects.toThrow("no longer known to git");
  await archive(ws);
  expect(await holdsUnlandedWork(ws)).toBe(true);
  expect(stateOf(await restoreWorkspace(ws))).toEqual(before);
});

test("a folder is not given up when its repository is gone, nor the main checkout ever", async () => {
  using s = sample();
  const ws = await s.start();
  await expect(removeWorkspace({ ...ws, path: s.repo })).rejects.toMatchObject({ code: "not_a_worktree" });
  rmSync(s.repo, { recursive: true });
  await expect(saveWorkspace(ws)).rejects.toMatchObject({ code: "repo_missing" });
  rmSync(ws.path, { recursive: true });
  await archive(ws);
});

const ODD_REPOSITORIES: Record<string, (repo: string) => void> = {
  sparse: (repo) => gitSync(repo, "sparse-checkout", "set", "--sparse-index", "in"),
  "split-index": (repo) => gitSync(repo, "config", "core.splitIndex", "true"),
  autocrlf: (repo) => gitSync(repo, "config", "core.autocrlf", "true"),
  shallow: (repo) => reclone(repo, "--depth=1"),
  partial: (repo) => reclone(repo, "--filter=blob:none"),
  "SHA-256": (repo) => {
    rmSync(join(repo, ".git"), { recursive: true });
    gitSync(repo, "init", "-q", "-b", "main", "--object-format=sha256");
    commitFiles(repo, {});
  },
};

function reclone(repo: string, option: string) {
  renameSync(repo, `${repo}-origin`);
  gitSync(`${repo}-origin`, "config", "uploadpack.allowFilter", "true");
  gitSync(dirname(repo), "clone", "-q", option, `file://${repo}-origin`, repo);
}

test.each(Object.entries(ODD_REPOSITORIES))("a %s repository works from start to restore", async (_, change) => {
  using s = sample({ "in/a": "old\n", "in/b": "b\n", "out/c": "c\n" });
  commitFiles(s.repo, { "in/a": "a\n" });
  change(s.repo);
  const ws = await asIfOld(await s.start());
  writeFiles(ws.path, { "in/a": "edited\n", "in/new": "new\n" });
  expect(await diffSize(ws)).toEqual({ files: 2, additions: 2, deletions: 1 });
  const [before, { commit }] = [contents(ws.path), await snapshotWorktree(ws)];
  commitFiles(ws.path, { "in/a": "committed\n", "in/b": "committed\n" });
  await restoreSnapshot(ws, commit);
  expect(contents(ws.path)).toEqual(before);
  await roundTrip(ws);
});

test("a forgotten worktree with a submodule comes back usable", async () => {
  using s = sample();
  gitSync(s.repo, "submodule", "add", "-q", makeRepo(join(s.dir, "lib")), "lib");
  commitFiles(s.repo, {});
  writeFiles(s.dir, { ".gitconfig": '[protocol "file"]\nallow = always\n' });
  const ws = await s.start();
  writeFiles(ws.path, { "lib/work": "edited" });
  const before = contents(ws.path);
  rmSync(join(s.repo, ".git/worktrees"), { recursive: true });
  await restoreWorkspace(ws);
  expect(contents(ws.path)).toEqual(before);
  expect((await worktreeStatus(ws)).head).toBe(ws.branch);
});

const CRASHES: Record<string, (ws: Workspace) => Promise<unknown>> = {
  "while the folder was being deleted": async (ws) => {
    await moveToTrash(ws);
    rmSync(join(trashFor(ws, dirname(ws.path)), "untracked"));
  },
  "before someone deleted the folder": async (ws) => rmSync(ws.path, { recursive: true }),
  "after the removal": removeWorkspace,
  "as a restore began": async (ws) => {
    await removeWorkspace(ws);
    gitSync(ws.repoPath, "worktree", "add", "-q", "--no-checkout", "--detach", ws.path);
  },
  "during a restore": async (ws) => {
    await removeWorkspace(ws);
    const copy = join(ws.storeDir, "copy");
    Bun.spawnSync(["cp", "-a", join(ws.storeDir, "save"), copy]);
    await restoreWorkspace(ws);
    renameSync(copy, join(ws.storeDir, "save"));
    writeFileSync(sealPath(ws), "");
    rmSync(join(ws.path, "untracked"));
  },
};

test.each(Object.entries(CRASHES))("a crash %s does not spoil the save", async (_, crash) => {
  using s = sample();
  const ws = await s.start();
  writeFiles(ws.path, { staged: "s", untracked: "u" });
  gitSync(ws.path, "add", "staged");
  const before = stateOf(ws);
  await saveWorkspace(ws);
  await crash(ws);
  await archive(ws);
  expect(readdirSync(dirname(ws.path))).toEqual([]);
  expect(stateOf(await restoreWorkspace(ws))).toEqual(before);
});

test("a full disk is named, and the earlier save stays", async () => {
  using s = sample();
  const ws = await s.start();
  writeFiles(ws.path, { work: "w" });
  await saveWorkspace(ws);
  const saved = contents(ws.storeDir);
  const script = `#!/bin/sh\n[ "$1" = -c ] && echo part > "$3" && shift 3\nexec ${Bun.which("tar")} -c -f /dev/full "$@"\n`;
  writeFiles(s.dir, { "bin/tar": script });
  chmodSync(join(s.dir, "bin/tar"), 0o755);
  s.setEnv("PATH", `${s.dir}/bin:${process.env.PATH}`);
  await expect(saveWorkspace(ws)).rejects.toMatchObject({ code: "disk_full" });
  expect(contents(ws.storeDir)).toEqual(saved);
});

test("squashed work counts as landed; a further commit or an untracked file does not", async () => {
  using s = sample({ ".gitignore": ".env\n" });
  const ws = await s.start();
  commitFiles(ws.path, { a: "1\n" });
  commitFiles(ws.path, { a: "2\n", ".env": "x" });
  expect(await holdsUnlandedWork(ws)).toBe(true);
  await archive(ws);
  expect(await holdsUnlandedWork(ws)).toBe(true);
  gitSync(s.repo, "merge", "-q", "--squash", ws.branch);
  commitFiles(s.repo, {});
  commitFiles(s.repo, { a: "changed since\n" });
  gitSync(s.repo, "branch", "-D", ws.branch);
  collectGarbage(s.repo);
  expect(await holdsUnlandedWork(ws)).toBe(false);
  for (const add of [writeFiles, commitFiles]) {
    await restoreWorkspace(ws);
    add(ws.path, { extra: "x" });
    await archive(ws);
    expect(await holdsUnlandedWork(ws)).toBe(true);
  }
});

test("any sequence of edits survives an archive, and can be undone with a snapshot", async () => {
  using s = sample({ a: "a\n", "b/a": "ba\n", "b/b": "bb\n", "c/a": "ca\n", ".gitattributes": "* text=auto\n" });
  const path = fc.constantFrom("a", "b", "c", "b/a", "b/b", "c/a", "a/b", "ü \n");
  const step = fc.tuple(
    fc.constantFrom("write", "write", "delete", "link", "chmod", "move", "stage", "commit"),
    path,
    path,
    fc.constantFrom("", "crlf\r\n", "\0", "new\n"),
  );
  const SCRIPTS = {
    write: 'rm -rf "$1"; mkdir -p "$(dirname "$1")"; cat > "$1"',
    delete: 'rm -rf "$1"',
    link: 'rm -rf "$1"; ln -s "$2" "$1"',
    chmod: 'chmod 700 "$1"',
    move: 'rm -rf "$2"; mv "$1" "$2"',
  };
  const filesOf = (dir: string) =>
    Object.entries(contents(dir))
      .filter(([name]) => !name.endsWith("/"))
      .sort();
  const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 12 }), async (steps) => {
    const ws = await asIfOld(await s.start());
    const [start, { commit }] = [filesOf(ws.path), await snapshotWorktree(ws)];
    for (const [action, first, second, text] of steps) {
      if (action === "stage") gitSync(ws.path, "add", "-A");
      else if (action === "commit") commitFiles(ws.path, {});
      else Bun.spawnSync(["sh", "-c", SCRIPTS[action], "-", first, second], { cwd: ws.path, stdin: Buffer.from(text) });
    }
    await roundTrip(ws);
    await restoreSnapshot(ws, commit);
    expect(filesOf(ws.path)).toEqual(start);
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 3),
    numRuns: Number(process.env.RUNS ?? 8),
    endOnFailure: true,
  });
});
