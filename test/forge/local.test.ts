import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "../../src/base/clock";
import { LocalForge, type LocalOptions } from "../../src/forge/local/forge";
import { commitFiles, gitSync, makeRepo, scratch, writeFiles } from "../support/scratch";
import { until } from "../support/until";
import { forgeContract, type World } from "./contract";

const folder = scratch();
afterAll(folder.remove);

function makeWorld(name: string, plan: LocalOptions["plan"] = async () => null) {
  const repoPath = makeRepo(join(folder.dir, name), { "a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.env\n" });
  const dir = join(folder.dir, `${name}-state`);
  const place = { repoPath, commonDir: join(repoPath, ".git"), dir, clock: systemClock };
  const open = () => new LocalForge({ ...place, defaultBranch: async () => "main", plan, changed() {} });
  const forge = open();
  const git = (...args: string[]) => gitSync(repoPath, ...args);
  function commit(branch: string, files: Record<string, string>) {
    const path = join(folder.dir, `${name}-worktree`);
    git("worktree", "add", "-q", ...(git("branch", "--list", branch) ? [path, branch] : ["-b", branch, path]));
    writeFiles(path, files);
    gitSync(path, "add", "-f", ".");
    const head = commitFiles(path, {});
    git("worktree", "remove", path);
    return head;
  }
  async function openPr(branch: string, files: Record<string, string>) {
    commit(branch, files);
    return forge.createPr({ title: `Change ${branch}`, body: "", head: branch, base: "main" });
  }
  const push = async (branch: string, file: string) => commit(branch, { [file]: "text\n" });
  const read = (file: string) => readFileSync(join(repoPath, file), "utf8");
  return { forge, open, repoPath, git, commit, openPr, push, read };
}

const shared = makeWorld("contract");
describe("local", () => forgeContract(() => shared as unknown as World, { hosted: false }));

test("a merge leaves the edits in a checked-out base alone, and is refused where one is in its way", async () => {
  const { forge, repoPath, git, openPr, read } = makeWorld("edits");
  const [edits, ignored] = [await openPr("one", { "a.txt": "new\n" }), await openPr("two", { "my.env": "theirs\n" })];
  writeFiles(repoPath, { "a.txt": "mine\n", "b.txt": "staged\n", "my.env": "secret\n" });
  git("add", "b.txt");
  git("config", "merge.autoStash", "true");
  const base = git("rev-parse", "main");
  for (const [pr, file] of [
    [edits, "a.txt"],
    [ignored, "my.env"],
  ] as const) {
    const message = expect.stringMatching(`checked out in ${repoPath}.*${file}`);
    await expect(forge.merge(pr, { headOid: pr.headRefOid })).rejects.toMatchObject({ code: "forge_refused", message });
    expect((await forge.readHeader(pr.number)).state).toBe("OPEN");
  }
  expect([git("rev-parse", "main"), read("a.txt"), read("my.env")]).toEqual([base, "mine\n", "secret\n"]);

  git("checkout", "a.txt");
  await forge.merge(edits, { headOid: edits.headRefOid });
  expect([read("a.txt"), git("status", "--porcelain")]).toEqual(["new\n", "M  b.txt"]);
  expect(git("log", "--format=%s")).toBe("Change one\nStart");
});

test("a base that is not checked out moves alone, a conflict is refused, and all survives a restart", async () => {
  const { forge, open, git, openPr, read } = makeWorld("elsewhere");
  const [first, second] = [await openPr("one", { "a.txt": "one\n" }), await openPr("two", { "a.txt": "two\n" })];
  git("checkout", "-q", "-b", "mine");
  await forge.merge(first, { headOid: first.headRefOid, method: "merge" });
  expect([git("show", "main:a.txt"), git("rev-parse", "main^2"), read("a.txt")]).toEqual([
    "one",
    first.headRefOid,
    "a\n",
  ]);
  expect(await open().readPr(second.number)).toMatchObject({ mergeable: "CONFLICTING", mergeStateStatus: "DIRTY" });
  await expect(forge.merge(second, { headOid: second.headRefOid })).rejects.toThrow("conflicts with main");
  expect((await open().readHeader(first.number)).state).toBe("MERGED");
});

test("a merge by hand is a merge, a reset is none, and a deleted branch closes its PR", async () => {
  const { forge, git, openPr } = makeWorld("by-hand");
  const prs = [await openPr("one", { "1": "" }), await openPr("two", { "2": "" }), await openPr("three", { "3": "" })];
  const marks = () => forge.probe(prs.map(({ number }) => ({ repo: forge.repo, number })));
  const before = await marks();
  expect(await marks()).toEqual(before);
  git("branch", "-f", "two", "main");
  expect((await marks()).map((mark, index) => mark === before[index])).toEqual([true, false, true]);
  await forge.readHeader(2);
  git("merge", "-q", "--no-ff", "one");
  git("branch", "-D", "three");
  const states = await Promise.all(prs.map(async ({ number }) => (await forge.readHeader(number)).state));
  expect(states).toEqual(["MERGED", "OPEN", "CLOSED"]);
});

test("a commit is checked once, a newer head ends the run, and a check that cannot start is no pass", async () => {
  const runs: { commit: string; signal: AbortSignal; end: PromiseWithResolvers<{ passed: boolean; log: string }> }[] =
    [];
  const { forge, open, commit, openPr } = makeWorld("checks", async () => ({
    key: "test",
    run(commit, signal) {
      const end = Promise.withResolvers<{ passed: boolean; log: string }>();
      signal.onabort = () => end.resolve({ passed: false, log: "" });
      runs.push({ commit, signal, end });
      return end.promise;
    },
  }));
  const { number } = await openPr("one", { "1": "" });
  const ended = () => until("it ends", async () => (await forge.readPr(number)).checks.find((it) => it.conclusion));
  await forge.readPr(number);
  const head = commit("one", { "2": "" });
  expect((await forge.readPr(number)).checks).toMatchObject([{ name: "check", conclusion: null }]);
  (await until("the new head runs", () => runs[1])).end.resolve({ passed: false, log: "2 failed" });
  expect(await forge.readJob(await ended())).toMatchObject({ log: "2 failed" });
  expect(await open().readChecks(head)).toMatchObject([{ conclusion: "FAILURE" }]);
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([true, false]);

  commit("one", { "3": "" });
  await forge.readPr(number);
  (await until("it runs", () => runs[2])).end.reject(new Error("no sandbox"));
  expect(await ended()).toMatchObject({ conclusion: "STARTUP_FAILURE", summary: "It could not be run: no sandbox" });
});
