import { expect, test } from "bun:test";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";
import { commitFiles, writeFiles } from "../support/scratch";
import { until } from "../support/until";
import { seed } from "./seed";

test("a task's plan rounds, reviews and drift are counted as they happen, without the review of a doc commit", async () => {
  await using herd = await startHerd({ env: { SHEPHERD_MAINTAIN_LOOP: "1" } });
  const { api, model, server } = herd;
  const { detail, prWhen } = pullHelpers(herd);
  model.role("planner", { decision: "approved", summary: "Sound" });
  model.role(
    "critic",
    { summary: "A gap.", findings: [{ text: "Add a test." }], planDrift: false },
    { summary: "Fine.", findings: [], planDrift: true },
    { summary: "Still fine.", findings: [] },
  );
  const { id, desig, worktreePath } = await herd.start("Plan it", { agentProvider: "quick", planGateEnabled: true });
  const params = { id };
  await herd.rested(id);
  writeFiles(worktreePath, { ".shepherd-plan.md": "Add a file.\n" });
  await server.cli(["review-plan", desig]);
  await until("the plan is approved", async () => (await herd.hold(id)) === "plan-ready");
  await server.cli(["go", desig]);
  await herd.rested(id);
  for (const decision of ["changes_requested", "commented"]) {
    commitFiles(worktreePath, { "a.txt": decision });
    await api.call("POST /api/sessions/:id/git/pr", { params, body: {} });
    await until(`the verdict is ${decision}`, async () => (await detail(id)).verdict?.decision === decision);
  }
  const docCommit = commitFiles(worktreePath, { "a.md": "Words" });
  const facts = JSON.stringify({ id: "run", repoPath: herd.repo, outcome: "pushed", docCommit });
  seed(server.stateDir, "upkeep_records", [{ kind: "doc-run", id: "run", facts }]);
  await server.restart();
  await api.call("POST /api/sessions/:id/git/pr", { params, body: {} });
  await until("the docs are reviewed", async () => (await detail(id)).verdict?.headSha === docCommit);
  await prWhen(id, (pr) => pr.mergeable);
  expect((await server.cli(["merge", desig])).json).toMatchObject({ state: "merged" });

  const merged = async () => [await api.call("GET /api/usage/delivery", { query: {} })].find((it) => it.tasks[0]);
  const { totals, tasks, incidents } = await until("the merge is counted", merged);
  expect(tasks).toMatchObject([{ desig, reviewRounds: 2, reworkCycles: 1 }]);
  expect(totals).toMatchObject({
    firstPassRate: { value: 0, n: 1 },
    planRoundsMedian: { value: 1, n: 1 },
    planReworkRate: { value: 0, n: 1 },
    planDriftRate: { value: 1, n: 1 },
  });
  expect(incidents).toContainEqual({ kind: "critic", occurrences: 1, sessions: 1 });
  expect((await api.call("POST /api/maintain/sweep")).readings[0]).toMatchObject({
    id: "critic_error_rate",
    sample: 3,
  });
});
