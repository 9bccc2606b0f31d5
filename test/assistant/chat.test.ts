import { afterAll, beforeAll, expect, test } from "bun:test";
import { writeFiles } from "../support/scratch";
import { startHerd, type TestHerd } from "../support/herd";
import { until } from "../support/until";
import { otherTools, tool, toolResults } from "./support";

let herd: TestHerd;
beforeAll(async () => void (herd = await startHerd()));
afterAll(() => herd.stop());

const chat = () => herd.api.call("GET /api/assistant");
const rested = () => until("the Assistant rests", async () => [await chat()].find((it) => !it.working));
const ask = (...lines: string[]) =>
  herd.api.call("POST /api/assistant/messages", { body: { text: lines.join("\n") } }).then(rested);
const permit = (body: object) => herd.api.call("PATCH /api/settings", { body });

test("the server allows, holds or refuses each action by its group, and the Assistant's steer is no go-ahead", async () => {
  expect(await chat()).toEqual({ working: false, messages: [], actions: [] });
  herd.model.role("planner", { decision: "approved", summary: "Sound" });
  const { id, desig } = await herd.start("RUN: echo '# Plan' > .shepherd-plan.md\nSAY: Planned.", {
    planGateEnabled: true,
  });
  await herd.when(id, (session) => session.phase === "plan_ready");

  await permit({ assistantSessions: "off" });
  const { actions, messages } = await ask(
    tool("session_archive", { desig }),
    tool("plan_release", { desig, force: true }),
    tool("session_steer", { desig, text: "Mind the tests." }),
    tool("plan_release", { desig }),
    tool("herd_halt"),
    "SAY: Three wait for you.",
  );
  const request = await herd.modelRequest("Three wait for you");
  expect(otherTools(request)).toEqual([]);
  expect(toolResults(request).slice(0, 3)).toEqual([
    expect.stringContaining("turned off"),
    expect.stringContaining("force"),
    expect.stringContaining("Not done yet"),
  ]);
  expect(messages.at(-1)).toMatchObject({ role: "assistant", text: "Three wait for you." });
  expect(actions.map(({ state }) => state)).toEqual(["failed", "asking", "asking", "asking"]);
  expect(await herd.steers(id)).toHaveLength(1);

  // Approvals and the conversation outlast a restart.
  await herd.server.restart();
  expect((await herd.server.cli(["assistant", "approve", "2"])).code).toBe(0);
  expect((await herd.server.cli(["assistant", "approve", "2"])).stderr).toContain("does not wait");
  await herd.server.cli(["assistant", "deny", "3"]);
  await permit({ assistantAutomation: "off" });
  expect((await herd.server.cli(["assistant", "approve", "4"])).stderr).toContain("turned off");
  await rested();
  expect(await herd.modelRequest("The operator denied action 3")).toContain("Three wait for you");
  await herd.rested(id);
  expect((await herd.steers(id)).at(-1)).toMatchObject({ source: "assistant", state: "delivered" });

  await permit({ assistantAutomation: "allowed" });
  const script = `${tool("herd_retry", { desigs: [desig] })}\nSAY: Retried.`;
  const answer = await herd.server.cli(["assistant", "ask", script, "--session", desig]);
  expect(answer.json.messages).toMatchObject([{ text: "Retried." }]);
  await herd.modelRequest(`looking at ${desig}`);
  expect(await herd.rested(id)).toMatchObject({ phase: "plan_ready", planPhase: "planning" });
  const log = (await herd.server.cli(["assistant", "log"])).json;
  expect(log.map(({ tool, state }) => `${tool} ${state}`)).toEqual([
    "session_archive failed",
    "session_steer done",
    "plan_release denied",
    "herd_halt failed",
    "herd_retry done",
  ]);
});

test("an approval is for the head that was shown", async () => {
  const commit = (name: string) => `RUN: touch ${name} && git add ${name} && git commit -m ${name}`;
  await herd.api.call("PUT /api/repo-config", {
    query: { repo: herd.repo },
    body: { repoMode: "lightweight", criticEnabled: false },
  });
  const { id, desig } = await herd.start(commit("one"));
  await herd.rested(id);
  const { headSha } = await herd.api.call("POST /api/sessions/:id/git/pr", { params: { id }, body: {} });
  const merge = (await ask(tool("pr_merge", { desig }))).actions.at(-1);
  expect(merge).toMatchObject({ state: "asking", input: { headSha, base: "main" } });
  await herd.steer(id, commit("two"));
  await herd.rested(id);
  await herd.api.call("POST /api/sessions/:id/git/pr", { params: { id }, body: {} });
  expect((await herd.server.cli(["assistant", "approve", String(merge?.id)])).stderr).toContain("has changed");
  expect((await herd.api.call("GET /api/git"))[id]?.state).toBe("open");

  const key = { "x-shepherd-ingress-key": `${id}.wrong`, authorization: `Bearer ${herd.server.token}` };
  expect((await fetch(`${herd.server.url}/api/assistant-tools/mcp`, { method: "POST", headers: key })).status).toBe(
    401,
  );
});

test("a turn that fails or is stopped says so, and codex can be the Assistant", async () => {
  await rested();
  expect((await ask("FAIL: 400")).messages.at(-1)?.error).toContain("400");
  await herd.api.call("DELETE /api/assistant");
  await permit({ assistantCli: "codex" });
  const { messages } = await ask("TOOL: mcp__shepherd.sessions_list {}", "SAY: Two sessions.");
  expect(messages.map(({ text }) => text).slice(1)).toEqual(["Two sessions."]);
  expect(await herd.modelRequest("Two sessions")).toContain("TASK-02");
  await herd.api.call("POST /api/assistant/messages", { body: { text: "HOLD: forever" } });
  await herd.modelRequest("HOLD: forever");
  await herd.api.call("POST /api/assistant/interrupt");
  const stopped = await chat();
  expect([stopped.working, stopped.messages.at(-1)?.error]).toEqual([false, "You stopped it."]);
});

test("only the operator's own text attaches a file", async () => {
  const { home } = herd.server;
  const names = ["start", "steer", "child", "parent", "operator"];
  writeFiles(home, Object.fromEntries(names.map((name) => [`${name}.txt`, `inside-${name}-file`])));
  const see = (name: string) => `See @${home}/${name}.txt for ${name}-cue`;
  await herd.api.call("DELETE /api/assistant");
  await permit({ assistantCli: "claude", assistantSteer: "allowed" });
  // Escaped, so that the Assistant's own prompt names no file.
  const call = (name: string, input: object) => tool(name, input).replace("@", "\\u0040");
  await ask(call("session_start", { repo: herd.repo, prompt: see("start"), name: "attaching" }));
  const { id, desig } = (await herd.api.call("GET /api/sessions")).find(({ name }) => name === "attaching");
  await herd.rested(id);
  await ask(call("session_steer", { desig, text: see("steer") }));
  await herd.rested(id);
  const env = herd.sessionEnv(id);
  const child = (await herd.server.cli(["new", "--repo", herd.repo, see("child")], { env })).json;
  expect(child.parentId).toBe(id);
  await herd.rested(child.id);
  await herd.server.cli(["steer", child.id, see("parent")], { env });
  await herd.steer(id, see("operator"));
  const requests = (await herd.modelRequest("parent-cue")) + (await herd.modelRequest("operator-cue"));
  expect(names.filter((name) => requests.includes(`${name}-cue`))).toEqual(names);
  expect(names.filter((name) => requests.includes(`inside-${name}-file`))).toEqual(["operator"]);
});
