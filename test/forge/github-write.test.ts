import { afterEach, beforeEach, expect, test } from "bun:test";
import type { Forge, ReviewMutation } from "../../src/forge/types";
import { type GitHub, startGitHub } from "../support/github/server";
import type { Pr } from "../support/github/state";
import { openGitHub } from "./open-github";

let github: GitHub;
let forge: Forge;
let pr: Pr;
let waits: number[];

beforeEach(async () => {
  github = startGitHub();
  pr = github.addPr({
    threads: Array.from({ length: 25 }, (_, index) => ({ id: `T${index}`, comments: [{ id: `C${index}` }] })),
  });
  waits = [];
  const after = (ms: number, fire: () => void) => {
    waits.push(ms);
    fire();
    return () => {};
  };
  forge = await openGitHub(github, { clock: { now: () => 0, after } });
});
afterEach(() => github.stop());

const replies = (count: number) =>
  pr.threads.slice(0, count).map(({ id }): ReviewMutation => ({ kind: "reply", id, body: "Fixed." }));
const replyCounts = (count: number) => pr.threads.slice(0, count).map(({ comments }) => comments.length - 1);

test("mutations go ten to a request, a second apart, and errors are matched by path", async () => {
  pr.threads[12].canReply = false;
  const result = await forge.mutateReviews(42, replies(25));
  expect(result.done).toHaveLength(24);
  expect(result.failed).toMatchObject([{ item: { id: "T12" }, message: "Resource not accessible by integration" }]);
  expect(github.requests.filter(({ isMutation }) => isMutation)).toHaveLength(3);
  expect(waits).toEqual([1000, 1000]);
});

test("a rate limit stops the batches and lists what is left", async () => {
  github.inject({ on: "Batch", skip: 1, status: 403, headers: { "retry-after": "30" } });
  const all = replies(25);
  expect(await forge.mutateReviews(42, all)).toMatchObject({
    done: all.slice(0, 10),
    left: all.slice(10),
    rateLimit: { retryAt: 30_000 },
  });
});

test("a rate limit within a batch leaves only what it struck", async () => {
  github.inject({ on: "Batch", field: "m1", errorType: "RATE_LIMITED" });
  const all = replies(12);
  expect((await forge.mutateReviews(42, all)).left).toEqual([all[1], all[10], all[11]]);
});

test("replies whose answer was lost are found, and not sent again", async () => {
  github.inject({ on: "Batch", times: 1, status: 504, afterApplying: true });
  expect((await forge.mutateReviews(42, replies(12))).done).toHaveLength(12);
  expect(replyCounts(12)).toEqual(Array(12).fill(1));
});

test("a reply that lands after we looked for it is not posted by a repeat", async () => {
  github.inject({ on: "Batch", times: 1, status: 504 });
  await expect(forge.mutateReviews(42, replies(2))).rejects.toMatchObject({ code: "forge_unavailable" });
  pr.threads[0].comments.push({ id: "late", author: { login: "viewer" }, body: "Fixed." });
  expect((await forge.mutateReviews(42, replies(2))).done).toHaveLength(2);
  expect(replyCounts(2)).toEqual([1, 1]);
});

test("the same words may answer a later comment, and an earlier reply does not confirm them", async () => {
  pr.threads[0].comments.push(
    { id: "ours", author: { login: "viewer" }, body: "Fixed." },
    { id: "theirs", body: "No." },
  );
  github.inject({ on: "Batch", times: 1, status: 504 });
  await expect(forge.mutateReviews(42, replies(1))).rejects.toMatchObject({ code: "forge_unavailable" });
  await forge.mutateReviews(42, replies(1));
  expect(replyCounts(1)).toEqual([3]);
});

test("no thread is resolved after a reply that stayed unconfirmed", async () => {
  github.inject({ on: "Batch", skip: 1, times: 1, status: 502 });
  const result = await forge.mutateReviews(42, [...replies(20), { kind: "resolve", id: "T15" }]);
  expect([result.done.length, result.failed.length]).toEqual([10, 11]);
  expect(pr.threads[15].resolved).toBeUndefined();
});

test("files are marked viewed one by one", async () => {
  pr.files = [{ path: 'odd "name".ts' }];
  const result = await forge.markFilesViewed(await forge.readHeader(42), ['odd "name".ts', "absent.ts"]);
  expect(result).toMatchObject({ done: ['odd "name".ts'], failed: [{ item: "absent.ts" }] });
  expect(pr.files[0].viewed).toBe(true);
});

test("a merge whose answer was lost is confirmed from the PR", async () => {
  github.inject({ on: "mergePullRequest", status: 502, afterApplying: true });
  const outcome = await forge.merge(await forge.readHeader(42), { headOid: pr.headSha });
  expect(outcome).toEqual({ state: "merged", commitOid: pr.mergeCommit });
  expect(github.mutations).toMatchObject([{ input: { mergeMethod: "SQUASH", expectedHeadOid: pr.headSha } }]);
});

test("a refused merge is an error, and one that is queued or put off is pending", async () => {
  pr.mergeStateStatus = "BLOCKED";
  const [header, headOid] = [await forge.readHeader(42), pr.headSha];
  await expect(forge.merge(header, { headOid })).rejects.toMatchObject({ code: "forge_refused" });
  expect(await forge.merge(header, { headOid, mode: "auto", method: "rebase" })).toEqual({ state: "pending" });
  github.repo().mergeQueue = true;
  expect(await forge.merge(header, { headOid, mode: "queue" })).toEqual({ state: "pending" });
  expect(await forge.readPr(42)).toMatchObject({
    autoMerge: { mergeMethod: "REBASE" },
    queue: { entry: { position: 1 } },
  });
});
