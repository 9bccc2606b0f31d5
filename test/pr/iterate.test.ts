import { expect, test } from "bun:test";
import { appendFileSync, cpSync, existsSync, globSync, openSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { largePr } from "../support/github/large-pr";
import { writeFiles } from "../support/scratch";
import { BOT, GREEN, PR_SHEPHERD, runCli, thread, workspace } from "./harness";

const AT_ONCE = ["--ready-delay", "0"];
const written = ({ github }) => github.mutations.map(({ name }) => name);

test("an agent follows the printed commands from feedback to a merge", async () => {
  using space = workspace();
  const log = "##[group]Run npm test\n##[endgroup]\nexpected 1\n##[error]Process completed with exit code 1.\n";
  const pr = space.github.addPr({
    draft: true,
    checks: [{ name: "test", conclusion: "FAILURE", failedStep: "Run tests", log }],
    threads: [thread("PRRT_person"), thread("PRRT_bot", {}, { author: BOT })],
    comments: [{ id: "IC_bot", author: BOT }],
  });
  const first = await space.run("--debounce", "0");
  expect(first.code).toBe(12);
  expect(first.out).toStartWith(
    "# PR #42 [FIX_CODE]\n\n**status** `FAILING` · **merge** `CLEAN` · **state** `OPEN` · **repo** `owner/repo`",
  );
  expect(first.out).toContain("Approvals: None [Not Required]\nConversations Resolved: No [Not Required]");
  expect(first.out).toContain("  > Run tests\n  > Run npm test\n  > expected 1");
  const sections = ["Review threads", "Actionable comments", "Failing checks", "Post-fix actions", "Instructions"];
  expect(first.out.match(/(?<=^## ).*/gm)).toEqual(sections);

  Object.assign(pr, { checks: GREEN, headSha: "f".repeat(40) });
  const env = {
    ...space.env,
    PATH: `${packageRoot}/bin:${space.env.PATH}`,
    HEAD_SHA: pr.headSha,
    DISMISS_MESSAGE: "It's `fixed`.",
  };
  for (const [command] of first.out.matchAll(/(?<=^- (?:resolve-only|apply review): `).*(?=`$)/gm)) {
    expect(await Bun.spawn(["sh", "-c", command], { cwd: space.cwd, env, stdout: "ignore" }).exited).toBe(0);
  }
  expect(pr.threads.map((it) => [it.comments[1].body, it.resolved])).toEqual([
    ["<!-- pr-shepherd -->\nIt's `fixed`.", undefined],
    ["<!-- pr-shepherd -->\nIt's `fixed`.", true],
  ]);

  const ready = await space.run("--merge", "--interval", "0.01s", ...AT_ONCE);
  expect([ready.code, pr.draft]).toEqual([15, false]);
  expect(ready.out).toContain(`gh pr merge 42 --repo owner/repo --match-head-commit ${pr.headSha} --auto --merge`);
  pr.state = "MERGED";
  expect(await space.run("42")).toMatchObject({ code: 0, out: expect.stringMatching(/^# PR #42 \[CANCEL\] — merged/) });
  pr.state = "CLOSED";
  expect((await space.tick()).code).toBe(14);
});

test("a poll of the branch's PR notices its merge, and probes while nothing changes", async () => {
  using space = workspace();
  const pr = space.github.addPr({ checks: [{ name: "test", status: "IN_PROGRESS" }] });
  space.github.inject({ on: "Probe", skip: 5, before: () => (pr.state = "MERGED") });
  const { code, err } = await space.run("--interval", "0.01s", "--until-terminal", "--quiet-status");
  expect([code, err.trim().split("\n").length]).toEqual([0, 1]);
  expect(space.github.requests.filter(({ name }) => name === "PullRequest").length).toBeLessThanOrEqual(3);
});

test("JSON is lean unless --verbose", async () => {
  using space = workspace();
  space.github.repo("owner/repo", { protection: { requiredApprovingReviewCount: 2 } });
  space.github.addPr({ checks: GREEN });
  expect((await space.tick("--ready-delay", "15")).json).toEqual({
    action: "wait",
    pr: 42,
    repo: "owner/repo",
    status: "READY",
    state: "OPEN",
    mergeStateStatus: "CLEAN",
    baseBranch: "main",
    summary: { passing: 1 },
    remainingSeconds: 900,
    readyDelayOverride: "15m",
    branchProtection: { requiresApprovingReviews: true, requiredApprovingReviewCount: 2 },
    mergeRequirements: {
      approvals: { current: 0, requiredCount: 2 },
      conversationsResolved: { resolved: true, unresolvedCount: 0, required: false },
    },
    activity: { commitCount: 1, latestCommitCommittedAtUnix: expect.any(Number) },
    log: expect.any(String),
    instructions: [expect.any(String)],
  });
  expect((await space.tick("--verbose")).json).toMatchObject({
    shouldCancel: false,
    checks: [{ name: "test", category: "passed" }],
    apiUsage: { credentialSources: ["GH_TOKEN"], graphql: { limit: 5000 } },
  });
});

test("a comment counts as seen only once it was written out", async () => {
  using space = workspace();
  space.github.addPr({ comments: [{ id: "IC_1" }] });
  const { cwd, env } = space;
  const unread = Bun.spawn([PR_SHEPHERD, "iterate", "42"], {
    cwd,
    env,
    stdout: openSync("/dev/full", "w"),
    stderr: "ignore",
  });
  expect(await unread.exited).toBe(70);
  const debounced = await space.run("42", "--interval", "0.01s", "--debounce", "0.1s");
  expect(debounced.out).toContain("Text of IC_1.");
  expect((await space.tick()).code).toBe(10);
});

test("a large PR comes in pages, and its logs are fetched once", async () => {
  using space = workspace();
  const pr = space.github.addPr(largePr());
  const first = await space.run("iterate", "42");
  expect(Buffer.byteLength(first.out)).toBeLessThan(30_000);
  expect(first.out).toContain("expected 1 to be 2 in suite 29");
  const ids = (text) => text.match(/(?<=threadId=)\w+/g);
  expect(first.out).toContain(`${pr.threads.length - ids(first.out).length} threads`);
  expect(/--reply-thread-ids (\S+)/.exec(first.out)[1].split(",")).toEqual(ids(first.out));
  space.github.resetStats();
  const second = await space.run("iterate", "42");
  expect(ids(second.out).filter((id) => ids(first.out).includes(id))).toEqual([]);
  expect(space.github.stats().logDownloads).toBe(0);
  expect((await space.tick("--verbose")).json.fix.threads).toHaveLength(250);
});

test.each([
  ["a partial answer", { field: "statusCheckRollup" }, 75],
  ["a forbidden field", { field: "reviewThreads", errorType: "FORBIDDEN" }, 77],
  ["a rate limit", { status: 403, headers: { "retry-after": "600" } }, 75],
  [
    "a rate limit on the confirming read",
    { on: "PullRequest", skip: 1, status: 429, headers: { "retry-after": "600" } },
    75,
  ],
  ["a 5xx on the second look at mergeability", { on: ({ kind }) => kind === "rest", status: 503 }, 75],
  ["a bad token", { status: 401 }, 77],
])("%s decides nothing", async (_, fault, code) => {
  using space = workspace();
  space.github.addPr({ draft: true, checks: GREEN });
  space.github.inject(fault);
  const result = await space.tick("--merge", ...AT_ONCE);
  expect([result.code, result.out, written(space)]).toEqual([code, "", []]);
  const log = readFileSync((await space.run("admin", "log-file")).out.trim(), "utf8");
  expect(log + result.err).not.toContain(space.github.token);
});

test.each([
  ["a comment", (pr) => pr.comments.push({ id: "IC_late" }), "fix_code"],
  [
    "a push",
    (pr) => Object.assign(pr, { headSha: "f".repeat(40), checks: [{ name: "test", status: "QUEUED" }] }),
    "wait",
  ],
])("%s just before the merge is noticed", async (_, change, action) => {
  using space = workspace();
  const pr = space.github.addPr({ checks: GREEN });
  space.github.inject({ on: "PullRequest", skip: 1, times: 1, before: () => change(pr) });
  expect((await space.tick("--merge", ...AT_ONCE)).json.action).toBe(action);
});

test("mergeability is asked again when unknown, and before believing READY", async () => {
  using space = workspace();
  const conflict = { mergeable: "CONFLICTING", mergeStateStatus: "DIRTY" };
  for (const first of [{}, { mergeable: "UNKNOWN", mergeStateStatus: "UNKNOWN" }]) {
    space.github.addPr({ number: 42, checks: GREEN, ...first, onRecheck: conflict });
    expect((await space.tick(...AT_ONCE)).json).toMatchObject({ action: "fix_code", mergeStatus: "CONFLICTS" });
  }
});

test("rules hide and tidy noise, and a bad one is named with its line", async () => {
  using space = workspace();
  const folder = join(space.cwd, ".pr-shepherd/classification");
  cpSync(join(packageRoot, "examples/classification"), folder, { recursive: true });
  writeFiles(folder, {
    "broken.ts": "\nexport default (: =>",
    "throws.mjs": 'export default (item) => {\n  console.log("noise");\n  return item.no.such;\n};',
    "_helper.js": "throw new Error('loaded');",
    "threads.js": 'export default ({ path }) => (path === "lock" ? { suppress: true, autoResolve: true } : null);',
  });
  const quota = {
    author: { login: "gemini-code-assist", type: "Bot" },
    body: "You have reached your daily quota limit.",
  };
  const joined = thread("PRRT_joined", { path: "lock" }, { author: BOT });
  joined.comments.push({ id: "PRRC_person" });
  space.github.addPr({
    comments: [
      { id: "IC_quota", ...quota },
      { id: "IC_denied", ...quota, canMinimize: false },
      { id: "IC_paused", author: BOT, body: "> [!NOTE]\n> ## Reviews paused" },
      { id: "IC_preview", author: { login: "vercel", type: "Bot" } },
    ],
    threads: [thread("PRRT_noise", { path: "lock" }, { author: BOT }), joined],
  });
  const { json, err } = await space.tick();
  expect([...json.fix.actionableComments, ...json.fix.threads].map(({ id }) => id)).toEqual([
    "IC_denied",
    "PRRT_joined",
  ]);
  expect(space.github.mutations.map(({ input }) => input.subjectId ?? input.threadId)).toEqual([
    "PRRT_noise",
    "IC_quota",
    "IC_paused",
  ]);
  expect(err.match(/\w+\.\w+:\d+(?=: )/g)).toEqual(["broken.ts:2", "throws.mjs:3"]);
  expect((await space.tick()).json.fix.actionableComments).toBeUndefined();
});

test("a bad setting warns with its line, and the rest of the file holds", async () => {
  using space = workspace();
  space.github.addPr({ draft: true, checks: GREEN });
  writeFiles(space.cwd, { ".pr-shepherdrc.yml": "actions:\n  autoMarkReady: false\npoll:\n  intervalSeconds: soon\n" });
  expect(await space.tick()).toMatchObject({
    code: 10,
    err: expect.stringContaining(".pr-shepherdrc.yml:4: poll.intervalSeconds"),
  });
});

test("each quota band warns once", async () => {
  using space = workspace();
  space.github.addPr();
  const warning = async (remaining) => {
    space.github.quota.graphql.remaining = remaining;
    return (await space.tick()).json.quotaWarning;
  };
  expect(await warning(1400)).toMatchObject({ thresholdPercent: 30, pollIntervalMinutes: 2, pollTimeoutMinutes: 4 });
  expect(await warning(1300)).toBeUndefined();
  expect(await warning(400)).toMatchObject({ thresholdPercent: 10, pollIntervalMinutes: 10 });
});

test("state is private, and survives runs that overlap and a torn write", async () => {
  using space = workspace();
  space.github.addPr({ comments: [{ id: "IC_1" }] });
  const codes = (await Promise.all([space.tick(), space.tick(), space.tick()])).map(({ code }) => code);
  expect(codes.filter((code) => code !== 10 && code !== 12)).toEqual([]);
  const paths = globSync(`${space.env.PR_SHEPHERD_STATE_DIR}/**`);
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  appendFileSync(
    paths.find((path) => path.endsWith("memory.jsonl")),
    '\n{"seen":{"IC',
  );
  expect((await space.tick()).code).toBe(10);
});

test("admin clean removes only what is asked for, and only its own", async () => {
  using space = workspace();
  for (const _ of [42, 43]) await space.run("iterate", String(space.github.addPr().number));
  const base = space.env.PR_SHEPHERD_STATE_DIR;
  writeFiles(base, { "mine.txt": "" });
  const clean = async (...args) => (await space.run("admin", "clean", ...args, "--format=json")).json.deleted;
  const prDir = (number) => join(base, `pr-repos/github.com/owner/repo/${number}`);
  expect(await clean("branch", "feature-43", "--dry-run")).toEqual([prDir(43)]);
  expect(await clean("current")).toEqual([prDir(42)]);
  expect(await clean("pr", "42")).toEqual([]);
  expect(existsSync(prDir(43))).toBe(true);
  await clean("all");
  expect(readdirSync(base)).toEqual(["mine.txt"]);

  await runCli(["iterate", "42"], { cwd: space.cwd, env: { ...space.env, PR_SHEPHERD_LOG_DISABLED: "1" } });
  expect(existsSync((await space.run("log-file", "--format", "json")).json.path)).toBe(false);
});

test("bad arguments are refused before any request, and help needs nothing", async () => {
  using space = workspace();
  const lines = {
    0: ["--help", "-v", "apply review -h", "journal extract --help", "admin clean --help"],
    64: [
      ..."frobnicate|42 --nope|--interval 1.5|--format xml|iterate 1 2|iterate --timeout 1|apply|--stack 1 2|1 other/repo#2".split(
        "|",
      ),
      ..."apply review 42|resolve --reply-thread-ids a|apply files 42|apply files --match (|apply journal 42|clean".split(
        "|",
      ),
      "build-suggestion-patches --thread-id a --message m --thread-id a --message n",
      "commit-suggestion --thread-id a",
    ],
    65: [
      "../repo#1",
      "resolve --resolve-thread-ids a --require-sha ABC",
      "resolve --minimize-comment-ids PRRC_1",
      "journal 42 text",
    ],
    66: ["apply journal --file missing", "journal extract --body-file ."],
  };
  for (const [code, all] of Object.entries(lines)) {
    for (const line of all) expect([line, (await space.run(...line.split(" "))).code]).toEqual([line, Number(code)]);
  }
  expect(space.github.requests).toEqual([]);
  space.github.repo();
  expect(await space.run()).toMatchObject({ code: 69, err: expect.stringContaining("feature has no open PR") });
});
