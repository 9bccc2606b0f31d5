import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { createPrShepherdMcpServer } from "../../src/pr/library";
import { commitFiles } from "../support/scratch";
import { until } from "../support/until";
import { PR_SHEPHERD, thread, workspace } from "./harness";

const pr = "owner/repo#42";

async function connect(transport) {
  const client = new Client({ name: "test", version: "0" });
  await client.connect(transport);
  const call = (name, input, options?) => client.callTool({ name, arguments: input }, undefined, options);
  return { client, call, [Symbol.asyncDispose]: () => client.close() };
}

const overStdio = ({ cwd, env }) => connect(new StdioClientTransport({ command: `${PR_SHEPHERD}-mcp`, cwd, env }));

test("the tools take a PR through a round of review", async () => {
  using space = workspace();
  const headSha = commitFiles(space.cwd, { "src/file.ts": "old\n" });
  const threads = [thread("PRRT_1", {}, { body: "```suggestion\nnew\n```" })];
  space.github.addPr({ headSha, threads, comments: [{ id: "IC_1" }], files: [{ path: "a.test.ts" }] });
  await using mcp = await overStdio(space);

  const { tools } = await mcp.client.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
    ["iterate", false],
    ["apply", false],
    ["build_suggestion_patches", true],
    ["build_suggestion_patch", true],
  ]);
  const first = await mcp.call("iterate", { pr });
  expect(first.content[0].text).toContain(
    "apply review https://github.com/owner/repo/pull/42 --reply-thread-ids PRRT_1",
  );
  const { replyThreadIds } = first.structuredContent.fix.resolveCommand;

  const suggestion = { threadId: "PRRT_1", message: "Rename" };
  const { patches } = (await mcp.call("build_suggestion_patches", { pr, suggestions: [suggestion] })).structuredContent;
  expect(patches[0].patch).toBe("--- a/src/file.ts\n+++ b/src/file.ts\n@@ -1,1 +1,1 @@\n-old\n+new\n");
  expect((await mcp.call("build_suggestion_patch", { pr, ...suggestion })).structuredContent).toMatchObject(patches[0]);

  const operations = [
    { type: "review_mutations", replyThreadIds, message: "Done.", requireSha: headSha },
    { type: "mark_files_viewed", tests: true },
    { type: "append_journal", item: "- Renamed." },
  ];
  expect((await mcp.call("apply", { pr, operations })).structuredContent.operations).toMatchObject([
    { type: "review_mutations", result: { repliedThreads: ["PRRT_1"] } },
    { result: { markedPaths: ["a.test.ts"] } },
    { result: { mutated: true } },
  ]);
  expect((await mcp.call("iterate", { pr, readyDelaySeconds: 0, merge: true })).structuredContent.action).toBe("merge");
  expect((await mcp.call("iterate", { prs: [pr] })).structuredContent.mode).toBe("summary");
});

test("failures carry an exit code, and say what was done before them", async () => {
  using space = workspace();
  space.github.addPr({ threads: [thread("PRRT_1")], body: "```" });
  await using mcp = await overStdio(space);
  const resolve = { type: "review_mutations", resolveThreadIds: ["PRRT_1"] };
  const journal = (item) => ({ type: "append_journal", item });
  for (const [name, input] of [
    ["iterate", {}],
    ["iterate", { pr: 42 }],
    ["iterate", { pr, stack: pr }],
    ["iterate", { pr, readyDelaySeconds: -1 }],
    ["apply", { pr, operations: [] }],
    ["apply", { pr, operations: [resolve, journal("no dash")] }],
  ]) {
    expect(await mcp.call(name, input)).toMatchObject({
      isError: true,
      structuredContent: { code: 64, details: { validation: true } },
    });
  }
  expect(space.github.requests).toEqual([]);
  expect((await mcp.call("apply", { pr, operations: [resolve, journal("- a")] })).structuredContent).toMatchObject({
    code: 65,
    details: { failedIndex: 1, completed: [{ result: { resolvedThreads: ["PRRT_1"] } }] },
  });
  expect((await mcp.call("iterate", { pr: "owner/repo#9" })).structuredContent.code).toBe(69);
});

test("a cancelled call marks nothing as seen", async () => {
  using space = workspace();
  space.github.addPr({ comments: [{ id: "IC_1" }] });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await createPrShepherdMcpServer(space).connect(far);
  await using mcp = await connect(near);
  const cancel = new AbortController();
  space.github.inject({ times: 1, before: () => cancel.abort() });
  await mcp.call("iterate", { pr }, { signal: cancel.signal }).then(expect.unreachable, () => {});
  const log = Bun.file((await space.run("admin", "log-file")).out.trim()).name;
  await until("the cancelled tick ends", async () =>
    (
      await Bun.file(log)
        .text()
        .catch(() => "")
    ).includes("fix_code"),
  );
  expect((await mcp.call("iterate", { pr })).content[0].text).toContain("Text of IC_1.");
});
