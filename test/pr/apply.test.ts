import { expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, gitSync, writeFiles } from "../support/scratch";
import { runCli, thread, workspace } from "./harness";

const review = (space, ...flags) => space.run("apply", "review", "42", "--format=json", "--message", "Done.", ...flags);

test("apply review does what it is asked, and reports each id", async () => {
  using space = workspace();
  const reviews = ["PRR_1", "PRR_2"].map((id) => ({ id, state: "CHANGES_REQUESTED" }));
  space.github.addPr({ threads: [thread("PRRT_1"), thread("PRRT_2", { canResolve: false })], reviews });
  const flags =
    "--reply-thread-ids PRRT_1,PRRT_1 --resolve-thread-ids PRRT_1,PRRT_2 --minimize-comment-ids PRR_1 --dismiss-review-ids PRR_1,PRR_2";
  const { json, code } = await review(space, ...flags.split(" "));
  expect(json).toEqual({
    repliedThreads: ["PRRT_1"],
    resolvedThreads: ["PRRT_1"],
    minimizedComments: ["PRR_1"],
    dismissedReviews: ["PRR_2"],
    skippedDismissals: ["PRR_1"],
    errors: [expect.stringMatching(/^PRRT_2: .*not accessible/)],
  });
  expect(code).toBe(69);
});

test("a reply is posted once, when its answer is lost and when the command is run again", async () => {
  using space = workspace();
  const pr = space.github.addPr({ threads: [thread("PRRT_1")] });
  space.github.inject({ on: ({ isMutation }) => isMutation, times: 1, status: 504, afterApplying: true });
  for (const _ of ["lost", "again"]) {
    expect((await review(space, "--reply-thread-ids", "PRRT_1")).json.repliedThreads).toEqual(["PRRT_1"]);
  }
  expect(pr.threads[0].comments).toHaveLength(2);
});

test("a rate limit stops the batch and lists the rest", async () => {
  using space = workspace();
  const ids = Array.from({ length: 12 }, (_, index) => `PRRT_${index}`);
  space.github.addPr({ threads: ids.map((id) => thread(id)) });
  space.github.inject({ on: ({ isMutation }) => isMutation, skip: 1, status: 403, headers: { "retry-after": "600" } });
  expect(await review(space, "--resolve-thread-ids", ids.join())).toMatchObject({
    code: 75,
    json: { resolvedThreads: ids.slice(0, 10), unresolvedThreads: ids.slice(10) },
  });
});

test("--require-sha waits for the push, and writes nothing without it", async () => {
  using space = workspace();
  const pr = space.github.addPr({ threads: [thread("PRRT_1")] });
  space.configure({ resolve: { shaPoll: { intervalMs: 1, maxAttempts: 3 } } });
  const flags = ["--resolve-thread-ids", "PRRT_1", "--require-sha", "f".repeat(40)];
  expect([(await review(space, ...flags)).code, space.github.mutations]).toEqual([69, []]);
  space.github.inject({ skip: 2, before: () => (pr.headSha = "f".repeat(40)) });
  expect((await review(space, ...flags)).json.resolvedThreads).toEqual(["PRRT_1"]);
});

test("apply files selects by path, as tests and by pattern", async () => {
  using space = workspace();
  const paths = ["a.ts", "src/a.test.tsx", "crate/io_test.rs", "spec/b.rb", "latest.rs", "contest/c.ts", "yarn.LOCK"];
  space.github.addPr({ files: [...paths.map((path) => ({ path })), { path: "tests/seen.ts", viewed: true }] });
  const { json, err } = await space.run(
    ..."mark-files-as-viewed ./a.ts gone.ts --tests --match lock$ --match none --format=json".split(" "),
  );
  expect(json).toMatchObject({
    markedPaths: ["a.ts", "src/a.test.tsx", "crate/io_test.rs", "spec/b.rb", "yarn.LOCK"],
    alreadyViewedPaths: ["tests/seen.ts"],
    missingPaths: ["gone.ts"],
    unmatchedSelectors: ["--match none"],
  });
  expect(err).toContain("deprecated; use `apply files`");
});

test("apply journal appends once, from an argument or stdin, and survives a racing edit", async () => {
  using space = workspace();
  const pr = space.github.addPr({ body: "Intro" });
  const dry = await space.run("apply", "journal", "- one", "--dry-run", "--format=json");
  expect([dry.json.previewBody, pr.body]).toEqual([expect.stringContaining("- one"), "Intro"]);
  expect((await space.run("journal", "42", "- one")).out).toContain("Added");
  expect((await space.run("apply", "journal", "42", "- one")).out).toContain("already has");
  const edited = pr.body.replace("Intro", "Edited");
  space.github.inject({ skip: 2, times: 1, before: () => (pr.body = edited) });
  await runCli(["apply", "journal", "42", "--file", "-"], { cwd: space.cwd, env: space.env, stdin: "\ufeff- two\r\n" });
  expect(pr.body).toBe("Edited\n\n<details>\n<summary>Shepherd Journal</summary>\n\n- one\n- two\n</details>");
});

test("journal extract reads a regular file and nothing else", async () => {
  using space = workspace();
  writeFiles(space.cwd, {
    "good.md": "## Shepherd Journal\n- a",
    "bad.md": "## Shepherd Journal\n* a",
    ".pr-shepherdrc.yml": "[",
  });
  symlinkSync("good.md", join(space.cwd, "link.md"));
  Bun.spawnSync(["mkfifo", join(space.cwd, "pipe")]);
  const extract = (path) => space.run("journal", "extract", "--body-file", path);
  expect(await extract("good.md")).toMatchObject({
    err: "",
    out: '{"ok":true,"journal":{"format":"legacy","entries":["- a"]}}\n',
  });
  expect(await extract("bad.md")).toMatchObject({ code: 0, json: { ok: false } });
  for (const path of ["link.md", "pipe", "/dev/null", "missing"]) expect((await extract(path)).code).toBe(66);
});

function suggesting(space) {
  const headSha = commitFiles(space.cwd, { "src/a.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n" });
  const suggest = (id, startLine, line, text, more = {}) =>
    thread(id, { path: "src/a.txt", startLine, line, ...more }, { body: `\`\`\`suggestion\n${text}\`\`\`` });
  const threads = [
    suggest("grow", null, 6, "six\nsix more\n"),
    suggest("next", null, 7, "seven\n"),
    suggest("drop", 4, 5, ""),
    suggest("clash", 5, 6, "x\n"),
    suggest("old", null, 1, "x\n", { outdated: true }),
    suggest("outside", null, 1, "x\n", { path: "../.gitconfig" }),
    thread("plain"),
  ];
  space.github.addPr({ headSha, threads });
  return (...ids) =>
    runCli(
      [
        "build-suggestion-patches",
        "42",
        "--format=json",
        ...ids.flatMap((id) => ["--thread-id", id, "--message", `Take ${id}`]),
      ],
      {
        cwd: join(space.cwd, "src"),
        env: space.env,
      },
    );
}

test("neighbouring suggestions apply in order, also on a branch that is ahead", async () => {
  using space = workspace();
  const build = suggesting(space);
  const path = join(space.cwd, "src/a.txt");
  commitFiles(space.cwd, { "src/a.txt": `0\n${readFileSync(path, "utf8").replace("12", "twelve")}` });
  const { json } = await build("grow", "next");
  expect(gitSync(space.cwd, "status", "--porcelain")).toBe("");
  for (const { patch } of json.patches) {
    writeFiles(space.home, { patch });
    gitSync(space.cwd, "apply", join(space.home, "patch"));
  }
  expect(readFileSync(path, "utf8")).toBe("0\n1\n2\n3\n4\n5\nsix\nsix more\nseven\n8\n9\n10\n11\ntwelve\n");

  gitSync(space.cwd, "reset", "-q", "--hard", "HEAD~");
  expect((await build("next", "drop", "grow")).json.patches[2].patch).toContain(" 3\n-6\n+six\n+six more\n seven\n");
  const one = await space.run(
    ..."commit-suggestion --thread-id drop --message Drop --description Why --format=json".split(" "),
  );
  expect(one.json).toMatchObject({
    pr: 42,
    filesToStage: ["src/a.txt"],
    commitBody: "Why\n\nCo-authored-by: reviewer <reviewer@users.noreply.github.com>",
  });
});

test("an ineligible suggestion refuses the whole series", async () => {
  using space = workspace();
  const build = suggesting(space);
  const refusal = async (words, ...ids) =>
    expect(await build("grow", ...ids)).toMatchObject({ code: 69, out: "", err: expect.stringContaining(words) });
  await refusal("same lines", "clash");
  await refusal("outdated", "old");
  await refusal("no suggestion", "plain");
  await refusal("not on PR", "absent");
  await refusal("inside the worktree", "outside");
  writeFiles(space.cwd, { "src/a.txt": "rewritten\n" });
  await refusal("uncommitted");
  commitFiles(space.cwd, {});
  await refusal("do not apply");
  gitSync(space.cwd, "switch", "-qc", "other");
  await refusal("Check out feature");
});
