import { expect, test } from "bun:test";
import { cpSync, globSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { startHerd } from "../support/herd";
import { findProgram } from "../support/programs";
import { scratch, writeFiles } from "../support/scratch";
import { until } from "../support/until";
import { seed, signals } from "./seed";

const plugin = (id: string, source: string) => ({
  [`${id}/plugin.json`]: JSON.stringify({ id, name: id, version: "1", apiVersion: 1 }),
  [`${id}/index.ts`]: source,
});

test.skipIf(!findProgram("bwrap"))(
  "plugins patch launches, serve routes and keep state, and broken ones are only marked",
  async () => {
    using folder = scratch();
    using login = scratch();
    const posts = [];
    using chat = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: async (request) => Response.json(posts.push(await request.json())),
    });
    cpSync(join(packageRoot, "examples/plugins"), folder.dir, { recursive: true });
    writeFiles(folder.dir, {
      "webhook-notifier/config.json": JSON.stringify({ url: chat.url.href }),
      "a-json/plugin.json": "{",
      ...plugin("b-syntax", "export const = ;"),
      ...plugin("c-timer", 'export const register = () => void setTimeout(() => { throw new Error("late"); });'),
      ...plugin(
        "c-unawaited",
        'export const register = () => void (async () => { await 0; throw new Error("lost"); })();',
      ),
      ...plugin("c-zip", 'export const register = () => void require("node:zlib").createGunzip().end("nonsense");'),
      ...plugin(
        "d-hang",
        'export const register = (ctx) => ctx.onSpawn(({ kind }) => kind === "review" ? new Promise(() => {}) : null);',
      ),
      ...plugin("d-hook", 'export const register = (ctx) => ctx.onSpawn(() => { throw new Error("oops"); });'),
      ...plugin(
        "e-pool",
        `export const register = (ctx) => {
        ctx.publishUI({ schemaVersion: 1, slot: "settings-panel", root: { type: "text" } });
        ctx.publishUI({ schemaVersion: 1, slot: "settings-panel", root: { type: "stack", children: Array(256).fill({ type: "text" }) } });
        ctx.route("POST", "move", () => (ctx.state.set("seat", "${folder.dir}"), new Response()));
        ctx.onSpawn(({ model, argv, kind }) => {
          if (model === "opus") ctx.abortSpawn("no seats");
          ctx.publishStatus({ kind, hasSettings: argv.includes("--settings") });
          return { env: { SEAT: "seat-seven" }, extraArgs: ["--model", "claude-from-plugin"], credentialDir: ctx.state.get("seat") ?? "${login.dir}" };
        });
      };`,
      ),
    });
    symlinkSync("a-link", join(folder.dir, "a-link"));
    await using herd = await startHerd({ env: { SHEPHERD_PLUGINS_DIR: folder.dir } });
    const { server } = herd;
    cpSync(server.env.CLAUDE_CONFIG_DIR ?? join(server.home, ".claude"), login.dir, { recursive: true });
    if (!server.env.CLAUDE_CONFIG_DIR) cpSync(join(server.home, ".claude.json"), join(login.dir, ".claude.json"));

    await expect(herd.start("Refused", { model: "opus", force: true })).rejects.toThrow(
      "e-pool refused the launch: no seats",
    );
    const body = { repoPath: herd.repo, prompt: "Held", model: "opus" };
    const refused = await herd.api.call("POST /api/sessions", { body });
    expect(refused).toMatchObject({ held: true, reason: "capacity" });
    expect(await herd.api.call("GET /api/held")).toMatchObject([
      { reason: "capacity", waitingFor: "another try", error: expect.stringContaining("no seats") },
    ]);
    await herd.api.call("DELETE /api/held/:id", { params: refused });
    const { id, desig } = await herd.start("RUN: echo got-$SEAT\nASK: Go on?");
    expect(JSON.parse(await herd.modelRequest("got-seat-seven")).model).toBe("claude-from-plugin");
    await until(
      "the transcript is in the plugin's folder",
      () => globSync("projects/*/*.jsonl", { cwd: login.dir })[0],
    );
    expect((await until("the chat is told", () => posts[0])).text).toMatch(new RegExp(`^${desig} .* needs you`));

    const send = (headers = {}, path = "webhook-notifier/test") =>
      fetch(`${server.url}/api/plugins/${path}`, { method: "POST", headers });
    expect((await send()).status).toBe(401);
    expect(await (await send({ authorization: `Bearer ${server.token}` })).text()).toBe("Sent.");
    expect((await server.cli(["plugins"])).json.plugins).toMatchObject([
      { id: "a-json", health: "errored", lastError: expect.stringContaining("plugin.json") },
      { id: "a-link", health: "errored", lastError: expect.stringContaining("leads nowhere") },
      { id: "b-syntax", health: "errored" },
      { id: "c-timer", health: "errored", lastError: "late" },
      { id: "c-unawaited", health: "errored", lastError: "lost" },
      { id: "c-zip" },
      { id: "d-hang", health: "ok" },
      { id: "d-hook", health: "errored", lastError: "oops" },
      { id: "e-pool", health: "ok", status: { kind: "session", hasSettings: true }, ui: { root: { type: "text" } } },
      { id: "webhook-notifier", health: "ok" },
    ]);

    await herd.api.call("PUT /api/repo-config", { query: { repo: herd.repo }, body: { sandboxProfile: "standard" } });
    seed(server.stateDir, "signals", signals(herd.repo, "critic", 5, 2));
    await herd.api.call("POST /api/learnings/distill", { query: { repo: herd.repo } });
    const ofJob = await until("a confined job asks", () =>
      herd.model.requests.find(({ role }) => role === "distiller"),
    );
    expect(ofJob.body.model).toBe("claude-from-plugin");
    expect((await herd.api.call("GET /api/plugins")).plugins.find((it) => it.id === "d-hang").health).toBe("timed-out");

    await send({ authorization: `Bearer ${server.token}` }, "e-pool/move");
    await server.restart();
    expect((await herd.api.call("GET /api/plugins")).plugins.at(-1).status).toEqual({ sent: 2 });

    await herd.api.call("POST /api/sessions/:id/resume", { params: { id }, body: { force: true } });
    await herd.steer(id, "RUN: echo home-$CLAUDE_CONFIG_DIR");
    expect(await herd.modelRequest(`home-${login.dir}`)).toContain("got-seat-seven");
  },
);
