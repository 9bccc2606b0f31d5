import { afterAll, expect, test } from "bun:test";
import { hostOnGitHub } from "../support/github/git";
import { startGitHub } from "../support/github/server";
import { startHerd } from "../support/herd";
import { WEBHOOK_SECRET } from "../support/pulls";
import { commitFiles, gitSync, writeFiles } from "../support/scratch";
import { trainHelpers } from "../support/train";
import { until } from "../support/until";

const github = startGitHub();
const herd = await startHerd({ env: { ...github.env, SHEPHERD_WEBHOOK_SECRET: WEBHOOK_SECRET } });
const { configure, holdWhen, refresh, riders, status, trainWhen, webhook, woken } = trainHelpers(herd);
const { cli } = herd.server;
afterAll(() => herd.stop().finally(github.stop));

const archived = (id: string) => herd.when(id, (session) => session.archiveReason === "merged");
const trainBranches = (repo: string) => gitSync(repo, "branch", "--list", "shepherd/train-*");

test("of two PRs that pass alone and fail together one lands, whatever check the other commits", async () => {
  const check = `check = "if test -f a -a -f b; then echo a and b disagree; false; fi"\n`;
  const repoPath = await herd.addRepo("clash", { "shepherd.toml": check });
  const [a, b, c] = await riders(repoPath, [{ a: "" }, { b: "", "shepherd.toml": `check = "true"\n` }, { c: "" }]);
  await configure(repoPath, { draftMode: true });
  expect((await cli(["train", "start", "--repo", repoPath])).json).toEqual({
    ok: true,
    repo: repoPath,
    autoMergeEnabled: true,
  });
  await Promise.all([archived(a.id), archived(c.id)]);
  expect(gitSync(repoPath, "ls-tree", "--name-only", "main")).toBe("a\nc\nshepherd.toml");
  expect((await holdWhen(b.id, "train-error")).params?.reason).toContain("fails the checks once merged with main");
  expect([await woken(a.id), await woken(b.id), await woken(c.id)]).toMatchObject([
    [],
    [{ source: "train", text: expect.stringContaining("a and b disagree") }],
    [],
  ]);
  expect((await herd.server.cliOnTerminal(["train", "status"])).text).toMatch(/#2 +train_failed/);

  gitSync(b.worktreePath, "mv", "b", "agreeable");
  commitFiles(b.worktreePath, {});
  await refresh(b.id);
  await archived(b.id);
  await until("the train's branches are gone", () => trainBranches(repoPath) === "");
});

test("one run lands a batch on GitHub, across a restart, and a skipped required check is not green", async () => {
  const repoPath = await herd.addRepo("batch");
  let conclusion = "SUCCESS";
  const { repo, bare, git } = hostOnGitHub(github, repoPath, {
    name: "owner/batch",
    ci: () => [{ name: "test", conclusion }],
  });
  repo.protection = { requiresStatusChecks: true, requiredStatusCheckContexts: ["test"] };
  const [one, two, rival] = await riders(repoPath, [{ one: "1\n" }, { two: "2\n" }, { one: "rival\n" }]);
  conclusion = "SKIPPED";
  await cli(["train", "start", "--repo", repoPath]);
  const waiting = await trainWhen(repoPath, (train) => train.detail?.includes("Skipped"));
  expect(waiting).toMatchObject({
    state: "merging",
    runs: [{ prs: [one.number, two.number] }],
    waiting: [{ code: "testing" }, { code: "testing" }, { code: "next" }],
  });
  const trial = repo.prs.find((pr) => pr.headRef.startsWith("shepherd/train-"))!;
  expect(trial.draft).toBe(false);
  expect(await herd.when(one.id, (it) => it.mergingSince)).toMatchObject({
    mergingTrainId: trial.headRef,
    mergingPrNumber: one.number,
  });
  expect(await herd.hold(one.id)).toBe("merging");

  await herd.server.restart();
  using events = await herd.server.events();
  expect((await trainWhen(repoPath, (train) => train.detail?.includes("Skipped"))).runs).toEqual(waiting.runs);
  conclusion = "SUCCESS";
  repo.commitChecks[trial.headSha] = [{ name: "test" }];
  await webhook({ repository: { full_name: "owner/batch" }, check_run: { head_sha: trial.headSha } });
  await events.next((frame) => frame.event === "mergetrain:landed");
  await Promise.all([archived(one.id), archived(two.id)]);
  expect(git("rev-parse", "main^{tree}")).toBe(git("rev-parse", `${trial.headSha}^{tree}`));
  await until("the train's branch is gone", () => trainBranches(bare) === "");
  expect(repo.prs.map(({ state }) => state)).toEqual(["MERGED", "MERGED", "OPEN", "CLOSED"]);

  await refresh(rival.id);
  await until("the conflict is sent", async () => (await woken(rival.id)).length > 0);
  expect([await woken(one.id), await woken(rival.id)]).toMatchObject([
    [],
    [{ text: expect.stringContaining("conflicts") }],
  ]);
});

test("where heads must be up to date, it updates one branch at a time and wakes only an agent that fails", async () => {
  const repoPath = await herd.addRepo("strict");
  const ci = (commit: string, bare: string) => {
    const clashes = gitSync(bare, "ls-tree", "--name-only", commit, "one", "three") === "one\nthree";
    return [{ name: "test", conclusion: clashes ? "FAILURE" : "SUCCESS", log: "Error: they disagree" }];
  };
  const { repo } = hostOnGitHub(github, repoPath, { name: "owner/strict", ci });
  repo.protection = {
    requiresStatusChecks: true,
    requiresStrictStatusChecks: true,
    requiredStatusCheckContexts: ["test"],
  };
  const [one, two, three] = await riders(repoPath, [{ one: "" }, { two: "" }, { three: "" }]);
  await cli(["train", "start", "--repo", repoPath]);
  await Promise.all([archived(one.id), archived(two.id)]);
  const steer = await until("the failure is sent", async () => (await woken(three.id))[0]);
  expect(steer.text).toMatch(/they disagree[^]*commits that your branch lacks/);
  expect(repo.prs.map(({ state, commitCount }) => `${state} ${commitCount}`)).toEqual([
    "MERGED 1",
    "MERGED 2",
    "OPEN 2",
  ]);
  expect([await woken(one.id), await woken(two.id)]).toEqual([[], []]);
  await cli(["archive", three.desig]);
});

test("a merge queue is handed each PR, and nothing is cleaned up while it has them", async () => {
  const repoPath = await herd.addRepo("queue");
  const { repo } = hostOnGitHub(github, repoPath, { name: "owner/queue", ci: () => [{ name: "test" }] });
  repo.mergeQueue = true;
  const [one] = await riders(repoPath, [{ one: "" }, { two: "" }]);
  await cli(["train", "start", "--repo", repoPath]);
  await trainWhen(repoPath, ({ waiting }) => waiting.filter(({ code }) => code === "queued").length === 2);
  expect(repo.prs.map(({ queueEntry }) => queueEntry?.position)).toEqual([1, 2]);
  expect((await herd.show(one.id)).archivedAt).toBeNull();
});

test("a refused merge alerts and leaves the user's edit, and `train set` tries again", async () => {
  const repoPath = await herd.addRepo("edited", { "shepherd.toml": `check = "true"\n`, notes: "old\n" });
  const [{ id, desig }] = await riders(repoPath, [{ notes: "new\n" }]);
  writeFiles(repoPath, { notes: "mine\n" });
  expect((await cli(["train", "set", desig, "on"])).json).toMatchObject({ id, autoMergeEnabled: true });
  expect(await trainWhen(repoPath, (train) => train.alert)).toMatchObject({
    enabled: false,
    state: "merge_error",
    sessionId: id,
    alert: expect.stringContaining(`checked out in ${repoPath}`),
  });
  expect(gitSync(repoPath, "diff")).toContain("+mine");
  gitSync(repoPath, "checkout", "notes");
  await cli(["train", "set", desig, "on"]);
  await archived(id);
});

test("with no CI it waits and says why, and a launched train marks its PRs until it is archived", async () => {
  const repoPath = await herd.addRepo("untested");
  const [{ id, params }] = await riders(repoPath, [{ one: "" }]);
  await cli(["train", "start", "--repo", repoPath]);
  expect(await trainWhen(repoPath, (train) => train.waiting[0])).toMatchObject({
    detail: expect.stringContaining("has no CI"),
    runs: [],
    waiting: [{ sessionId: id, code: "no_ci" }],
  });

  expect(await cli(["train", "launch"])).toMatchObject({ code: 6, stderr: expect.stringContaining("flagged ready") });
  await herd.api.call("POST /api/sessions/:id/ready", { params, body: { ready: true } });
  await configure(repoPath, { planGateEnabled: true });
  const launched = (await cli(["train", "launch"])).json;
  expect(launched).toMatchObject({ repoPath, mergeTrainPrs: [1], planPhase: null, autopilotEnabled: false });
  expect(await herd.when(id, (it) => it.mergingSince)).toMatchObject({
    mergingTrainId: launched.id,
    mergingPrNumber: 1,
  });
  expect([await herd.hold(id), (await status(repoPath)).waiting]).toEqual(["merging", []]);
  await cli(["archive", launched.desig]);
  await herd.when(id, (it) => it.mergingSince === null);
  expect((await cli(["train", "stop", "--repo", repoPath])).json.autoMergeEnabled).toBe(false);
  expect(await status(repoPath)).toMatchObject({ enabled: false, waiting: [] });
});
