import { afterAll, expect, test } from "bun:test";
import { startHerd } from "../support/herd";
import { commitStep, pullHelpers } from "../support/pulls";

const herd = await startHerd({
  files: { "shepherd.toml": `check = "cat value && grep -q good value"\n`, value: "good\n" },
});
const { detail, holdWhen, prWhen } = pullHelpers(herd);
const { model, server } = herd;
afterAll(herd.stop);

test("autopilot needs a sandbox, or the repository's leave to bypass prompts", async () => {
  const repoPath = await herd.addRepo("guarded", undefined, false);
  await expect(herd.start("Go", { repoPath, autopilotEnabled: true })).rejects.toMatchObject({
    status: 403,
    code: "autopilot_refused",
  });
  expect(await herd.api.call("GET /api/sessions")).toEqual([]);
});

test("a question is handed back, then the work becomes a PR whose failure and findings go to the agent", async () => {
  model.role("autopilot", { kind: "question", summary: "Which value?" }, { kind: "finished" });
  const { id, desig } = await herd.start("SAY: Which value do you want?", { autopilotEnabled: true });
  expect((await holdWhen(id, "autopilot-paused")).params?.question).toBe("Which value?");
  await server.restart();
  expect((await server.cli(["wait", desig])).json).toMatchObject({ state: "needs-input", hold: "autopilot-paused" });

  await herd.steer(id, commitStep("echo wrong-value > value"));
  expect(await herd.modelRequest("Your pull request #1 needs work")).toContain("wrong-value");
  await herd.when(id, (session) => session.autopilotStepCount === 1 && session.phase === "pr_open");
  expect(await herd.hold(id)).toBeNull();

  const findings = [
    { file: "./value", line: 1, text: "Say how good." },
    { file: "elsewhere.ts", text: "Not in the diff." },
  ];
  model.role("critic", `HOLD: review\nRESULT: ${JSON.stringify({ summary: "One gap.", findings })}`, {
    summary: "Fine.",
    findings: [],
  });
  await herd.steer(id, commitStep("echo also good > value"));
  await prWhen(id, (pr) => pr.waiting?.reason === "The critic is running.");
  expect((await server.cli(["reviews"])).json).toMatchObject([{ id, provider: "claude" }]);
  expect((await server.cli(["review-pr", desig])).json).toMatchObject({ status: "running" });
  model.release("review");
  await holdWhen(id, "critic-rework");
  expect((await detail(id)).verdict).toMatchObject({ findings: ["value:1: Say how good."], addressRound: 1 });

  const note = 'TOOL: mcp__shepherd__pr_reply {"body":"It now says very."}';
  await herd.steer(id, `${commitStep("echo very good > value")}\n${note}`);
  await holdWhen(id, "ready-merge");
  expect(model.briefs("critic")[1]).toMatch(/Which value do you want[^]*Say how good[^]*It now says very/);
  expect((await herd.steers(id)).map(({ source }) => source)).toEqual([
    "task",
    "operator",
    "pr",
    "operator",
    "critic",
    "operator",
  ]);
  expect((await herd.api.call("GET /api/reviews"))[id]).toMatchObject({ decision: "commented", addressRound: 0 });
});
