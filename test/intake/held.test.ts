import { afterAll, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";
import { gitSync, writeFiles } from "../support/scratch";
import { until } from "../support/until";
import { released, seedUsage, setSetting, submit, whileDown } from "./usage-harness";

const herd = await startHerd();
afterAll(herd.stop);
const { api, server } = herd;
const { configure, withCommit, withPr, holdWhen } = pullHelpers(herd);
const quick = (prompt: string, task = {}, key?: string) =>
  submit(herd, prompt, { agentProvider: "quick", ...task }, key);
const held = () => api.call("GET /api/held");
const after = (task: string, ...flags: string[]) =>
  server.cli(["new", "--repo", herd.repo, "--provider", "quick", "--after", task, ...flags, "follow up"]);
await configure(herd.repo, { criticEnabled: false });

test("--after waits for the landing and starts on the new base; each other case has its answer", async () => {
  const first = await withPr({ "first.txt": "1\n" });
  const { json: second } = await after(first.desig);
  expect(second).toMatchObject({ held: true, reason: "after" });
  const { json: third } = await after(second.id);
  const cycle = api.call("PATCH /api/held/:id", { params: second, body: { afterSession: third.id } });
  await expect(cycle).rejects.toMatchObject({ code: "after_cycle" });
  expect((await after("TASK-999")).code).toBe(5);

  await holdWhen(first.id, "ready-merge");
  expect((await server.cli(["merge", first.desig])).code).toBe(0);
  const { worktreePath, desig } = await released(herd, second.id);
  expect(existsSync(join(worktreePath, "first.txt"))).toBe(true);
  expect((await after(first.desig)).json).toMatchObject({ desig: expect.any(String) });

  await api.call("DELETE /api/sessions/:id", { params: second });
  const stuck = await until("it says so", async () => (await held()).find((task) => task.error));
  expect(stuck).toMatchObject({ id: third.id, reason: "after", error: `${desig} ended without landing.` });
  const refused = await after(desig);
  expect([refused.code, refused.stderr]).toEqual([6, expect.stringContaining("archived without landing")]);
  expect((await server.cli(["held", "spawn", third.id])).json.id).toBe(third.id);
  expect((await server.cli(["held", "spawn", third.id])).code).toBe(5);
});

test("work that is merged into another branch than the default one has landed too", async () => {
  gitSync(herd.repo, "branch", "epic/one");
  const child = await withPr({ "child.txt": "1\n" }, { baseBranch: "epic/one" });
  const { json } = await after(child.desig, "--base", "epic/one");
  await holdWhen(child.id, "ready-merge");
  await server.cli(["merge", child.desig]);
  expect(existsSync(join((await released(herd, json.id)).worktreePath, "child.txt"))).toBe(true);
});

test("unknown usage and another agent's usage hold nothing", async () => {
  await seedUsage(herd, "claude", 99);
  await setSetting(herd, { usageHoldPct: 0 });
  expect(await quick("unknown")).toHaveProperty("desig");
  await setSetting(herd, { usageHoldPct: 80 });
});

test("a held task keeps its key, is checked at once, and can be edited, moved, forced and discarded", async () => {
  const parent = await withCommit({ a: "" });
  await seedUsage(herd, "quick", 85);
  const task = await quick("once", {}, "key");
  expect(await quick("once", {}, "key")).toEqual({ held: true, id: task.id, count: 1, reason: "usage" });
  // As if the server had died before it answered.
  await whileDown(herd, (db) => db.run("UPDATE dispatches SET state = 'pending' WHERE id = 'key'"));
  const dispatch = () => api.call("GET /api/dispatches/:id", { params: { id: "key" } });
  expect(await dispatch()).toMatchObject({ state: "held", heldId: task.id });
  await expect(quick("bad", { baseBranch: "none" })).rejects.toMatchObject({ code: "base_not_found" });
  const edit = (body: object) => api.call("PATCH /api/held/:id", { params: task, body });
  await expect(edit({ agentProvider: "nobody" })).rejects.toMatchObject({ code: "unknown_provider" });
  expect((await edit({ prompt: "edited" })).input).toMatchObject({ prompt: "edited", agentProvider: "quick" });
  await edit({ force: true });
  expect((await released(herd, task.id)).prompt).toBe("edited");
  expect(await dispatch()).toEqual({ id: "key", state: "started", sessionId: task.id });

  const other = await submit(herd, "for claude", { model: "opus" });
  const moved = await server.cli(["held", "spawn", other.id, "--provider", "quick"]);
  expect(moved.json).toMatchObject({ id: other.id, agentProvider: "quick", model: null });

  const body = { repoPath: herd.repo, prompt: "child", agentProvider: "quick" };
  expect((await herd.asSession(parent.id, "POST", "/api/sessions", { ...body, force: true })).status).toBe(403);
  const child = await herd.asSession(parent.id, "POST", "/api/sessions", body);
  const { id } = await child.json();
  expect(child.status).toBe(200);
  for (const _ of [1, 2]) expect((await server.cli(["held", "discard", id])).json).toEqual({ ok: true, id });
  expect(await held()).toEqual([]);

  const orphan = await (await herd.asSession(parent.id, "POST", "/api/sessions", body)).json();
  expect((await herd.asSession(parent.id, "POST", `/api/held/${orphan.id}/spawn`, {})).status).toBe(403);
  await api.call("DELETE /api/sessions/:id", { params: parent });
  const waiting = await until("it says so", async () => (await held()).find(({ error }) => error));
  expect(waiting).toMatchObject({ waitingFor: "you", error: "The session that asked for it is archived." });
  expect((await server.cli(["held", "spawn", orphan.id])).json).toMatchObject({ id: orphan.id, parentId: null });
});

test("release is oldest first and three at a time; a failing row blocks nobody, and attachments are kept", async () => {
  await setSetting(herd, { usageHoldAutoRelease: false });
  gitSync(herd.repo, "branch", "doomed");
  const failing = await quick("failing", { baseBranch: "doomed" });
  gitSync(herd.repo, "branch", "-D", "doomed");
  const form = new FormData();
  form.set("file", new File(["notes"], "notes.txt"));
  const { path } = await api.call("POST /api/uploads", { form });
  const first = await quick("first", { images: [path] });
  const variants = Array(3).fill({ agentProvider: "quick" });
  const tries = await api.call("POST /api/sessions/variants", {
    body: { repoPath: herd.repo, prompt: "try", variants },
  });
  expect([tries.sessions.length, tries.held.length]).toEqual([0, 3]);
  utimesSync(dirname(path), 0, 0);
  await seedUsage(herd, "quick", 10);
  expect(statSync(dirname(path)).mtimeMs).toBeGreaterThan(0);
  await until("all wait for the operator", async () => (await held()).every((it) => it.waitingFor.startsWith("you")));
  expect(await held()).toHaveLength(5);

  await setSetting(herd, { usageHoldAutoRelease: true });
  await until("the last waits its turn", async () =>
    (await held()).find((it) => it.waitingFor === "its turn" && it.releaseAt),
  );
  expect(await held()).toMatchObject([
    { id: failing.id, error: expect.stringContaining("doomed") },
    { id: tries.held[2].id },
  ]);
  await setSetting(herd, { usageHoldEnabled: false });
  await released(herd, tries.held[2].id);
  const sessions = (await api.call("GET /api/sessions")).slice(-4);
  expect(sessions.map(({ id }) => id)).toEqual([first, ...tries.held].map(({ id }) => id));
  expect(sessions.slice(1).map((it) => it.variantGroup)).toEqual(Array(3).fill(tries.held[0].id));
  expect(readdirSync(join(sessions[0].worktreePath, ".shepherd-uploads")).join()).toContain("notes.txt");
  await api.call("DELETE /api/held/:id", { params: failing });
  await setSetting(herd, { usageHoldEnabled: true });
});

test("a crash in the middle of a release, or just after it, starts the task once", async () => {
  await seedUsage(herd, "quick", 85);
  const { id } = await quick("exactly once");
  let row: unknown[] = [];
  await whileDown(herd, (db) => ([row] = db.query("SELECT id, facts FROM held_tasks").values()));
  const [reached, hook] = [join(server.home, "reached"), join(herd.repo, ".git/hooks/post-checkout")];
  writeFiles(dirname(hook), {
    "post-checkout": `#!/bin/sh\ntouch ${reached}\nwhile [ -e ${hook} ]; do sleep 0.05; done\n`,
  });
  chmodSync(hook, 0o755);
  await setSetting(herd, { usageHoldPct: 90 });
  await until("the checkout is under way", () => existsSync(reached));
  await whileDown(herd, () => rmSync(hook));
  await released(herd, id);
  await whileDown(herd, (db) => db.run("REPLACE INTO held_tasks VALUES (?, ?)", row));
  expect(await held()).toEqual([]);
  expect((await api.call("GET /api/sessions")).filter(({ prompt }) => prompt === "exactly once")).toHaveLength(1);
});
