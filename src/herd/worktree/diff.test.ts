import { expect, test } from "bun:test";
import { chmodSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { commitFiles, gitSync, makeRepo, writeFiles } from "../../../test/support/scratch";
import { contents, sample } from "../../../test/support/worktrees";
import { diffSize, worktreeDiff } from "./diff";
import { listFiles, resolveFile } from "./files";
import { worktreeStatus } from "./status";
import { Diff, WorktreeStatus } from "./wire";

const ALL = { worktree: true, untracked: true, fetch: false };
const lines = (count: number, text = "line") =>
  Array.from({ length: count }, (_, index) => `${text} ${index}\n`).join("");
const summary = ({ files }: Diff) =>
  files.map((file) => `${file.status} ${file.path} +${file.additions} -${file.deletions}${file.patch ? " patch" : ""}`);

test("status counts against the fetched base and the pushed branch", async () => {
  using s = sample();
  const other = s.publish();
  const ws = await s.start();
  const first = commitFiles(ws.path, { a: "a" }, "First");
  const baseSha = commitFiles(other, { b: "b" });
  gitSync(other, "push", "-q");
  expect(WorktreeStatus.parse(await worktreeStatus(ws))).toEqual({
    base: "main",
    baseRef: "origin/main",
    baseSha,
    fetchFailed: false,
    mergeBase: ws.baseCommit,
    behindBase: 1,
    aheadOfBase: 1,
    head: "shepherd/task",
    headSha: first,
    upstream: null,
    unpushedCount: 1,
    dirty: false,
    unpushed: [{ sha: first, subject: "First", authoredAt: expect.any(Number) }],
  });
  gitSync(ws.path, "push", "-q", "origin", "HEAD");
  gitSync(s.repo, "config", "status.showUntrackedFiles", "no");
  writeFiles(ws.path, { c: "c" });
  expect(await worktreeStatus(ws)).toMatchObject({
    upstream: "origin/shepherd/task",
    unpushedCount: 0,
    unpushed: [],
    dirty: true,
  });
  expect(summary(await worktreeDiff(ws, { ...ALL, untracked: false }))).toEqual(["added a +1 -0 patch"]);
});

test("a diff shows each kind of change, whatever the user's configuration, and touches nothing", async () => {
  using s = sample({
    edit: "a\n\nb\n",
    gone: "gone\n",
    "old/name": lines(20),
    mode: "m\n",
    link: "l\n",
    touched: "\0",
    ".gitignore": "*.log\n",
  });
  const ws = await s.start();
  gitSync(ws.path, "mv", "old", "new");
  commitFiles(ws.path, { image: "\0\x01" });
  for (const name of ["gone", "link"]) rmSync(join(ws.path, name));
  symlinkSync("edit", join(ws.path, "link"));
  chmodSync(join(ws.path, "mode"), 0o755);
  utimesSync(join(ws.path, "touched"), 1, 1);
  writeFiles(ws.path, { edit: "a\n\nc\n", fresh: "fresh\n", empty: "", "a.log": "x" });
  makeRepo(join(ws.path, "nested"));
  const config =
    "[diff]\nnoprefix=true\nmnemonicPrefix=true\nexternal=false\nrenames=false\nsuppressBlankEmpty=true\ncontext=0\n[color]\nui=always\n";
  writeFiles(s.dir, { ".gitconfig": config });
  s.setEnv("GIT_DIFF_OPTS", "-u0");
  const before = contents(join(s.repo, ".git"));
  const diff = Diff.parse(await worktreeDiff(ws, ALL));
  expect(summary(diff)).toEqual([
    "modified edit +1 -1 patch",
    "added empty +0 -0",
    "added fresh +1 -0 patch",
    "deleted gone +0 -1 patch",
    "added image +0 -0",
    "modified link +1 -1 patch",
    "modified mode +0 -0",
    "renamed new/name +0 -0",
  ]);
  expect(diff.files[0]?.patch).toEndWith("--- a/edit\n+++ b/edit\n@@ -1,3 +1,3 @@\n a\n \n-b\n+c\n");
  expect(diff.files.filter((file) => file.binary).map((file) => file.path)).toEqual(["image"]);
  expect(await diffSize(ws)).toEqual({ files: 8, additions: 3, deletions: 3 });
  expect(summary(await worktreeDiff(ws, { ...ALL, worktree: false }))).toEqual([
    "added image +0 -0",
    "renamed new/name +0 -0",
  ]);
  const filtered = await worktreeDiff(ws, { ...ALL, paths: ["./old/", "fresh", "edi", "*"] });
  expect(summary(filtered)).toEqual(["added fresh +1 -0 patch", "renamed new/name +0 -0"]);
  expect(contents(join(s.repo, ".git"))).toEqual(before);
});

test("a conflicted merge shows its markers", async () => {
  using s = sample({ a: "base\n" });
  const ws = await s.start();
  commitFiles(ws.path, { a: "ours\n" });
  commitFiles(s.repo, { a: "theirs\n" });
  expect(() => gitSync(ws.path, "merge", "main")).toThrow();
  expect((await worktreeDiff(ws, ALL)).files).toMatchObject([
    { path: "a", status: "modified", patch: expect.stringContaining("+<<<<<<<") },
  ]);
});

test("patches past the limits are left out, and their counts stay", async () => {
  using s = sample();
  const ws = await s.start();
  writeFiles(ws.path, { fits: lines(2000), long: lines(2001), wide: "x".repeat(2 << 20) });
  const diff = await worktreeDiff(ws, ALL);
  expect(summary(diff)).toEqual(["added fits +2000 -0 patch", "added long +2001 -0", "added wide +1 -0"]);
  expect([diff.truncated, ...diff.files.map((file) => file.truncated)]).toEqual([true, undefined, true, true]);
  for (let index = 0; index < 40; index++) writeFiles(ws.path, { [`many/${index}`]: "y".repeat(1_000_000) });
  const { files } = await worktreeDiff(ws, { ...ALL, paths: ["many"] });
  expect([files.filter((file) => file.patch).length, files.filter((file) => file.truncated).length]).toEqual([8, 32]);
});

test("any names and contents come through, each patch with its own file", async () => {
  using s = sample();
  const ws = await s.start();
  const join0 = (parts: string[]) => parts.join("");
  const name = fc
    .array(fc.constantFrom("a", " ", "\t", "\n", "\r", '"', "\\", "é", "\u2028", "\x7f", "\x01", ":", "*", "-", " b"), {
      minLength: 1,
      maxLength: 4,
    })
    .map(join0);
  const text = fc
    .array(fc.constantFrom("diff --git a/a b/a", "\n", "\r", "+", "é", "@@"), { minLength: 1, maxLength: 6 })
    .map(join0);
  const property = fc.asyncProperty(fc.dictionary(name, text, { minKeys: 1, maxKeys: 12 }), async (files) => {
    gitSync(ws.path, "clean", "-fdq");
    writeFiles(ws.path, files);
    const added = (patch = "") =>
      patch
        .slice(patch.indexOf("\n@@"))
        .split("\n")
        .filter((line) => line.startsWith("+"))
        .map((line) => line.slice(1))
        .join("\n");
    const shown = (await worktreeDiff(ws, ALL)).files.map((file) => [file.path, added(file.patch)]);
    expect(Object.fromEntries(shown)).toEqual(
      Object.fromEntries(Object.entries(files).map(([path, body]) => [path, body.replace(/\n$/, "")])),
    );
  });
  await fc.assert(property, { seed: 2, numRuns: 15 });
  writeFileSync(Buffer.from(`${ws.path}/caf\xe9`, "latin1"), "bytes\n");
  expect((await worktreeDiff(ws, ALL)).files).toContainEqual(
    expect.objectContaining({ path: "caf\ufffd", patch: expect.stringContaining("+bytes") }),
  );
});

test("files are served from inside the worktree only", async () => {
  using s = sample({ "src/a.txt": "a", z: "z" });
  const ws = await s.start();
  symlinkSync(s.repo, join(ws.path, "out"));
  symlinkSync(".git", join(ws.path, "git"));
  symlinkSync("src/a.txt", join(ws.path, "in"));
  expect(readFileSync(await resolveFile(ws, "in"), "utf8")).toBe("a");
  for (const path of ["out/z", "git", ".git", "src/../.git", "../../repo/z", join(s.repo, "z"), "src", "nope", "a\0"]) {
    await expect(resolveFile(ws, path)).rejects.toMatchObject({ status: 404 });
  }
  expect((await listFiles(ws, "")).map(({ name }) => name)).toEqual(["src", "git", "in", "out", "z"]);
  expect(await listFiles(ws, "src/")).toMatchObject([{ path: "src/a.txt", type: "file", size: 1 }]);
  await expect(listFiles(ws, "out")).rejects.toMatchObject({ status: 404 });
});
