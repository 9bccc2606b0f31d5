import { afterAll, beforeAll, expect, test } from "bun:test";
import { TOOLS } from "../../src/assistant/tools/table";
import { run } from "../../src/base/subprocess";
import { startHerd, type TestHerd } from "../support/herd";
import { SHEPHERD } from "../support/server";
import { mcpClient, mint, otherTools, tool, toolResults, unfence } from "./support";

let herd: TestHerd;
beforeAll(async () => void (herd = await startHerd()));
afterAll(() => herd.stop());

test("claude, with only the operator tools, starts a task, waits for it, answers its question and reads its diff", async () => {
  const desig = "TASK-01";
  herd.model.whenTold("Paint the shed", "ASK: Which colour? | Red | Green\nRUN: echo green > shed.txt\nSAY: Painted.");
  const script = [
    // Escaped, so that the cue does not apply to this conversation too.
    tool("session_start", { repo: herd.repo, prompt: "Paint the shed" }).replace("Paint", "\\u0050aint"),
    tool("wait", { desig }),
    tool("session_answer", { desig, answer: "Green" }),
    tool("wait", { desig }),
    tool("session_diff", { desig }),
  ];
  herd.model.whenTold("Orchestrate", script.join("\n"));
  const config = JSON.stringify({ mcpServers: { shepherd: { command: SHEPHERD, args: ["mcp"] } } });
  const flags = ["--tools", "", "--strict-mcp-config", "--mcp-config", config, "--allowedTools", "mcp__shepherd"];
  const { env, home } = herd.server;
  const claude = await run([`${home}/agent-bin/claude`, "-p", "Orchestrate", ...flags], { env, cwd: home });
  expect(claude).toMatchObject({ code: 0 });

  const request = await herd.modelRequest("Orchestrate");
  expect(otherTools(request)).toEqual([]);
  expect(toolResults(request).map(unfence)).toMatchObject([
    { desig, prompt: "Paint the shed" },
    {
      state: "needs-input",
      question: expect.stringContaining("Which colour?"),
      options: expect.arrayContaining(["Red", "Green"]),
    },
    { ok: true },
    { state: "idle" },
    { files: [{ path: "shed.txt", patch: expect.stringContaining("+green") }] },
  ]);
});

test("a token is offered the tools of its scope, and can call no other", async () => {
  const offered = async (token: string) => {
    await using client = await mcpClient(herd.server.url, token);
    const { tools } = await client.listTools();
    return { names: tools.map(({ name }) => name), writes: tools.filter((it) => !it.annotations?.readOnlyHint) };
  };
  const token = await mint(herd, "read");
  const read = await offered(token);
  expect(read.writes).toEqual([]);
  expect(read.names).toEqual(expect.arrayContaining(["sessions_list", "wait"]));
  expect(read.names).not.toContain("session_diff");
  const submit = await offered(await mint(herd, "submit"));
  expect(submit.writes.map(({ name }) => name)).toEqual(["session_start", "held_task", "issue_create"]);
  const full = await offered(herd.server.token);
  expect(full.names).toEqual([...Object.keys(TOOLS), "wait"]);
  expect(full.writes.map(({ name }) => name)).toEqual(Object.keys(TOOLS).filter((name) => TOOLS[name]?.group));

  await using client = await mcpClient(herd.server.url, token);
  await expect(client.callTool({ name: "herd_halt", arguments: {} })).rejects.toThrow('no tool "herd_halt"');
  expect((await fetch(`${herd.server.url}/api/mcp`, { method: "POST" })).status).toBe(401);
});

test("a tool has its route's validation and checks", async () => {
  await using client = await mcpClient(herd.server.url, herd.server.token);
  const call = async (name: string, input: object) =>
    (await client.callTool({ name, arguments: input })).content[0].text;
  const repo = herd.repo;
  const settings = unfence(await call("repo_automation_set", { repo, planGateEnabled: true, criticEnabled: false }));
  expect(settings).toMatchObject({ planGateEnabled: true, criticEnabled: false });
  expect(await call("repo_automation_set", { repo, sandboxProfile: "trusted" })).toContain("sandboxProfile");
  expect(await call("session_messages", { desig: "TASK-01", limit: 1000 })).toContain("limit");
  expect(await call("wait", { desig: "TASK-99" })).toBe("There is no session or held task TASK-99.");
  expect(unfence(await call("wait", { desig: "1", until: ["pr"], timeoutSeconds: 0 })).state).toBe("timeout");
  const waited = call("wait", { desig: "1", until: ["pr"] });
  await call("session_archive", { desig: "TASK-01" });
  expect(unfence(await waited)).toMatchObject({ state: "done", reason: "archived" });

  await herd.api.call("PUT /api/repo-config", { query: { repo }, body: { sandboxProfile: "standard" } });
  await using submitter = await mcpClient(herd.server.url, await mint(herd, "submit"));
  const loosened = { repo, prompt: "Hello", sandboxProfile: "trusted" };
  expect(await submitter.callTool({ name: "session_start", arguments: loosened })).toMatchObject({ isError: true });
});

test("shepherd mcp answers a bad line, and a refused token, with errors", async () => {
  const stdin = `nonsense\n${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" })}\n`;
  const { stdout } = await herd.server.cli(["mcp"], { stdin, env: { SHEPHERD_TOKEN: "shp_wrong" } });
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 1, error: { message: expect.stringContaining("rejected the token") } },
  ]);
});
