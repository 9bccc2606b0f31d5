import { expect, test } from "bun:test";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { commitFiles, gitSync, makeRepo, writeFiles } from "../../../test/support/scratch";
import { contents, sample } from "../../../test/support/worktrees";
import {
  createWorkspace,
  currentBranch,
  discardWorkspace,
  planWorkspace,
  renameBranch,
  resolveBase,
  workspaceExists,
} from "./create";
import { isBranchName } from "./refs";
import { readRepoFile } from "./repo-file";
import { defaultBranch, listBranches, listRepos, resolveRepo } from "./repos";

function expectNothingMade({ dir, repo }: { dir: string; repo: string }) {
  expect(gitSync(repo, "branch", "--list", "shepherd/*")).toBe("");
  expect(gitSync(repo, "worktree", "list", "--porcelain").match(/^HEAD /gm)).toHaveLength(1);
  const parent = join(dir, ".shepherd-worktrees");
  expect(existsSync(parent) ? readdirSync(parent) : []).toEqual([]);
}

test("a task starts from the freshly fetched default branch, and does not track it", async () => {
  using s = sample(undefined, { branch: "trunk" });
  const other = s.publish();
  const tip = commitFiles(other, { "new.txt": "new\n" });
  gitSync(other, "push", "-q");
  gitSync(s.repo, "checkout", "-qb", "feature");
  gitSync(s.repo, "config", "branch.autoSetupMerge", "always");
  const ws = await s.start("fix");
  expect(ws).toMatchObject({
    baseBranch: "trunk",
    baseCommit: tip,
    branch: "shepherd/fix",
    path: join(s.dir, ".shepherd-worktrees/repo-fix"),
  });
  expect(gitSync(ws.path, "status", "-sb")).toBe("## shepherd/fix");
  expect(await resolveBase(s.repo, "origin/trunk")).toEqual({
    baseBranch: "trunk",
    baseCommit: tip,
    fetchFailed: false,
  });
  expect(await resolveBase(s.repo, "feature")).toMatchObject({ fetchFailed: false });
  expect((await listBranches(s.repo))[0]).toMatchObject({ name: "trunk", isDefault: true, local: true, remote: true });

  rmSync(join(s.dir, "forge"), { recursive: true });
  expect(await resolveBase(s.repo, undefined)).toMatchObject({ baseCommit: tip, fetchFailed: true });
});

test("the remote's declared default wins over a usual name", async () => {
  using s = sample(undefined, { branch: "develop" });
  gitSync(s.repo, "branch", "main");
  expect(await defaultBranch(s.publish())).toBe("develop");
  // A remote that was added, not cloned from, has declared nothing yet.
  expect((await resolveBase(s.repo, undefined)).baseBranch).toBe("develop");
  expect(await defaultBranch(s.repo)).toBe("develop");
});

test("a base that does not resolve, and an empty repository, are named", async () => {
  using s = sample();
  for (const name of ["nope", "--all", "main~1", "ma*"]) {
    await expect(resolveBase(s.repo, name)).rejects.toMatchObject({ status: 422, code: "base_not_found" });
  }
  await expect(resolveBase(s.repo, "main", "abcdef12")).rejects.toMatchObject({ status: 422 });
  gitSync(s.dir, "init", "-q", "empty");
  await expect(resolveBase(join(s.dir, "empty"), undefined)).rejects.toMatchObject({ code: "repo_empty" });
});

test("branch names are judged as git judges them", () => {
  const parts = fc.constantFrom("a", "é", ".", "/", "-", "@", "{", ".lock", " ", "*", "\\", "~");
  const names = fc.array(parts, { minLength: 1, maxLength: 4 }).map((each) => `x${each.join("")}`);
  const agrees = (name: string) =>
    isBranchName(name) === Bun.spawnSync(["git", "check-ref-format", `refs/heads/${name}`]).success;
  fc.assert(fc.property(names, agrees), { seed: 1, numRuns: 80 });
});

test("taken names get a number, and planning makes nothing", async () => {
  using s = sample();
  gitSync(s.repo, "branch", "shepherd/task");
  gitSync(s.repo, "branch", "shepherd/task-2/part");
  gitSync(s.repo, "update-ref", "refs/remotes/origin/shepherd/task-3", "HEAD");
  mkdirSync(join(s.dir, ".shepherd-worktrees/repo-task-4"), { recursive: true });
  const before = contents(s.dir);
  const request = {
    repoPath: s.repo,
    name: "task",
    base: await resolveBase(s.repo, "main"),
    storeDir: join(s.dir, "store"),
  };
  expect((await planWorkspace({ ...request, taken: (name) => name === "task-5" })).name).toBe("task-6");
  expect(contents(s.dir)).toEqual(before);
});

test("a branch named shepherd, a tag named like the base and odd characters do not stop a start", async () => {
  using s = sample({ "-a b\n\"ü'.txt": "x" }, { folder: "a: $(b) 'ü\" *\n" });
  gitSync(s.repo, "branch", "shepherd");
  gitSync(s.repo, "tag", "main");
  const tip = commitFiles(s.repo, { later: "x" });
  expect(await resolveRepo(s.repo, s.dir)).toBe(s.repo);
  const ws = await s.start("../Odd name");
  expect(ws).toMatchObject({ branch: "shepherd-odd-name", baseCommit: tip });
  expect(contents(ws.path)).toEqual(contents(s.repo));
  await discardWorkspace(ws);
  expectNothingMade(s);
});

test("many tasks start at once", async () => {
  using s = sample();
  s.publish();
  const all = await Promise.all(Array.from({ length: 10 }, (_, index) => s.start(`task-${index}x`)));
  expect(all.every(workspaceExists)).toBe(true);
  await Promise.all([...all, ...all].map(discardWorkspace));
  expectNothingMade(s);
});

test("an existing branch is taken over, and never deleted", async () => {
  using s = sample();
  const other = s.publish();
  gitSync(other, "checkout", "-qb", "theirs");
  const tip = commitFiles(other, { a: "a" });
  gitSync(other, "push", "-q", "origin", "theirs");
  const ws = await s.start("task", { branch: "origin/theirs" });
  expect(ws).toMatchObject({ branch: "theirs", createsBranch: false });
  expect(gitSync(ws.path, "rev-parse", "HEAD", "@{upstream}")).toBe(`${tip}\n${tip}`);
  await expect(s.plan("again", "theirs")).rejects.toThrow(ws.path);
  await expect(s.plan("again", "main")).rejects.toMatchObject({ code: "branch_checked_out" });
  await expect(s.plan("again", "nope")).rejects.toMatchObject({ code: "branch_not_found" });
  await discardWorkspace(ws);
  expect(gitSync(s.repo, "rev-parse", "theirs")).toBe(tip);
});

test("a start that loses the race for its branch or folder leaves the winner alone", async () => {
  using s = sample();
  const late = await s.plan();
  const ws = await s.start();
  await expect(createWorkspace(late, { copy: [] })).rejects.toMatchObject({ code: "name_taken" });
  await discardWorkspace(late);
  expect(gitSync(ws.path, "status", "-sb")).toBe("## shepherd/task");
});

test("the post-checkout hook runs in the worktree; its failure is shown and leaves nothing", async () => {
  using s = sample();
  writeFiles(s.repo, { ".git/hooks/post-checkout": '#!/bin/sh\necho "$3" > ran\n' });
  chmodSync(join(s.repo, ".git/hooks/post-checkout"), 0o755);
  const ws = await s.start();
  expect(readFileSync(join(ws.path, "ran"), "utf8")).toBe("1\n");
  await discardWorkspace(ws);
  writeFiles(s.repo, { ".git/hooks/post-checkout": "#!/bin/sh\necho no licence\nexit 3\n" });
  await expect(s.start()).rejects.toThrow(/post-checkout hook failed with exit 3.*no licence/s);
  expectNothingMade(s);
});

test("submodules are checked out; one that cannot be is named", async () => {
  using s = sample();
  gitSync(s.repo, "submodule", "add", "-q", makeRepo(join(s.dir, "lib"), { "lib.txt": "lib" }), "vendor/lib");
  commitFiles(s.repo, {});
  writeFiles(s.dir, { ".gitconfig": '[protocol "file"]\nallow = always\n' });
  const ws = await s.start();
  expect(readFileSync(join(ws.path, "vendor/lib/lib.txt"), "utf8")).toBe("lib");
  await discardWorkspace(ws);
  rmSync(join(s.dir, "lib"), { recursive: true });
  await expect(s.start()).rejects.toThrow(/submodule.*vendor\/lib/s);
  expectNothingMade(s);
});

test("a repository that needs LFS is refused by name when the program is missing", async () => {
  using s = sample({ "assets/.gitattributes": "*.bin filter=lfs -text\n" });
  mkdirSync(join(s.dir, "bin"));
  symlinkSync(Bun.which("git") ?? "", join(s.dir, "bin/git"));
  s.setEnv("PATH", join(s.dir, "bin"));
  await expect(s.start()).rejects.toMatchObject({ code: "lfs_missing", message: expect.stringContaining("Git LFS") });
  expectNothingMade(s);
});

test("copy brings ignored files, and nothing from outside the repository", async () => {
  using s = sample({ ".gitignore": ".env\n*.key\nout\n", "config/app": "committed" });
  writeFiles(s.repo, { ".env": "A=1", "config/a.key": "key", "config/app": "edited" });
  chmodSync(join(s.repo, ".env"), 0o600);
  const ws = await s.start("task", { copy: [".env", "config", "absent"] });
  expect(contents(ws.path)).toMatchObject({
    ".env": "100600 A=1",
    "config/a.key": expect.stringContaining("key"),
    "config/app": expect.stringContaining("committed"),
  });
  await discardWorkspace(ws);
  writeFiles(s.dir, { "private/secret": "x" });
  symlinkSync(join(s.dir, "private"), join(s.repo, "out"));
  for (const entry of ["../private/secret", "out/secret", "out", ".git/config", "."]) {
    await expect(s.start("task", { copy: [entry] })).rejects.toThrow("outside the repository");
  }
  expectNothingMade(s);
});

test("renaming follows the branch that the agent is on", async () => {
  using s = sample();
  const ws = await s.start();
  gitSync(ws.path, "branch", "-m", "agents-own");
  expect(await currentBranch(ws)).toBe("agents-own");
  gitSync(s.repo, "branch", "shepherd/better");
  expect(await renameBranch(ws, "better")).toBe("shepherd/better-2");
  expect(await renameBranch(ws, "better")).toBe("shepherd/better-2");
  gitSync(ws.path, "checkout", "-q", "--detach");
  expect(await currentBranch(ws)).toBeNull();
});

test("a repository is found from any folder of it, inside the root only", async () => {
  using s = sample({ "src/a": "a" }, { folder: "code/repo" });
  const ws = await s.start();
  symlinkSync(s.repo, join(s.dir, "link"));
  for (const input of ["~/code/repo/", "~/link", join(s.repo, "src"), ws.path, "code/repo"]) {
    expect(await resolveRepo(input, "~")).toBe(s.repo);
  }
  await expect(resolveRepo(s.repo, join(s.repo, "src"))).rejects.toMatchObject({
    status: 400,
    code: "repo_outside_root",
  });
  await expect(resolveRepo(ws.path, ws.path)).rejects.toMatchObject({ code: "repo_outside_root" });
  await expect(resolveRepo("~/code", "~")).rejects.toThrow("git init");
  for (const input of ["~/nope", "a\0b", "code/repo/src/a"])
    await expect(resolveRepo(input, "~")).rejects.toThrow("no folder");
  makeRepo(join(s.dir, "node_modules/hidden"));
  expect(await listRepos("~")).toEqual([{ path: s.repo, name: "repo" }]);
});

test("shepherd.toml is read from the commit, and its mistakes are named", async () => {
  using s = sample();
  const read = (text: string) => readRepoFile(s.repo, commitFiles(s.repo, { "shepherd.toml": text }));
  const first = gitSync(s.repo, "rev-parse", "HEAD");
  expect(await read('\ufeffsetup = "npm ci"\r\ncopy = [".env"]\r\n[roles]\r\nmerger = "login"\r\n')).toEqual({
    setup: "npm ci",
    copy: [".env"],
    hosts: [],
    roles: { merger: "login" },
  });
  expect(await readRepoFile(s.repo, first)).toEqual({ copy: [], hosts: [], roles: {} });
  await expect(read('setpu = "x"')).rejects.toThrow(/shepherd.toml.*setpu/);
  await expect(read("\nsetup = ")).rejects.toThrow("shepherd.toml, line 2");
  await expect(read('copy = ["../x"]')).rejects.toThrow("copy.0");
  await expect(readRepoFile(s.repo, "1".repeat(40))).rejects.toMatchObject({ code: "git_failed" });
});
