import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { PROVIDERS, type TestHerd } from "../support/herd";
import { writeFiles } from "../support/scratch";
import { until } from "../support/until";
import { limitsOf, released, startSubscribedHerd, submit, usageReaches } from "./usage-harness";

let herd: TestHerd;
beforeAll(async () => {
  herd = await startSubscribedHerd();
});
afterAll(() => herd.stop());

test.each(PROVIDERS)("at 85%% a new %s task is held, and it starts when the window resets", async (agentProvider) => {
  const first = await herd.start("USAGE: 85 34 3600", { agentProvider });
  await usageReaches(herd, agentProvider, 85);
  await herd.rested(first.id);
  const args = ["new", "--repo", herd.repo, "--provider", agentProvider, "USAGE: 3 34 3600\nSAY: at last"];
  const { code, json } = await herd.server.cli(args);
  expect([code, json]).toEqual([0, { held: true, id: expect.any(String), count: 1, reason: "usage" }]);
  const { resetAt } = (await limitsOf(herd, agentProvider))!.session5h!;
  expect((await herd.server.cli(["held", "list"])).json).toMatchObject([{ id: json.id, releaseAt: resetAt }]);

  await herd.steer(first.id, "USAGE: 86 34 2");
  await released(herd, json.id);
  const history = await herd.api.call("GET /api/usage/history");
  const last = history.findLast(({ provider, pct }) => provider === agentProvider && pct === 86)!;
  expect((await herd.show(json.id)).createdAt).toBeGreaterThanOrEqual(last.resetAt);
  await herd.rested(json.id);
  expect(await herd.said(json.id)).toEqual(["at last"]);
  expect(await herd.api.call("GET /api/held")).toEqual([]);
});

test("at the reset, codex is told to carry on once, through restarts, and claude is left to its own plan", async () => {
  const script = "USAGE: 5 34 3\nFAIL: limit 1\nSAY: carried on";
  const claude = await herd.start(script, { agentProvider: "claude" });
  await herd.when(claude.id, (session) => session.haltReason === "usage_limit");
  const codex = await herd.start(script, { agentProvider: "codex" });
  await until("it halts", async () => (await herd.show(codex.id)).haltReason || (await herd.steers(codex.id))[1]);
  await herd.server.restart();
  await until("it carries on", async () => (await herd.said(codex.id)).includes("carried on"));
  await herd.rested(codex.id);
  await herd.server.restart();
  const sources = async (id: string) => (await herd.steers(id)).map(({ source }) => source);
  expect(await sources(codex.id)).toEqual(["task", "usage"]);
  // Its reset came first, and it acts on that a minute or so later.
  expect(await herd.screen(claude.id)).toMatch(/Continuing (shortly|automatically)/);
  expect(await sources(claude.id)).toEqual(["task"]);
  const history = await herd.api.call("GET /api/usage/history");
  expect(history.filter(({ pct }) => pct === 100).map(({ provider }) => provider)).toEqual(["claude", "codex"]);
  await herd.api.call("DELETE /api/sessions/:id", { params: { id: claude.id } });
});

test("the user's status line keeps working, in a sandbox too", async () => {
  const statusLine = { type: "command", command: "sh ~/.claude/line.sh # mine" };
  const path = join(herd.server.home, ".claude");
  const settings = { ...(await Bun.file(join(path, "settings.json")).json()), statusLine };
  writeFiles(path, { "settings.json": JSON.stringify(settings), "line.sh": `echo "mine: $(grep -c session_id)"` });
  for (const [pct, sandboxProfile] of [
    [41, "trusted"],
    [42, "autonomous"],
  ] as const) {
    const { id } = await herd.start(`USAGE: ${pct} 34 3600`, { sandboxProfile, force: true });
    await usageReaches(herd, "claude", pct);
    await until("the line is shown", async () => (await herd.screen(id)).includes("mine: 1"));
  }
});

test("while usage is high, that agent's new sessions and role runs get the cheaper model", async () => {
  for (const body of [{ usageDowngradeEnabled: true }, { usageDowngradePct: 30 }]) {
    await herd.api.call("PATCH /api/settings", { body });
  }
  expect(await submit(herd, "SAY: hi", { agentProvider: "codex" })).not.toMatchObject({ model: "haiku" });
  herd.model.role("planner", { decision: "approved", summary: "Sound" });
  const prompt = "RUN: echo '# Plan' > .shepherd-plan.md\nSAY: planned";
  const { id, model } = await herd.start(prompt, { model: "opus", planGateEnabled: true });
  expect(model).toBe("haiku");
  const job = await until("the plan is reviewed", async () =>
    (await herd.api.call("GET /api/jobs")).find((it) => it.tokens),
  );
  expect(job).toMatchObject({ sessionId: id, model: "haiku" });
});

test("tokens add up by day, repository, session and role, and a restart counts none twice", async () => {
  const sessions = await Promise.all((await herd.api.call("GET /api/sessions")).map(({ id }) => herd.rested(id)));
  const sum = (counts: number[]) => counts.reduce((a, b) => a + b, 0);
  await herd.server.restart();
  const { tokens, limits } = (await herd.server.cli(["usage"])).json;
  expect(limits.week.pct).toBe(34);
  expect(tokens.roles.map((row) => row.role).sort()).toEqual(["planner", "task"]);
  for (const rows of [tokens.days, tokens.repos, tokens.roles, tokens.sessions]) {
    expect(sum(rows.map((row) => row.total))).toBe(tokens.total.total);
  }
  const [first] = sessions;
  expect(tokens.sessions.find((row) => row.sessionId === first.id)).toMatchObject({
    ...first.tokens,
    name: first.name,
  });
  const { text } = await herd.server.cliOnTerminal(["usage", "--by", "role"]);
  expect(text).toMatch(/claude +weekly +34%[^]*planner +[\d,]+/);
});
