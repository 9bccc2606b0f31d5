import { expect, test } from "bun:test";
import { writeFiles } from "../support/scratch";
import { startFleet, to } from "../fleet/support";
import { NATS_SERVER } from "../support/nats";
import { startScriptedModel } from "../support/scripted-model";
import { until } from "../support/until";
import { mcpClient, tool, unfence } from "./support";

test.skipIf(!NATS_SERVER)("a token drives a session of another machine, and the Assistant only reads it", async () => {
  await using cleanup = new AsyncDisposableStack();
  const model = cleanup.adopt(await startScriptedModel(), (it) => it.close());
  const { desk, rack } = cleanup.use(await startFleet(["desk", "rack"], { modelUrl: model.url })).on;
  const client = cleanup.use(await mcpClient(desk.server.url, desk.server.token));
  const call = async (name: string, input: object) =>
    unfence((await client.callTool({ name, arguments: input })).content[0].text);

  const prompt = "ASK: Which colour? | Red | Green";
  const task = { repo: desk.repo, prompt, agentProvider: "claude", ...to(rack) };
  const { id, desig } = await call("session_start", task);
  expect(desig).toBe("TASK-01@rack");
  expect(await call("wait", { desig, until: ["needs-input"] })).toMatchObject({
    state: "needs-input",
    question: expect.stringContaining("Which colour?"),
  });
  await call("session_answer", { desig, answer: "Green" });
  expect((await call("wait", { desig, until: ["idle"] })).state).toBe("idle");
  writeFiles((await call("sessions_show", { desig })).worktreePath, { "shed.txt": "green" });
  expect((await call("session_diff", { desig })).files).toMatchObject([{ path: "shed.txt" }]);

  await desk.api.call("PATCH /api/settings", { body: { assistantSteer: "allowed", assistantAutomation: "allowed" } });
  const script = [
    tool("session_steer", { desig, text: "Go ahead." }),
    tool("herd_retry", { desigs: [desig] }),
    tool("herd_retry", { desigs: [id] }),
  ];
  await desk.api.call("POST /api/assistant/messages", { body: { text: script.join("\n") } });
  await until("the Assistant rests", async () => !(await desk.api.call("GET /api/assistant")).working);
  const actions = await desk.api.call("GET /api/assistant/actions");
  expect(actions.map(({ state }) => state)).toEqual(["failed", "failed", "failed"]);
  expect(await rack.api.call("GET /api/sessions/:id/steers", { params: { id } })).toHaveLength(1);
});
