// The guard, the slot and the API key, with the real claude and codex.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startHerd, type TestHerd } from "../support/herd";
import { gitSync } from "../support/scratch";
import { until } from "../support/until";
import { written } from "./support";

const TESTS = 'echo "job=$SHEPHERD_HEAVY_JOB" > ran.txt';
const files = {
  "README.md": "# Sample\n",
  "package.json": JSON.stringify({ scripts: { test: TESTS, hello: 'echo "job=$SHEPHERD_HEAVY_JOB" > light.txt' } }),
  "shepherd.toml":
    "setup = \"printf '#!/bin/sh\\\\necho job=$SHEPHERD_HEAVY_JOB > ran.txt' > vitest; chmod +x vitest\"\n",
};

let herd: TestHerd;
beforeAll(async () => {
  herd = await startHerd({ files, env: { SHEPHERD_HEAVY_SLOTS: "1" } });
});
afterAll(() => herd.stop());

test.each([
  ["claude", "trusted", "./vitest run"],
  ["claude", "autonomous", "./vitest run"],
  ["codex", "trusted", "npm test"],
  ["codex", "autonomous", "npm test"],
] as const)(
  "%s (%s) waits for the slot with `%s`, and is steered when it is free",
  async (agentProvider, sandboxProfile, command) => {
    const { api, server } = herd;
    await until("the slot is free", async () => (await api.call("GET /api/heavy-slot")).jobs.length === 0);
    const gate = join(server.home, `gate-${agentProvider}-${sandboxProfile}`);
    const holder = server.cli(["slot", "run", `until [ -e ${gate} ]; do sleep 0.05; done; exit 3`]);
    await until("the slot is held", async () => (await api.call("GET /api/heavy-slot")).jobs.length === 1);
    try {
      const script = `RUN: npm run hello\nRUN: ${command}\nSAY: waiting`;
      const { id, worktreePath } = await herd.start(script, { agentProvider, sandboxProfile });
      await until("it has tried", async () => (await herd.said(id)).includes("waiting"));
      expect(readFileSync(join(worktreePath, "light.txt"), "utf8")).toBe("job=\n");
      expect(existsSync(join(worktreePath, "ran.txt"))).toBe(false);
      expect(await herd.modelRequest(worktreePath)).toContain("You are number 1 of 1");

      writeFileSync(gate, "");
      expect((await holder).code).toBe(3);
      const offer = await until("it is offered", async () =>
        (await herd.steers(id)).find(({ source, state }) => source === "heavy-slot" && state === "delivered"),
      );
      expect(offer.text).toContain(command);
      const { jobs } = await api.call("GET /api/heavy-slot");
      await herd.rested(id);
      await herd.steer(id, `RUN: ${command}`);
      expect(await written(join(worktreePath, "ran.txt"))).toBe(`job=${jobs[0]?.id}`);
      await api.call("DELETE /api/sessions/:id", { params: { id } });
    } finally {
      writeFileSync(gate, "");
    }
  },
);

test("the guard holds while the server is down, and heavy commands then run unmanaged", async () => {
  const { id, worktreePath } = await herd.start(
    "RUN: echo more >> README.md\nHOLD: down\nRUN: git stash\nRUN: npm test\nSAY: through",
  );
  await until("the edit is made", () => readFileSync(join(worktreePath, "README.md"), "utf8").includes("more"));
  await herd.server.kill9();
  herd.model.release("down");
  expect(await written(join(worktreePath, "ran.txt"))).toBe("job=unmanaged");
  const request = await herd.modelRequest("running without the heavy-check slot");
  expect(request.split("share one stash stack").length - 1).toBe(1);
  expect(gitSync(worktreePath, "stash", "list")).toBe("");
  await herd.server.restart();
  await herd.rested(id);
});

test("without the guard the prompt warns; in api-key mode claude uses the stored key, which nothing shows", async () => {
  const { server, api } = herd;
  const key = "sk-ant-stored-11111111111111111111";
  await server.restart({ SHEPHERD_TOOL_GUARD: "0" });
  await api.call("PATCH /api/settings", { body: { authMode: "api-key" } });
  await expect(herd.start("SAY: never")).rejects.toThrow("none is stored");
  const set = await server.cli(["settings", "set", "anthropicApiKey", "-"], { stdin: `${key}\n` });
  expect(set.json.hasApiKey).toBe(true);
  const { worktreePath } = await herd.start("RUN: env > env.txt\nRUN: npm test\nSAY: billed to the key");
  expect(await written(join(worktreePath, "env.txt"))).not.toContain(key);
  // The shims alone route it now, as they do under permission prompts.
  expect(await written(join(worktreePath, "ran.txt"))).toMatch(/^job=[\da-f-]{36}$/);
  expect(await herd.modelRequest("billed to the key")).toContain("share one stash stack");
  const requests = herd.model.requests.filter(({ body }) => JSON.stringify(body ?? "").includes("billed to the key"));
  expect([...new Set(requests.map(({ headers }) => headers["x-api-key"]))]).toEqual([key]);
  expect(set.stdout + server.log).not.toContain(key);
  await api.call("PATCH /api/settings", { body: { authMode: null } });
  const { checks } = await api.call("GET /api/diagnostics");
  const states = Object.fromEntries(checks.map(({ id, state }) => [id, state]));
  expect(states).toMatchObject({
    claude: "ok",
    claude_auth: "ok",
    claude_trust: "ok",
    codex: "ok",
    sandbox_agents: "ok",
  });
});
