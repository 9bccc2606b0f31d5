import { afterEach, beforeEach, expect, test } from "bun:test";
import type { Forge, Watched } from "../../src/forge/types";
import { PrWatcher } from "../../src/forge/watcher";
import { fakeClock } from "../support/clock";
import { type GitHub, startGitHub } from "../support/github/server";
import { fakeSha, type Pr } from "../support/github/state";
import { openGitHub } from "./open-github";

let clock: ReturnType<typeof fakeClock>;
let github: GitHub;
let forge: Forge;
let watcher: PrWatcher;

beforeEach(async () => {
  clock = fakeClock();
  github = startGitHub({ now: clock.now });
  forge = await openGitHub(github, { clock });
  watcher = new PrWatcher({ clock });
});
afterEach(() => {
  watcher.close();
  github.stop();
});

async function pass(seconds: number) {
  for (let second = 0; second < seconds; second++) {
    clock.advance(1000);
    await watcher.idle();
  }
}

async function follow(number = 42) {
  const heard: Watched[] = [];
  const stop = watcher.watch(forge, number, (watched) => heard.push(watched));
  await watcher.idle();
  return { heard, stop };
}

const names = () => github.requests.map(({ name }) => name);

test("50 idle PRs of 10 repositories cost at most 400 points an hour, the first reads included", async () => {
  let heard = 0;
  for (let index = 0; index < 10; index++) {
    const other = await openGitHub(github, { clock, repo: { host: "github.com", owner: "owner", name: `r${index}` } });
    for (let count = 0; count < 5; count++)
      watcher.watch(other, github.addPr({ repo: `owner/r${index}` }).number, () => heard++);
  }
  await watcher.idle();
  const start = github.stats().points;
  github.resetStats();
  await pass(270);
  expect(names()).toEqual(Array(10).fill("Probe"));
  expect(start + (github.stats().points * 3600) / 270).toBeLessThanOrEqual(400);
  expect(heard).toBe(50);
});

test.each<[string, (pr: Pr) => unknown]>([
  ["a check's result", (pr) => Object.assign(pr.checks[0], { status: "COMPLETED" })],
  ["a run that failed to start", (pr) => pr.checks.push({ name: "", kind: "run_without_jobs", runId: "7" })],
  ["a resolved thread", (pr) => Object.assign(pr.threads[0], { resolved: true })],
  ["a reply", (pr) => pr.threads[0].comments.push({ id: "reply" })],
  ["an edited comment", (pr) => Object.assign(pr.comments[0], { body: "Edited" })],
  ["a dismissed review", (pr) => Object.assign(pr.reviews[0], { state: "DISMISSED" })],
  ["a push", (pr) => Object.assign(pr, { headSha: fakeSha("next") })],
  ["a conflict", (pr) => Object.assign(pr, { mergeable: "CONFLICTING" })],
  ["a place in the queue", (pr) => Object.assign(pr, { queueEntry: { position: 1, state: "QUEUED" } })],
  ["a merge", (pr) => Object.assign(pr, { state: "MERGED" })],
])("%s is seen within 30 s, and only that PR is read", async (_name, change) => {
  const pr = github.addPr({
    checks: [{ name: "unit", status: "IN_PROGRESS" }],
    threads: [{ id: "T", comments: [{ id: "C" }] }],
    comments: [{ id: "IC" }],
    reviews: [{ id: "R", state: "APPROVED" }],
  });
  const [changed, quiet] = [await follow(), await follow(github.addPr().number)];
  github.resetStats();
  change(pr);
  await pass(30);
  expect([changed.heard.length, quiet.heard.length]).toEqual([2, 1]);
  expect(names()).toEqual(["Probe", "PullRequest"]);
});

test("what no probe shows is seen within the hour", async () => {
  watcher = new PrWatcher({ clock, intervalMs: 600_000 });
  github.addPr();
  const { heard } = await follow();
  github.repo().rules.push({ type: "REQUIRED_SIGNATURES" });
  await pass(3600);
  expect(heard.map(({ pr }) => pr?.rules.requiresSignedCommits)).toEqual([false, true]);
});

test("a spent quota marks the data stale and pauses until its reset", async () => {
  github.addPr();
  const { heard } = await follow();
  Object.assign(github.quota.graphql, { remaining: 0, resetAt: clock.now() + 600_000 });
  await pass(30);
  expect(heard[1]).toMatchObject({ pr: { number: 42 }, stale: { retryAt: github.quota.graphql.resetAt } });
  github.resetStats();
  watcher.invalidate(forge, 42);
  await expect(watcher.read(forge, [42])).rejects.toMatchObject({ code: "forge_rate_limited" });
  await pass(569);
  expect(names()).toEqual([]);
  await pass(5);
  expect(heard.map(({ stale }) => stale !== null)).toEqual([false, true, false]);
});

test("a failed read is tried again, and one missing PR leaves the others fresh", async () => {
  const pr = github.addPr();
  const [present, missing] = [await follow(), await follow(7)];
  pr.title = "Renamed";
  github.inject({
    on: ({ name, query }) => name === "PullRequest" && query.includes("number: 42"),
    status: 500,
    times: 1,
  });
  await pass(60);
  expect(present.heard.map(({ pr, stale }) => [pr?.title, stale !== null])).toEqual([
    ["Change 42", false],
    ["Change 42", true],
    ["Renamed", false],
  ]);
  expect(missing.heard).toMatchObject([{ pr: null, stale: { error: { code: "forge_not_found" } } }]);
});

test("an invalidation is read at once, also when it comes during a read", async () => {
  const pr = github.addPr({
    threads: Array.from({ length: 101 }, (_, index) => ({ id: `T${index}`, comments: [{ id: `C${index}` }] })),
  });
  const edit = () => {
    pr.threads[0].comments[0].body = "Edited";
    watcher.invalidate(forge, 42);
  };
  github.inject({ on: "Page", times: 1, before: edit });
  const { heard } = await follow();
  expect(heard.map((watched) => watched.pr?.threads[0].comments[0].body)).toEqual(["Text of C0.", "Edited"]);
});

test("a second listener hears what is known, and nothing is asked once the last has left", async () => {
  github.addPr();
  const [first, second] = [await follow(), await follow()];
  expect(second.heard).toEqual(first.heard);
  first.stop();
  second.stop();
  await pass(60);
  expect(names()).toEqual(["Probe", "PullRequest"]);
});

test("a poll starts with a read, and settles into probes", async () => {
  github.addPr();
  const reads = [await watcher.read(forge, [42]), await watcher.read(forge, [42]), await watcher.read(forge, [42])];
  expect(names()).toEqual(["PullRequest", "Probe", "PullRequest", "Probe"]);
  expect(reads[2][0]).toBe(reads[0][0]);
  github.inject({ status: 500 });
  await expect(watcher.read(forge, [42])).rejects.toMatchObject({ code: "forge_unavailable" });
});

test("a poll of several PRs reads each once", async () => {
  const numbers = [github.addPr().number, github.addPr().number];
  await watcher.read(forge, numbers);
  await watcher.read(forge, numbers);
  expect(names()).toEqual(["Probe", "PullRequest", "PullRequest", "Probe"]);
});

test("a PR whose mergeability is being worked out is read again within seconds, a few times at most", async () => {
  const [settles, never] = [github.addPr({ mergeable: "UNKNOWN" }), github.addPr({ mergeable: "UNKNOWN" })];
  const { heard } = await follow(settles.number);
  await follow(never.number);
  settles.mergeable = "MERGEABLE";
  await pass(1);
  expect(heard.map(({ pr }) => pr?.mergeable)).toEqual(["UNKNOWN", "MERGEABLE"]);
  await pass(25);
  github.resetStats();
  await pass(54);
  expect(names()).toEqual(["Probe", "Probe"]);
});
