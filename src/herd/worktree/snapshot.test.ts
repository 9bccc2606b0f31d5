import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, gitSync, writeFiles } from "../../../test/support/scratch";
import { collectGarbage, contents, sample } from "../../../test/support/worktrees";
import { diffSnapshots, pruneSnapshots, restoreSnapshot, snapshotStoreBytes, snapshotWorktree } from "./snapshot";

test("a snapshot leaves the repository alone, and an unchanged state keeps its id", async () => {
  using s = sample({ a: "a\n", ".gitignore": "*.log\n" }, { folder: 'a:"b' });
  const ws = await s.start();
  writeFiles(ws.path, { a: "b\n" });
  gitSync(ws.path, "add", "a");
  writeFiles(ws.path, { a: "c\n", secret: "s\n", "x.log": "1" });
  const before = contents(join(s.repo, ".git"));
  const first = await snapshotWorktree(ws);
  writeFiles(ws.path, { "x.log": "2" });
  expect(await snapshotWorktree(ws)).toEqual({ ...first, head: ws.baseCommit, skipped: [] });
  expect(contents(join(s.repo, ".git"))).toEqual(before);
  const { files } = await diffSnapshots(ws, first.head, first.commit, {});
  expect(files).toMatchObject([{ path: "a", patch: expect.stringContaining("+c") }, { path: "secret" }]);
});

test("restoring brings back bytes, modes and links, and leaves ignored files, index and branch", async () => {
  using s = sample({
    a: "a\n",
    "dir/b": "b\n",
    file: "f\n",
    "linked/c": "c\n",
    ".gitignore": ".env\n",
    ".gitattributes": "* text=auto\n",
  });
  const ws = await s.start();
  writeFiles(ws.path, { crlf: "x\r\ny\r\n", '"odd\nname': "o", ".env": "mine" });
  writeFileSync(Buffer.from(`${ws.path}/caf\xe9`, "latin1"), "bytes");
  chmodSync(join(ws.path, "crlf"), 0o600);
  symlinkSync("a", join(ws.path, "link"));
  const [before, { commit }] = [contents(ws.path), await snapshotWorktree(ws)];

  gitSync(ws.path, "clean", "-fdq");
  for (const path of ["dir", "file", "linked"]) rmSync(join(ws.path, path), { recursive: true });
  symlinkSync("file", join(ws.path, "linked"));
  const head = commitFiles(ws.path, { a: "changed\n" });
  writeFiles(ws.path, { dir: "now a file", "file/c": "now a folder", "new/deep/file": "n", ".gitignore": "" });
  const index = gitSync(ws.path, "ls-files", "-s");
  const [after, undo] = [contents(ws.path), await snapshotWorktree(ws)];
  await restoreSnapshot(ws, commit);
  expect(contents(ws.path)).toEqual(before);
  expect([gitSync(ws.path, "rev-parse", "HEAD"), gitSync(ws.path, "ls-files", "-s")]).toEqual([head, index]);
  await restoreSnapshot(ws, undo.commit);
  expect(contents(ws.path)).toEqual(after);
});

test("restoring refuses to destroy what no snapshot holds", async () => {
  using s = sample({ big: "small\n", hidden: "h\n" });
  const ws = await s.start();
  writeFiles(ws.path, { notes: "old", out: "a file" });
  const { commit } = await snapshotWorktree(ws);
  rmSync(join(ws.path, "out"));
  commitFiles(ws.path, { ".gitignore": "notes\n*.o\n", notes: "precious", "out/x.o": "object", hidden: "committed\n" });
  gitSync(ws.path, "update-index", "--assume-unchanged", "hidden");
  writeFiles(ws.path, { hidden: "unseen edit\n" });
  truncateSync(join(ws.path, "big"), 11 << 20);
  gitSync(ws.path, "init", "-q", "nested");
  expect((await snapshotWorktree(ws)).skipped).toEqual(["big", "nested/"]);
  const before = Bun.hash(JSON.stringify(contents(ws.path)));
  const refusal = await restoreSnapshot(ws, commit).catch((error) => error);
  expect(refusal.details.paths.sort()).toEqual(["big", "hidden", "notes", "out/x.o"]);
  expect(Bun.hash(JSON.stringify(contents(ws.path)))).toBe(before);
});

test("a file that a snapshot skipped is left as it is", async () => {
  using s = sample();
  const ws = await s.start();
  writeFiles(ws.path, { data: Buffer.alloc(11 << 20) });
  const { commit } = await snapshotWorktree(ws);
  writeFiles(ws.path, { data: "small now", other: "x" });
  await restoreSnapshot(ws, commit);
  expect([readFileSync(join(ws.path, "data"), "utf8"), existsSync(join(ws.path, "other"))]).toEqual([
    "small now",
    false,
  ]);
});

test("snapshots outlive rewritten history, and pruning frees the others", async () => {
  using s = sample();
  const ws = await s.start();
  commitFiles(ws.path, { committed: "first\n" });
  writeFiles(ws.path, { staged: "staged\n", noise: crypto.getRandomValues(new Uint8Array(50_000)) });
  gitSync(ws.path, "add", "staged");
  const dropped = await snapshotWorktree(ws);
  rmSync(join(ws.path, "noise"));
  const [before, kept] = [contents(ws.path), await snapshotWorktree(ws)];
  gitSync(ws.path, "reset", "-q", "--hard", "main");
  collectGarbage(s.repo);
  expect(() => gitSync(s.repo, "cat-file", "-e", kept.head)).toThrow();

  const bytes = await snapshotStoreBytes(ws);
  await pruneSnapshots(ws, [kept.commit, "0".repeat(40)]);
  expect(await snapshotStoreBytes(ws)).toBeLessThan(bytes - 50_000);
  await expect(restoreSnapshot(ws, dropped.commit)).rejects.toMatchObject({ status: 404 });
  await expect(diffSnapshots(ws, dropped.commit, kept.commit, {})).rejects.toMatchObject({ status: 404 });
  await restoreSnapshot(ws, kept.commit);
  expect(contents(ws.path)).toEqual(before);
  await pruneSnapshots(ws, []);
  expect(await snapshotStoreBytes(ws)).toBe(0);
});
