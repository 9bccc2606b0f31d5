import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { run } from "../../src/base/subprocess";
import { nextQueueMove, REMIND_AFTER_MS } from "../../src/delivery/queue/decide";
import { replaceSteps } from "../../src/delivery/queue/steps";
import { startHerd } from "../support/herd";
import { cleanEnv } from "../support/scratch";
import { until } from "../support/until";

let herd;
beforeAll(async () => {
  herd = await startHerd();
  await herd.api.call("PUT /api/repo-config", { query: { repo: herd.repo }, body: { buildQueueEnabled: true } });
});
afterAll(() => herd?.stop());

const statuses = ({ steps }) => steps.map(({ status }) => status);

test("the directive's curl lines work as written and hold no secret; the agent waits until approval", async () => {
  const { id, desig } = await herd.start("SAY: Listed.");
  const request = JSON.parse(await herd.modelRequest(`${id}/queue`));
  const prompt = request.system.map(({ text }) => text).join("\n");
  const key = readFileSync(join(herd.server.stateDir, "sessions", id, "ingress-header"), "utf8").split(".")[1];
  expect(prompt).not.toContain(key.trim());
  expect(prompt).toContain("Start no step before then");
  await herd.rested(id);
  expect((await herd.server.cli(["queue", "approve", desig])).stderr).toContain("no steps");

  using events = await herd.server.events();
  const answers = [];
  for (const line of prompt.match(/^curl .*$/gm)) {
    answers.push(JSON.parse((await run(["sh", "-c", line], { env: cleanEnv(herd.server.home) })).stdout));
  }
  expect(answers.map(statuses)).toEqual([
    ["pending", "pending"],
    ["active", "pending"],
    ["active", "pending"],
  ]);
  await events.next(({ event, data }) => event === "queue:update" && data.sessionId === id);
  expect(await herd.hold(id)).toBe("queue-approval");
  expect((await herd.asSession(id, "POST", `/api/sessions/${id}/queue/approve`)).status).toBe(403);

  await herd.server.restart();
  expect(await herd.hold(id)).toBe("queue-approval");
  for (const _ of [1, 2]) {
    const { stdout } = await herd.server.cli(["queue", "approve", desig]);
    expect(JSON.parse(stdout)).toMatchObject({ approved: true, approvalKind: "operator" });
  }
  await herd.modelRequest("Your build queue is approved, and");
  expect((await herd.steers(id)).map(({ source }) => source)).toEqual(["task", "build-queue"]);
});

test("under autopilot the queue is approved from the start, and its tools and routes check their input", async () => {
  const steps = ["migrate-users", "migrate-orders", "verify", "ship"].map((id) => ({ id, title: id }));
  const script = [
    `TOOL: mcp__shepherd__queue_write ${JSON.stringify({ steps })}`,
    'TOOL: mcp__shepherd__queue_step {"stepId":"migrate-o","status":"skipped"}',
    'TOOL: mcp__shepherd__queue_step {"stepId":"verify","status":"active"}',
  ];
  const { id } = await herd.start(script.join("\n"), { autopilotEnabled: true });
  const read = () => herd.api.call("GET /api/sessions/:id/queue", { params: { id } });
  await until("a step is active", async () => statuses(await read()).includes("active"));
  expect(statuses(await read())).toEqual(["done", "skipped", "active", "pending"]);
  expect(await read()).toMatchObject({ approved: true, approvalKind: "auto" });

  const call = (method, path, body) => herd.asSession(id, method, `/api/sessions/${id}/queue${path}`, body);
  const ambiguous = await call("POST", "/steps/migrate-", { status: "done" });
  expect([ambiguous.status, (await ambiguous.json()).matches]).toEqual([409, ["migrate-users", "migrate-orders"]]);
  expect((await call("POST", "/steps/veri", { status: "done" })).status).toBe(404);
  for (const bad of [[steps[0], steps[0]], [{ title: "x".repeat(201) }], Array(101).fill({ title: "x" })]) {
    expect((await call("PUT", "", { steps: bad })).status).toBe(400);
  }
  const rewritten = await (
    await call("PUT", "", { steps: [{ title: "migrate-users" }, steps[2], { title: "ship" }] })
  ).json();
  expect(statuses(rewritten)).toEqual(["done", "active", "pending"]);
  expect(rewritten.steps.map((step) => step.id)).toEqual([
    "migrate-users",
    "verify",
    expect.not.stringMatching("ship"),
  ]);
});

test("a repository's autopilot approves nothing for a session that may not use it", async () => {
  const repo = await herd.addRepo("attended", undefined, false);
  const { id } = await herd.start("SAY: Listed.", { repoPath: repo });
  const body = { buildQueueEnabled: true, autopilotEnabled: true };
  await herd.api.call("PUT /api/repo-config", { query: { repo }, body });
  expect(await herd.api.call("GET /api/sessions/:id/queue", { params: { id } })).toMatchObject({ approved: false });
});

test("a research session has no queue", async () => {
  const { id } = await herd.start("SAY: An answer about otters.", { research: true });
  expect(await herd.modelRequest("about otters")).not.toContain("queue_write");
  expect((await herd.asSession(id, "PUT", `/api/sessions/${id}/queue`, { steps: [] })).status).toBe(409);
});

test("rewriting a queue never gives two steps one id", () => {
  const step = fc.record({ id: fc.constantFrom("a", "b", "c", undefined), title: fc.constantFrom("x", "y") });
  const list = fc.uniqueArray(step, { comparator: (a, b) => a.id !== undefined && a.id === b.id, maxLength: 5 });
  const property = fc.property(list, list, (first, second) => {
    const ids = replaceSteps(replaceSteps([], first), second).map(({ id }) => id);
    expect(new Set(ids).size).toBe(second.length);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test("a resting agent is reminded after two minutes: once a rest, three times in all, never while planning", () => {
  const state = { steps: [{ status: "pending" }], approvalKind: "auto", waits: false, toldAt: 0, reminders: 0 };
  const due = 10 + REMIND_AFTER_MS;
  const move = (changes, facts = {}, now = due) =>
    nextQueueMove({ state: { ...state, ...changes }, isPlanning: false, restingSince: 10, ...facts }, now);
  expect(move({}, {}, due - 1)).toEqual({ act: "wait", until: due });
  expect(move({ reminders: 2 })).toEqual({ act: "remind" });
  const silent = [
    move({ toldAt: 11 }),
    move({ reminders: 3 }),
    move({ approvalKind: null }),
    move({ steps: [{ status: "active" }, { status: "pending" }] }),
    move({}, { isPlanning: true }),
    move({}, { restingSince: null }),
  ];
  expect(silent).toEqual(silent.map(() => ({ act: "wait", until: null })));
});
