import { afterAll, expect, test } from "bun:test";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";
import { gitSync } from "../support/scratch";
import { until } from "../support/until";
import { seedUsage, setSetting, whileDown } from "./usage-harness";

const ZONE = "Asia/Kolkata";
const HOUR_MS = 3600_000;
const herd = await startHerd({ env: { TZ: ZONE } });
afterAll(herd.stop);
pullHelpers(herd);
const { api } = herd;
const cli = (...args: string[]) => herd.server.cli(["schedule", ...args]);
const hoursAgo = (hours: number) => Temporal.Now.plainTimeISO(ZONE).subtract({ hours }).toString().slice(0, 5);
const runs = async (id: string) => (await api.call("GET /api/schedules/:id/runs", { params: { id } })).runs;
const runNow = (id: string) => api.call("POST /api/schedules/:id/run", { params: { id } });
const add = (name: string, fields = {}) =>
  api.call("POST /api/schedules", {
    body: {
      repoPath: herd.repo,
      name,
      prompt: "look",
      times: [hoursAgo(1)],
      launch: { agentProvider: "quick" },
      ...fields,
    },
  });

test("the CLI adds, lists and runs, with the exit code of each outcome", async () => {
  const flags = ["--repo", herd.repo, "--name", "triage", "--provider", "quick", "--disabled"];
  for (const bad of [["--at", "24:00"], ["--at", "9:00", "--days", "mon,funday"], []]) {
    expect((await cli("add", ...flags, ...bad, "look")).code).toBe(2);
  }
  expect((await cli("add", ...flags, "--at", "09:00", "--base", "none", "look")).code).toBe(6);
  gitSync(herd.repo, "branch", "doomed");
  const when = ["--at", "17:30", "--at", "9:00", "--days", "Mon, wed,weekends", "--base", "doomed"];
  const { json: added } = await cli("add", ...flags, ...when, "look");
  expect(added).toMatchObject({ days: 101, times: ["09:00", "17:30"], enabled: false, nextAt: null, lastRun: null });
  expect((await herd.server.cliOnTerminal(["schedule", "ls"])).text).toContain("mon, wed, sat, sun at 09:00, 17:30");

  const { code, json: run } = await cli("run", "triage");
  expect([code, run.outcome]).toEqual([0, "spawned"]);
  expect(await herd.show(run.sessionId)).toMatchObject({
    name: "triage",
    autopilotEnabled: false,
    baseBranch: "doomed",
  });
  expect(await cli("run", added.id)).toMatchObject({ code: 6, stderr: expect.stringContaining("still open") });
  await api.call("DELETE /api/sessions/:id", { params: run });
  gitSync(herd.repo, "branch", "-D", "doomed");
  expect(await cli("run", "triage")).toMatchObject({ code: 1, stderr: expect.stringContaining('no branch "doomed"') });
  expect((await cli("run", "nothing")).code).toBe(5);
  await add("triage");
  expect((await cli("run", "triage")).code).toBe(2);
});

test("no past slot fires on creation; after downtime the newest fires once, unless it is stale", async () => {
  const recent = await add("recent", { times: [hoursAgo(1), hoursAgo(2)] });
  const stale = await add("stale", { times: [hoursAgo(13)] });
  const off = await add("off", { enabled: false });
  expect(Math.round((recent.nextAt! - Date.now()) / HOUR_MS)).toBe(22);
  await herd.server.restart();
  expect(await runs(recent.id)).toEqual([]);
  await whileDown(herd, (db) =>
    db.run("UPDATE schedules SET facts = json_set(facts, '$.settledUntil', 0) WHERE facts ->> 'name' <> 'triage'"),
  );
  await api.call("PATCH /api/schedules/:id", { params: off, body: { enabled: true } });
  const fired = await until("it fires", async () => (await runs(recent.id)).find((run) => run.sessionId));
  expect(recent.times).toContain(fired.slotKey.slice(-5));
  expect(Date.now() - Temporal.PlainDateTime.from(fired.slotKey).toZonedDateTime(ZONE).epochMilliseconds).toBeLessThan(
    1.5 * HOUR_MS,
  );

  // A crash after the start, and one before it.
  await whileDown(herd, (db) => {
    db.run("UPDATE schedule_runs SET outcome = 'claimed', sessionId = NULL WHERE id = ?", [fired.id]);
    db.run("INSERT INTO schedule_runs VALUES (?, ?, 'cut', 'claimed', NULL, NULL, ?, 0)", [
      crypto.randomUUID(),
      off.id,
      Date.now(),
    ]);
  });
  await until("the claimed run starts", async () => (await runs(off.id))[0].sessionId);
  expect(await runs(off.id)).toHaveLength(1);
  expect(await runs(recent.id)).toEqual([fired]);
  expect(await runs(stale.id)).toMatchObject([{ outcome: "skipped:stale" }]);
  expect((await api.call("GET /api/sessions")).map(({ name }) => name)).toEqual(["recent", "off"]);
});

test("a run that usage holds counts as open, and its history follows what becomes of it", async () => {
  const { id } = await add("held");
  await seedUsage(herd, "quick", 90);
  const first = await runNow(id);
  expect([first.outcome, (await runNow(id)).outcome]).toEqual(["held", "skipped:overlap"]);
  await api.call("DELETE /api/held/:id", { params: first });
  await runNow(id);
  await setSetting(herd, { usageHoldPct: 95 });
  await until("it starts", async () => (await runs(id))[0].sessionId);
  expect((await runs(id)).map(({ outcome }) => outcome)).toEqual(["spawned", "skipped:overlap", "discarded"]);
});

test("schedule_noop archives a run that changed nothing, and never one that did", async () => {
  const noop = `TOOL: mcp__shepherd__schedule_noop {"summary":"No new feedback."}`;
  const start = async (prompt: string) => runNow((await add("noop", { prompt, launch: {} })).id);
  const [idle, before, later] = await Promise.all([noop, `RUN: touch a\n${noop}`, `${noop}\nRUN: touch a`].map(start));
  await herd.when(idle.id, (session) => session.archiveReason === "noop");
  expect(await runs(idle.scheduleId)).toMatchObject([{ outcome: "noop", reason: "No new feedback." }]);
  await herd.modelRequest("This session has uncommitted changes");
  await until(
    "both end their turns",
    async () => (await herd.said(later.id)).length && (await herd.said(before.id)).length,
  );
  for (const { id, scheduleId } of [before, later]) {
    await until("it stays open", async () => (await runs(scheduleId))[0].outcome === "spawned");
    expect((await herd.show(id)).archivedAt).toBeNull();
  }
});
