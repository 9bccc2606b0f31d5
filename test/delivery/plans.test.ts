import { afterAll, beforeAll, expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startHerd } from "../support/herd";
import { commitStep } from "../support/pulls";
import { gitSync } from "../support/scratch";
import { until } from "../support/until";

const APPROVE = { decision: "approved", summary: "Sound" };
const reject = (finding) => ({ decision: "changes_requested", summary: "Not yet", findings: [finding] });
const writePlan = (text) => `RUN: echo '${text}' > .shepherd-plan.md`;

let herd;
beforeAll(async () => {
  herd = await startHerd();
});
afterAll(() => herd?.stop());

const planOf = (id) => herd.api.call("GET /api/sessions/:id/plan", { params: { id } });
const cli = async (...args) => {
  const { code, stdout, stderr } = await herd.server.cli(args);
  return { code, stderr, json: stdout && JSON.parse(stdout) };
};
const held = (id, code) => until(`the hold is ${code}`, async () => (await herd.hold(id)) === code);
const gated = (prompt, more = {}) => herd.start(prompt, { planGateEnabled: true, ...more });
const lastBrief = () => herd.model.briefs("planner").at(-1);

test.each(["claude", "codex"])("%s: a plan is sent back, revised, approved and released by go", async (provider) => {
  herd.model.role("planner", reject(`No tests.\n${writePlan("second draft")}`), APPROVE);
  const { id, desig, phase, worktreePath } = await gated(writePlan("first draft"), { agentProvider: provider });
  expect(phase).toBe("planning");
  expect((await cli("go", desig)).code).toBe(6);

  expect((await cli("wait", desig, "--until", "plan-ready,needs-input")).code).toBe(11);
  const gates = await herd.api.call("GET /api/plan-gates");
  expect(gates[id]).toMatchObject({ decision: "approved", approved: true, plan: "second draft", round: 1, cap: 5 });
  expect(lastBrief()).toContain("No tests.");
  expect(gitSync(worktreePath, "status", "--porcelain").trim()).toBe("");
  expect((await cli("review-plan", desig)).json).toEqual({ ok: true, status: "skipped" });
  expect((await herd.asSession(id, "POST", `/api/sessions/${id}/go`)).status).toBe(403);

  expect((await cli("go", desig)).json).toEqual({ ok: true, id });
  await herd.modelRequest("The plan is released");
  expect(await herd.rested(id)).toMatchObject({ planPhase: "executing", phase: "idle" });
  expect((await cli("go", desig)).code).toBe(6);
  const jobs = (await cli("jobs")).json.filter((job) => job.sessionId === id);
  expect(jobs).toMatchObject([1, 2].map(() => ({ role: "planner", state: "done", provider })));
});

test("an approval covers one text and one task, and only the operator's reply is a go-ahead", async () => {
  herd.model.role("planner", APPROVE, APPROVE, APPROVE);
  const parent = await herd.start("SAY: Ready.");
  const task = { repoPath: herd.repo, prompt: writePlan("original"), planGateEnabled: true };
  const { id, desig, worktreePath } = await (await herd.asSession(parent.id, "POST", "/api/sessions", task)).json();
  await held(id, "plan-ready");

  writeFileSync(join(worktreePath, ".shepherd-plan.md"), "edited by hand\n");
  expect(await cli("go", desig)).toMatchObject({ code: 6, stderr: expect.stringContaining("changed since") });
  await until("the edit is approved", async () => (await planOf(id)).gate.plan === "edited by hand");

  await herd.asSession(parent.id, "POST", `/api/sessions/${id}/reply`, { text: "Go ahead" });
  expect((await cli("amend", desig, "Also cover leap years")).code).toBe(0);
  await herd.modelRequest("Also cover leap years");
  await held(id, "plan-ready");
  expect(lastBrief()).toContain("Also cover leap years");
  expect((await planOf(id)).verdicts).toHaveLength(3);

  await herd.steer(id, "Fine by me");
  expect(await herd.modelRequest("the operator's message is the go-ahead")).toContain("Fine by me");
  expect(await herd.rested(id)).toMatchObject({ planPhase: "executing" });
  expect((await herd.steers(id)).map(({ source }) => source)).toEqual(["task", parent.desig, "amendment", "operator"]);
});

test("questions hold the review back, and their answers reach the agent and the reviewer", async () => {
  const questions = [
    { id: "store", prompt: "Which store?", kind: "single", options: ["Redis", "SQLite"] },
    { id: "name", prompt: "What name?", kind: "freeform" },
  ];
  const ask = `TOOL: mcp__shepherd__plan_questions ${JSON.stringify({ questions })}`;
  const { id, desig } = await gated(`${writePlan("depends")}\n${ask}`);
  await held(id, "plan-question");
  expect(await cli("plan", "answer", desig, "store", "3")).toMatchObject({ stderr: expect.stringContaining("lacks") });
  await cli("plan", "answer", desig, "store", "2");
  expect(await planOf(id)).toMatchObject({ reviewing: false, gate: null });

  herd.model.role("planner", APPROVE);
  await cli("plan", "answer", desig, "name", "cache");
  expect(await herd.modelRequest("What name? Answer: cache")).toContain("Which store? Answer: SQLite");
  await held(id, "plan-ready");
  expect(lastBrief()).toContain("Which store? Answer: SQLite");

  // A retry is no go-ahead.
  process.kill((await herd.pids(id)).program, "SIGKILL");
  await held(id, "halted-error");
  await herd.api.call("POST /api/retry", { body: { ids: [id] } });
  await herd.modelRequest("You were stopped");
  await held(id, "plan-ready");
});

test("the budget runs out and hands back; resume renews it; force releases", async () => {
  await herd.api.call("PATCH /api/settings", { body: { planReviewCyclesCap: 1 } });
  herd.model.role("planner", reject(`Vague.\n${writePlan("two")}`), reject("Still vague."));
  const { id, desig } = await gated(writePlan("one"));
  await held(id, "quota-plan");
  expect((await herd.api.call("GET /api/blocks"))[id]).toMatchObject({ shape: "quota", quotaKind: "plan" });
  expect(await herd.show(id)).toMatchObject({ phase: "needs_input" });
  expect(await herd.steers(id)).toHaveLength(2);

  await cli("plan", "resume", desig);
  await herd.modelRequest("Still vague.");
  await held(id, "plan-rework");
  await cli("plan", "dismiss", desig);
  expect(await herd.hold(id)).toBeNull();

  herd.model.role("planner", "HOLD: never");
  const before = herd.model.briefs("planner").length;
  expect((await cli("review-plan", desig)).json.status).toBe("started-at-cap");
  expect((await cli("review-plan", desig)).json.status).toBe("running");
  await until("the reviewer is at work", () => herd.model.briefs("planner").length > before);
  expect((await cli("go", desig, "--force")).code).toBe(0);
  expect(await herd.api.call("GET /api/plan-gates/inflight")).toEqual([]);
  expect(await planOf(id)).toMatchObject({ planPhase: "executing", gate: { approved: false } });
  await herd.api.call("PATCH /api/settings", { body: { planReviewCyclesCap: 5 } });
});

test("a confined session's review is confined, survives a crash, and releases the plan under autopilot", async () => {
  herd.model.role("planner", `HOLD: crash\nRESULT: ${JSON.stringify(APPROVE)}`);
  const before = herd.model.briefs("planner").length;
  const more = { sandboxProfile: "autonomous", autopilotEnabled: true };
  const { id } = await gated(writePlan("unattended"), more);
  await until("the reviewer is at work", () => herd.model.briefs("planner").length > before);
  const [job] = await herd.api.call("GET /api/jobs");
  expect(job).toMatchObject({ sessionId: id, profile: "autonomous", state: "running" });

  const jobsDir = join(herd.server.stateDir, "jobs");
  const headers = Object.fromEntries([
    readFileSync(join(jobsDir, job.id, "ingress-header"), "utf8")
      .trim()
      .split(": "),
  ]);
  expect((await fetch(`${herd.server.ingressUrl}/api/sessions`, { headers })).status).toBe(403);
  expect((await herd.asSession(id, "POST", `/api/jobs/${job.id}/mcp`, {})).status).toBe(403);

  await herd.server.kill9();
  await herd.server.restart();
  herd.model.release("crash");
  await herd.when(id, ({ planPhase }) => planPhase === "executing");
  expect(herd.model.briefs("planner")).toHaveLength(before + 1);
  // Autopilot goes on to start jobs of its own, which wait for the model until the session is archived.
  await herd.api.call("DELETE /api/sessions/:id", { params: { id } });
  await until("nothing is left of any job", () => readdirSync(jobsDir).length === 0);
});

test("an agent cannot waive a repository's gate for a sub-task", async () => {
  const repoPath = await herd.addRepo("gated");
  const parent = await herd.start("SAY: a parent", { repoPath });
  await herd.api.call("PUT /api/repo-config", { query: { repo: repoPath }, body: { planGateEnabled: true } });
  for (const waiver of [{ planGateEnabled: false }, { plain: true }]) {
    const response = await herd.asSession(parent.id, "POST", "/api/sessions", { repoPath, prompt: "x", ...waiver });
    expect(await response.json()).toMatchObject({ code: "child_refused" });
  }
});

test("a base that tracks the plan's file is refused", async () => {
  const repoPath = await herd.addRepo("tracked", { ".shepherd-plan.md": "An old plan\n" });
  await expect(gated("Anything", { repoPath })).rejects.toMatchObject({ code: "plan_file_tracked" });
});

test("an agent that writes no plan is reminded once, and a reviewer that cannot start is no approval", async () => {
  await herd.api.call("PATCH /api/settings", { body: { plannerCli: "claude" } });
  await herd.api.call("PATCH /api/settings", { body: { plannerModel: "no such model" } });
  const { id } = await gated(`${commitStep("echo early > code")}\nTOOL: mcp__shepherd__pr_open {}\nSAY: Done already.`);
  await held(id, "quota-plan");
  await herd.modelRequest("Your plan is not released yet");
  expect((await herd.steers(id)).map(({ source }) => source)).toEqual(["task", "plan-gate"]);

  await herd.steer(id, writePlan("late"));
  const { gate, handedBack } = await until("the review has failed", async () =>
    [await planOf(id)].find((it) => it.gate),
  );
  expect(gate).toMatchObject({ decision: "error", approved: false, round: 0 });
  expect(handedBack).toContain("no such model");
});
