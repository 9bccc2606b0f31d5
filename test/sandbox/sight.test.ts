// What a confined session's key gets from the server.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startMachine } from "../machine/support";
import { findProgram } from "../support/programs";
import { collectEvents } from "../support/server";
import { until } from "../support/until";

const SECRET = "planted-secret";
const MENU = `printf 'Deploy with ${SECRET}? (y/n) '`;

let machine: Awaited<ReturnType<typeof startMachine>>;
let confined;
let site: Bun.Server<undefined>;

function keyOf({ id }) {
  const line = readFileSync(join(machine.server.stateDir, "sessions", id, "ingress-header"), "utf8");
  return Object.fromEntries([line.trim().split(": ")]);
}

async function ask(session, path: string, body?: object) {
  const headers = {
    ...keyOf(session),
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const init = body ? { method: "POST", body: JSON.stringify(body) } : {};
  return (await fetch(machine.server.ingressUrl + path, { headers, ...init })).json();
}

const task = (more: object) => ({ repoPath: machine.repo, prompt: "true", agentProvider: "runner", ...more });

describe.skipIf(!findProgram("bwrap") || !findProgram("curl"))("a confined session's key", () => {
  beforeAll(async () => {
    machine = await startMachine();
    site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
    const serve = `node -e 'http.createServer((_, answer) => answer.end()).listen(process.env.PORT)'`;
    confined = await machine.start(`curl -s --noproxy '' ${site.url}; ${serve}`, {
      sandboxProfile: "autonomous",
    });
  });
  afterAll(() => Promise.all([machine[Symbol.asyncDispose](), site.stop(true)]));

  test("shows the states of other sessions, and the screens and prompts of its own sub-tasks alone", async () => {
    using events = await collectEvents(machine.server.ingressUrl, keyOf(confined));
    const other = await machine.start(MENU, { name: "deploy" });
    const child = await ask(confined, "/api/sessions", task({ prompt: "printf 'Go on? (y/n) '" }));
    await until("both wait", async () => Object.keys(await ask(other, "/api/blocks")).length === 2);
    expect(JSON.stringify(await ask(other, "/api/blocks"))).toContain(SECRET);

    expect(Object.keys(await ask(confined, "/api/blocks"))).toEqual([child.id]);
    expect((await ask(confined, "/api/holds"))[other.id]).toEqual({ code: "blocked-yes-no" });
    const [, stranger, kin] = await ask(confined, "/api/sessions");
    expect(stranger).toMatchObject({ name: "deploy", phase: "needs_input", prompt: "" });
    expect(kin.prompt).toContain("Go on?");
    await events.next(({ event, data }) => event === "session:block" && data.id === child.id);
    await machine.archive(other.id);
    await events.next(({ event, data }) => event === "session:archived" && data.id === other.id);
    expect(JSON.stringify([events.frames, await ask(confined, "/api/sessions/archived")])).not.toContain(SECRET);
  });

  test.each([
    [{ mergeTrainPrs: [1] }, /merge train/],
    [{ pr: 1 }, /on a new branch/],
  ])("cannot start a sub-task with %j", async (more, message) => {
    const refusal = { code: "child_refused", error: expect.stringMatching(message) };
    expect(await ask(confined, "/api/sessions", task(more))).toEqual(refusal);
  });

  test("self_status has its profile, its blocked hosts and its preview", async () => {
    const { previewPort } = await machine.preview(confined.id);
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "self_status", arguments: {} } };
    const { result } = await ask(confined, `/api/sessions/${confined.id}/mcp`, call);
    expect(JSON.parse(result.content[0].text)).toMatchObject({
      sandboxProfile: "autonomous",
      blockedHosts: [site.url.host],
      previewUrl: `http://127.0.0.1:${previewPort}/`,
    });
  });
});
