import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { mcpClient, unfence } from "../assistant/support";
import { notHeld } from "../support/herd";
import { NATS_SERVER } from "../support/nats";
import { gitSync, makeRepo, writeFiles } from "../support/scratch";
import { startScriptedModel } from "../support/scripted-model";
import { until } from "../support/until";
import { openTerminal, startFleet, type TestFleet, to } from "./support";

let model: Awaited<ReturnType<typeof startScriptedModel>>;
let fleet: TestFleet<"desk" | "rack" | "lab">;

describe.skipIf(!NATS_SERVER)("three machines", () => {
  beforeAll(async () => {
    model = await startScriptedModel();
    fleet = await startFleet(["desk", "rack", "lab"], {
      modelUrl: model.url,
      env(name, home) {
        if (name === "lab") writeFiles(home, { "Android/Sdk/platforms/android-35/android.jar": "" });
        return {};
      },
    });
    for (const { api, repo } of fleet.all) {
      await api.call("PUT /api/repo-config", { query: { repo }, body: { bypassPermissions: true } });
    }
  });
  afterAll(() => Promise.all([fleet?.stop(), model.close()]));

  test("claude is placed by name, and a third machine drives it to its archive", async () => {
    const { desk, rack, lab } = fleet.on;
    using events = await lab.server.events();
    const made = await desk.server.cli(["new", "--repo", desk.repo, "--on", "RACK", "RUN: echo one > made.txt"]);
    const { id, desig, worktreePath } = made.json;
    expect(made.json).toMatchObject({
      desig: "TASK-01@rack",
      repoPath: desk.repo,
      host: { name: "rack", instanceId: rack.instanceId, repoPath: rack.repo },
      connection: { state: "connected" },
    });
    expect(worktreePath).toStartWith(rack.server.home);
    expect((await events.next(({ event }) => event === "session:new")).data).toMatchObject({ id, desig });
    expect((await rack.server.cli(["sessions", "show", "1@rack"])).json).toMatchObject({ id, desig: "TASK-01" });
    expect((await lab.server.cli(["sessions", "show", "1"])).code).toBe(5);

    const { cli } = lab.server;
    expect((await cli(["wait", desig, "--until", "idle"])).code).toBe(15);
    const diff = await lab.api.call("GET /api/sessions/:id/diff", { params: { id }, query: { untracked: true } });
    expect(diff.files.map(({ path }) => path)).toEqual(["made.txt"]);

    expect((await cli(["steer", "1@rack", "ASK: Which colour? | Red | Blue"])).code).toBe(0);
    expect((await cli(["wait", id])).json).toMatchObject({ state: "needs-input", desig });
    await until("the menu is mirrored", async () => (await lab.api.call("GET /api/blocks"))[id]?.options.length);
    expect((await desk.api.call("GET /api/holds"))[id]).toBeDefined();
    await using client = await mcpClient(lab.server.url, lab.server.token);
    async function wait(states: string[]) {
      const request = { name: "wait", arguments: { desig: "1@rack", until: states, timeoutSeconds: 120 } };
      return unfence((await client.callTool(request, undefined, { timeout: 120_000 })).content[0].text);
    }
    expect(await wait(["needs-input"])).toMatchObject({ desig, options: expect.arrayContaining(["Blue"]) });
    const [resting, gone] = [wait(["idle"]), wait(["done"])];
    expect((await cli(["answer", desig, "Blue"])).code).toBe(0);
    expect(await resting).toMatchObject({ state: "idle" });
    expect((await cli(["wait", desig, "--until", "idle"])).code).toBe(15);
    expect(JSON.stringify(model.requests.at(-1)?.body)).toContain("Blue");
    expect(JSON.stringify((await cli(["messages", desig, "--include-user", "-n", "20"])).json)).toContain("made.txt");

    using terminal = await openTerminal(lab, id);
    terminal.socket.send("typedfromafar");
    await until("the agent shows the keys", () => terminal.text.includes("typedfromafar"));

    expect((await cli(["archive", desig])).code).toBe(0);
    expect(await terminal.closed).toBe(4001);
    expect(await gone).toMatchObject({ state: "done", reason: "archived" });
    await until(
      "it is gone everywhere",
      async () => (await desk.sessions()).length + (await lab.sessions()).length === 0,
    );
    expect(await desk.api.call("GET /api/sessions/done")).toMatchObject([{ id, desig, status: "archived" }]);
    expect(events.frames.filter(({ event }) => event === "session:archived")).toHaveLength(1);
    // Nothing of it was ever this machine's to look after.
    expect(readdirSync(lab.server.stateDir)).not.toContain("sessions");
  });

  test("codex is placed by capability, with its attachment, and once for one key", async () => {
    const { desk, lab } = fleet.on;
    const form = new FormData();
    const bytes = crypto.getRandomValues(new Uint8Array(6_000_000));
    form.set("file", new File([bytes], "trace.bin"));
    const images = [(await desk.api.call("POST /api/uploads", { form })).path];
    const task = { agentProvider: "codex", requirements: ["android-sdk"], images };
    const start = () => desk.start("SAY: built", task, { "idempotency-key": "once" }).then(notHeld);
    const [{ id, host, worktreePath }, again] = await Promise.all([start(), start()]);
    expect([host?.name, again.id]).toEqual(["lab", id]);
    expect(await lab.sessions()).toHaveLength(1);
    expect((await desk.server.cli(["wait", id, "--until", "idle"])).code).toBe(15);

    const name = readdirSync(join(worktreePath, ".shepherd-uploads")).find((it) => it.endsWith("trace.bin"));
    const query = { path: `.shepherd-uploads/${name}` };
    const file = await desk.api.raw("GET /api/sessions/:id/worktree/download", { params: { id }, query });
    expect(file.headers.get("content-type")).toBe("application/octet-stream");
    expect(Bun.hash(await file.bytes())).toBe(Bun.hash(bytes));

    form.set("file", new File(["later"], "more.txt"));
    const body = { text: "SAY: read", images: [(await desk.api.call("POST /api/uploads", { form })).path] };
    await desk.api.call("POST /api/sessions/:id/reply", { params: { id }, body });
    expect(readdirSync(join(worktreePath, ".shepherd-uploads")).join()).toContain("more.txt");
    await desk.api.call("DELETE /api/sessions/:id", { params: { id } });
  });

  test("tasks that name no machine spread, and a token's scope holds for remote sessions", async () => {
    const { desk } = fleet.on;
    const started = (await Promise.all([1, 2, 3].map((n) => desk.start(`spread ${n}`)))).map(notHeld);
    expect(started.map(({ host }) => host?.name ?? "desk").sort()).toEqual(["desk", "lab", "rack"]);
    const id = started.find(({ host }) => host)?.id ?? "";

    const { token } = await desk.api.call("POST /api/access-tokens", { body: { name: "ci", scope: "submit" } });
    const api = desk.server.apiWith(token);
    expect((await api.call("GET /api/sessions")).length).toBe(3);
    const steer = api.call("POST /api/sessions/:id/reply", { params: { id }, body: { text: "hello" } });
    await expect(steer).rejects.toMatchObject({ code: "insufficient_scope" });
    await expect(openTerminal(desk, id, token)).rejects.toThrow();
    expect(await desk.api.call("POST /api/halt")).toHaveProperty("halted");
    for (const it of started) await desk.api.call("DELETE /api/sessions/:id", { params: { id: it.id } });
  });

  test("each refusal has its code, and leaves nothing behind", async () => {
    const { desk, rack, lab } = fleet.on;
    const refusal = (task: Parameters<typeof desk.start>[1]) => expect(desk.start("never", task)).rejects;
    const lone = makeRepo(join(desk.server.home, "code/lone"));
    const other = makeRepo(join(desk.server.home, "code/other"));
    gitSync(other, "remote", "add", "origin", join(fleet.origin, "../other.git"));

    await refusal({ requirements: ["xcode"] }).toMatchObject({
      code: "no_suitable_machine",
      details: { missing: ["xcode"] },
    });
    await refusal({ repoPath: other, requirements: ["android-sdk"] }).toMatchObject({
      details: { elsewhere: [{ name: "lab" }] },
    });
    await refusal({ ...to(rack), requirements: ["android-sdk"] }).toMatchObject({ code: "missing_capabilities" });
    await refusal({ ...to(rack), repoPath: other }).toMatchObject({ code: "remote_project_missing" });
    await refusal({ ...to(rack), repoPath: lone }).toMatchObject({ code: "remote_project_unknown" });
    await refusal(to({ instanceId: "nobody" })).toMatchObject({ code: "remote_target_unknown" });
    await refusal({ ...to(rack), afterSession: "1" }).toMatchObject({ code: "after_remote" });
    await refusal({ requirements: ["jetpack"] }).toMatchObject({ status: 400 });
    await refusal({ ...to(rack), baseBranch: "unpushed" }).toMatchObject({ code: "remote_rejected" });
    const unknown = await desk.server.cli(["new", "--repo", desk.repo, "--on", "attic", "never"]);
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining("desk, lab, rack") });

    // The receiver's own least profile and root decide.
    await lab.api.call("PUT /api/repo-config", { query: { repo: lab.repo }, body: { sandboxProfile: "standard" } });
    await refusal({ ...to(lab), sandboxProfile: "trusted" }).toMatchObject({
      details: { remoteCode: "sandbox_refused" },
    });
    const gate = (planGateEnabled: boolean) =>
      desk.api.call("PUT /api/repo-config", { query: { repo: desk.repo }, body: { planGateEnabled } });
    await gate(true);
    const confined = notHeld(await desk.start("SAY: confined", { ...to(lab), agentProvider: "claude" }));
    await gate(false);
    expect(confined).toMatchObject({ sandboxProfile: "standard", planPhase: "planning" });
    await desk.api.call("DELETE /api/sessions/:id", { params: { id: confined.id } });
    mkdirSync(join(lab.server.home, "empty"));
    await lab.api.call("PATCH /api/settings", { body: { repoRoot: join(lab.server.home, "empty") } });
    await refusal(to(lab)).toMatchObject({ status: 422 });
    expect(await desk.api.call("GET /api/remote-dispatches")).toEqual([]);
  });

  test("a task waits for an offline machine through a restart, and can be cancelled or redirected", async () => {
    const { desk, rack } = fleet.on;
    const { cli } = desk.server;
    const seen = notHeld(await desk.start("seen before", to(rack)));
    using terminal = await openTerminal(desk, seen.id);
    await rack.server.terminate();
    await desk.sees("rack", "disconnected");
    expect(await terminal.closed).toBe(1013);
    await expect(desk.start("never", to(rack))).rejects.toMatchObject({ code: "remote_target_unavailable" });
    expect((await cli(["steer", seen.desig, "hello"])).stderr).toContain("rack is disconnected");
    expect((await cli(["status"])).json.sessions.byStatus).toEqual({ disconnected: 1 });
    await expect(desk.api.call("POST /api/halt")).rejects.toMatchObject({ code: "halt_incomplete" });

    const waited = await cli(["wait", seen.desig, "--until", "idle", "--timeout", "1s"]);
    expect(waited).toMatchObject({ code: 9, json: { status: "disconnected" } });

    const form = new FormData();
    form.set("file", new File(["kept"], "old.txt"));
    const upload = (await desk.api.call("POST /api/uploads", { form })).path;
    const wait = (prompt: string, images?: string[]) => desk.start(prompt, { ...to(rack, true), images });
    const [kept, cancelled, moved] = [await wait("kept"), await wait("cancelled", [upload]), await wait("moved")];
    utimesSync(dirname(upload), 1, 1);
    const refused = await desk.start("refused", { ...to(rack, true), baseBranch: "unpushed" });
    expect(kept).toMatchObject({ held: true, waiting: true, host: { name: "rack" } });
    await desk.server.restart();
    expect(statSync(dirname(upload)).mtimeMs).toBeGreaterThan(seen.createdAt);
    expect(await desk.sessions()).toMatchObject([{ id: seen.id, connection: { state: "disconnected" } }]);
    await desk.sees("lab", "connected");
    expect((await cli(["machines", "forget", "rack"])).stderr).toContain("Tasks wait for rack");
    expect((await cli(["machines", "cancel", cancelled.id])).code).toBe(0);
    expect((await cli(["machines", "redirect", moved.id, "desk"])).json).toMatchObject({ id: moved.id });

    await rack.server.restart();
    const states = async () => (await desk.api.call("GET /api/remote-dispatches")).map(({ state }) => state).join();
    await until("only the refused one is left", async () => (await states()) === "refused");
    expect((await cli(["machines", "tasks"])).json).toMatchObject([{ id: refused.id, prompt: "refused" }]);
    expect((await rack.sessions()).filter(({ host }) => !host).map(({ id }) => id)).toEqual([seen.id, kept.id]);
    await until("both are typed", async () => (await fleet.notes()).filter((it) => /kept|moved/.test(it)).length === 2);
    expect(await fleet.notes()).toEqual(expect.arrayContaining(["rack kept", "desk moved"]));
    expect((await cli(["machines", "cancel", kept.id])).stderr).toContain("already taken");
    expect((await desk.server.cliOnTerminal(["machines"])).text).toMatch(/rack +connected +linux/);
  });

  test("the broker's password reaches no agent, no git hook, no report and no log", async () => {
    const { desk } = fleet.on;
    const { password } = new URL(desk.server.env.SHEPHERD_NATS_URL ?? "");
    const dump = join(desk.server.home, "hook-env");
    writeFileSync(join(desk.repo, ".git/hooks/reference-transaction"), `#!/bin/sh\nenv > ${dump}\n`, { mode: 0o755 });
    const { id } = await desk.api.call("POST /api/sessions", { body: { repoPath: desk.repo, terminal: true } });
    await desk.start("hooked", to(desk));
    using terminal = await openTerminal(desk, id);
    terminal.socket.send("env; echo $((6*7))-end\r");
    await until("the shell has answered", () => terminal.text.includes("42-end"));
    const reports = [await desk.api.call("GET /api/settings"), await desk.api.call("GET /api/machines")];
    const seen = [
      terminal.text,
      readFileSync(dump, "utf8"),
      JSON.stringify(reports),
      ...fleet.all.map((it) => it.server.log),
    ];
    expect(seen.filter((text) => text.includes(password))).toEqual([]);
    expect(fleet.broker.log).not.toContain("Violation");
  });
});
