import { afterEach, beforeEach, describe, expect, test } from "bun:test";
import type { Forge } from "../../src/forge/types";
import { fakeClock } from "../support/clock";
import { largePr } from "../support/github/large-pr";
import { type GitHub, startGitHub } from "../support/github/server";
import { fakeSha } from "../support/github/state";
import { scratch } from "../support/scratch";
import { openGitHub, readWithEvidence } from "./open-github";

const clock = fakeClock();
let github: GitHub;
let forge: Forge;
let traced: string[];

beforeEach(async () => {
  github = startGitHub({ now: clock.now });
  traced = [];
  forge = await openGitHub(github, { clock, trace: (line) => traced.push(line) });
});
afterEach(() => github.stop());

const many = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const thread = (index: number) => ({ id: `PRRT_${index}`, comments: [{ id: `PRRC_${index}` }] });

describe("facts", () => {
  test("every kind of check", async () => {
    const annotations = [
      { databaseId: 2 ** 40, level: "WARNING", path: "a.ts", startLine: 3, endLine: 5, message: "Odd" },
    ];
    github.addPr({
      checks: [
        { name: "job", conclusion: "TIMED_OUT", runId: "27325033780", runAttempt: 2, event: "push", annotations },
        { name: "app", kind: "app_check", status: "QUEUED" },
        { name: "broken", kind: "commit_status", state: "ERROR", url: "https://ci.example/1" },
        { name: "awaited", kind: "commit_status", state: "EXPECTED" },
        { name: "", kind: "run_without_jobs", runId: "7", workflow: { id: 3, name: "Deploy" } },
      ],
    });
    expect((await forge.readPr(42)).checks).toMatchObject([
      {
        conclusion: "TIMED_OUT",
        run: { id: "27325033780", attempt: 2, event: "push", workflowName: "CI" },
        annotations: [{ id: `check_annotation_${2 ** 40}`, level: "WARNING", startLine: 3, endLine: 5 }],
      },
      { source: "check_run", status: "QUEUED", conclusion: null, run: null, jobId: null, startedAt: null },
      { source: "status_context", status: "COMPLETED", conclusion: "FAILURE", detailsUrl: "https://ci.example/1" },
      { status: "PENDING", conclusion: null },
      { name: "Deploy", source: "startup_failure", conclusion: "STARTUP_FAILURE", run: { id: "7" } },
    ]);
  });

  test("authors, lost lines and the viewer's unsubmitted review", async () => {
    const mine = { author: { login: "viewer" }, pending: true };
    github.addPr({
      comments: [null, { login: "helper", type: "Bot" }, { login: "old", type: "Mannequin" }].map((author, index) => ({
        id: `IC_${index}`,
        author,
      })),
      threads: [
        { id: "PRRT_lost", path: null, line: null, minimized: true, comments: [{ id: "a" }, { id: "b", ...mine }] },
        { id: "PRRT_private", comments: [{ id: "c", ...mine }] },
      ],
    });
    const pr = await forge.readPr(42);
    expect(pr.comments.map(({ author }) => `${author.login} ${author.type}`)).toEqual([
      "ghost Unknown",
      "helper Bot",
      "old Unknown",
    ]);
    expect(pr.threads).toMatchObject([
      { id: "PRRT_lost", path: null, line: null, isMinimized: true, comments: [{ id: "a" }] },
    ]);
  });

  test.each(["ADMIN", "WRITE"])("protection and rulesets are folded for a viewer with %s", async (permission) => {
    github.addPr();
    github.repo("owner/repo", {
      permission,
      protection: {
        requiredApprovingReviewCount: 2,
        requiredStatusCheckContexts: ["unit"],
        requiresCommitSignatures: true,
      },
      rules: [
        { type: "PULL_REQUEST", parameters: { requiredApprovingReviewCount: 1, requiredReviewThreadResolution: true } },
        {
          type: "REQUIRED_STATUS_CHECKS",
          parameters: { requiredStatusChecks: [{ context: "unit" }, { context: "lint" }] },
        },
        { type: "MERGE_QUEUE" },
        { type: "REQUIRED_LINEAR_HISTORY", enforcement: "EVALUATE" },
      ],
    });
    expect((await forge.readPr(42)).rules).toMatchObject({
      isProtected: true,
      requiredApprovals: 2,
      requiredChecks: ["unit", "lint"],
      requiresConversationResolution: true,
      requiresSignedCommits: true,
      requiresMergeQueue: true,
      requiresLinearHistory: false,
    });
  });

  test("the queue's checks count while queued, and after a removal of this very head", async () => {
    const [commit, checks] = [fakeSha("queue"), [{ name: "group", event: "merge_group", conclusion: "FAILURE" }]];
    const pr = github.addPr({ queueEntry: { position: 2, state: "AWAITING_CHECKS", commit, checks } });
    const queue = async () => (await forge.readPr(42)).queue;
    expect(await queue()).toMatchObject({ entry: { position: 2, headCommitOid: commit }, checks: [{ name: "group" }] });
    Object.assign(pr, {
      queueEntry: null,
      queueRemoval: { reason: "failed_checks", commit, checks, parents: [pr.headSha] },
    });
    expect(await queue()).toMatchObject({ entry: null, checkCommitOid: commit, checks: [{ name: "group" }] });
    pr.headSha = fakeSha("fixed");
    expect(await queue()).toMatchObject({
      latestRemoval: { reason: "failed_checks" },
      checkCommitOid: null,
      checks: [],
    });
  });

  test("a native stack is listed bottom first", async () => {
    const [lower, upper] = [github.addPr(), github.addPr({ baseRef: "feature", draft: true })];
    github.repo().stacks.push({ number: 7, prs: [lower.number, upper.number] });
    expect((await forge.readPr(upper.number)).stack).toMatchObject({
      number: 7,
      size: 2,
      position: 2,
      baseRefName: "main",
      layers: [
        { number: 42, headRefOid: lower.headSha },
        { number: 43, isDraft: true },
      ],
    });
  });

  test("an older server is asked again without the fields that it lacks, once", async () => {
    using old = startGitHub({
      missingFields: ["PullRequest.stack", "PullRequest.stackEntry", "WorkflowRun.runAttempt"],
    });
    old.addPr({ checks: [{ name: "unit" }] });
    const oldForge = await openGitHub(old);
    expect(await oldForge.readPr(42)).toMatchObject({ stack: null, checks: [{ run: { attempt: null } }] });
    await oldForge.readPr(42);
    expect(old.stats().requests).toBe(3);
  });

  test("mergeability is asked again with its ETag, which costs no quota", async () => {
    const pr = github.addPr({ onRecheck: { mergeable: "UNKNOWN", mergeStateStatus: "UNKNOWN" } });
    expect(await forge.readMergeability(42)).toMatchObject({ mergeable: "UNKNOWN" });
    expect(await forge.readMergeability(42)).toMatchObject({ mergeable: "UNKNOWN" });
    pr.onRecheck = { mergeable: "CONFLICTING", mergeStateStatus: "DIRTY" };
    expect(await forge.readMergeability(42)).toMatchObject(pr.onRecheck);
    expect(forge.usage().rest).toMatchObject({ requestCount: 3, quotas: [{ resource: "core", used: 2 }] });
  });
});

describe("paging", () => {
  test("every connection is read whole and in order, also within a page", async () => {
    const pr = github.addPr({
      threads: [...many(320, thread), { id: "PRRT_long", comments: many(130, (index) => ({ id: `long_${index}` })) }],
      comments: many(101, (index) => ({ id: `IC_${index}` })),
      reviews: many(101, (index) => ({ id: `PRR_${index}`, state: "COMMENTED" })),
      files: many(250, (index) => ({ path: `f${index}`, viewed: index === 249 })),
      checks: [
        ...many(110, (index) => ({ name: `job ${index}`, runId: String(index + 1) })),
        { name: "lint", annotations: many(120, (databaseId) => ({ databaseId, message: "Odd" })) },
        { name: "", kind: "run_without_jobs", runId: "999" },
      ],
    });
    const read = await forge.readPr(42);
    for (const list of ["threads", "comments", "reviews"]) {
      expect(read[list].map(({ id }) => id)).toEqual(pr[list].map(({ id }) => id));
    }
    expect(read.threads.at(-1)?.comments).toHaveLength(130);
    expect(read.checks).toHaveLength(112);
    expect(read.checks[110].annotations).toHaveLength(120);
    expect(read.checks[111].conclusion).toBe("STARTUP_FAILURE");
    expect(await forge.listFiles(42)).toEqual(pr.files);
  });

  test("a head that moves between pages starts the read again", async () => {
    const pr = github.addPr({ threads: many(101, thread), checks: [{ name: "old" }] });
    const push = () => Object.assign(pr, { headSha: fakeSha(pr.headSha), checks: [{ name: "new", status: "QUEUED" }] });
    github.inject({ on: "Page", times: 1, before: push });
    const read = await forge.readPr(42);
    expect(read).toMatchObject({ headRefOid: pr.headSha, checks: [{ name: "new" }] });
    github.inject({ on: "Page", before: push });
    await expect(forge.readPr(42)).rejects.toMatchObject({ code: "forge_unavailable" });
  });

  test("a thread deleted between pages hides no other", async () => {
    const pr = github.addPr({ threads: many(150, thread) });
    github.inject({ on: "Page", times: 1, before: () => pr.threads.shift() });
    const { threads } = await forge.readPr(42);
    expect(threads.map(({ id }) => id)).toEqual(pr.threads.map(({ id }) => id));
  });

  test("a query that takes GitHub too long is sent again with smaller pages", async () => {
    github.addPr({ threads: many(60, thread) });
    github.inject({ on: ({ query }) => query.includes("reviewThreads(first: 100"), status: 502 });
    expect((await forge.readPr(42)).threads).toHaveLength(60);
  });

  test("the large PR takes 4 round trips with its logs, and a repeat downloads none", async () => {
    using cache = scratch();
    github.addPr(largePr({ annotatedChecks: 40 }));
    github.latencyMs = 200;
    const first = await readWithEvidence(await openGitHub(github, { cacheDir: cache.dir }), 42);
    expect(first.pr.threads).toHaveLength(250);
    expect(first.pr.checks.flatMap(({ annotations }) => annotations)).toHaveLength(40);
    expect(first.jobs.map(({ failedStep }) => failedStep?.name)).toEqual(Array(5).fill("Run npm test"));
    expect(github.stats()).toMatchObject({ roundTrips: 4, logDownloads: 5 });

    github.resetStats();
    github.latencyMs = 0;
    expect(await readWithEvidence(await openGitHub(github, { cacheDir: cache.dir }), 42)).toEqual(first);
    expect(github.stats()).toMatchObject({ requests: 4, logDownloads: 0 });
  });
});

describe("faults", () => {
  test.each([
    ["statusCheckRollup", "INTERNAL", "forge_unavailable"],
    ["statusCheckRollup", "FORBIDDEN", "forge_auth"],
    ["annotations", "RESOURCE_LIMITS_EXCEEDED", "forge_unavailable"],
    ["reviews", "SERVICE_UNAVAILABLE", "forge_unavailable"],
    ["rules", "FORBIDDEN", "forge_auth"],
    ["branchProtectionRule", "INTERNAL", "forge_unavailable"],
    ["stack", "INTERNAL", "forge_unavailable"],
  ])("a partial answer without %s (%s) is an error", async (field, errorType, code) => {
    github.addPr({ checks: [{ name: "unit", conclusion: "FAILURE" }] });
    github.inject({ field, errorType });
    await expect(forge.readPr(42)).rejects.toMatchObject({ code });
  });

  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(clock.now() / 1000 + 900) };
  test.each([
    [{ status: 500 }, "forge_unavailable", undefined],
    [{ status: 502 }, "forge_unavailable", undefined],
    [{ status: 403 }, "forge_auth", undefined],
    [{ status: 422 }, "forge_refused", undefined],
    [{ status: 200, body: { data: { viewer: null } } }, "forge_bad_response", undefined],
    [{ status: 200, body: { errors: [{ message: "Something went wrong" }] } }, "forge_unavailable", undefined],
    [{ status: 403, headers: { "retry-after": "7" } }, "forge_rate_limited", 7],
    [{ status: 403, headers: spent }, "forge_rate_limited", 900],
    [{ status: 200, headers: spent, body: { errors: [{ message: "No" }] } }, "forge_rate_limited", 900],
    [{ status: 429 }, "forge_rate_limited", 60],
    [{ status: 403, body: { message: "You have exceeded a secondary rate limit" } }, "forge_rate_limited", 60],
  ])("%j is %s", async (fault, code, waitSeconds) => {
    github.addPr();
    github.inject(fault);
    const error = await forge.readPr(42).catch((caught) => caught);
    expect([error.code, error.details.retryAt]).toEqual([code, waitSeconds && clock.now() + waitSeconds * 1000]);
  });

  test("a limit that names no end is waited out for longer each time", async () => {
    github.inject({ status: 429 });
    const wait = () => forge.readPr(42).catch((error) => (error.details.retryAt - clock.now()) / 1000);
    expect([await wait(), await wait(), await wait()]).toEqual([60, 120, 240]);
  });

  test("a server that is gone is unavailable", async () => {
    github.stop();
    await expect(forge.readPr(42)).rejects.toMatchObject({ code: "forge_unavailable" });
  });

  test("a log that could not be had is asked for again", async () => {
    using cache = scratch();
    github.addPr({ checks: [{ name: "unit", conclusion: "FAILURE", log: "\ufeffBoom", failedStep: "Test" }] });
    const cached = await openGitHub(github, { cacheDir: cache.dir });
    github.inject({ on: ({ kind }) => kind === "log", status: 503, times: 1 });
    expect((await readWithEvidence(cached, 42)).jobs).toMatchObject([{ log: null, failedStep: { name: "Test" } }]);
    expect((await readWithEvidence(cached, 42)).jobs).toMatchObject([{ log: "Boom" }]);
  });
});

describe("the token", () => {
  test("does not follow a log's redirect, and the signed link is not traced", async () => {
    github.addPr({ checks: [{ name: "unit", conclusion: "FAILURE", log: "Boom" }] });
    await readWithEvidence(forge, 42);
    expect(github.requests.filter(({ kind }) => kind === "log")).toMatchObject([{ authorization: null, status: 200 }]);
    expect(traced).toHaveLength(4);
    expect(traced.join()).not.toMatch(new RegExp(`signed-link|${github.token}`));
  });

  test("follows a renamed repository, but no redirect to another server", async () => {
    using other = startGitHub();
    github.addPr({ repo: "owner/renamed" });
    const moveTo = (origin: string) =>
      github.inject({ times: 1, status: 301, headers: { location: `${origin}/repos/owner/renamed/pulls/42` } });
    moveTo(github.url);
    expect((await forge.readMergeability(42)).state).toBe("OPEN");
    moveTo(other.url);
    await expect(forge.readMergeability(42)).rejects.toMatchObject({ code: "forge_auth" });
    moveTo(other.url);
    await expect(forge.readPr(42)).rejects.toMatchObject({ code: "forge_refused" });
    expect(other.requests).toMatchObject([{ authorization: null }]);
  });

  test("is in no error, even when the server repeats it", async () => {
    github.inject({ status: 401, body: { message: `Bad token ${github.token}` } });
    const error = await forge.readPr(42).catch((caught) => caught);
    expect(error.message).toContain("Bad token [token] (the token came from GH_TOKEN)");
    expect(Bun.inspect(error)).not.toContain(github.token);
  });
});
