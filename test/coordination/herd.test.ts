// The real server, with the real claude and codex.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { remoteHub } from "../../src/hub/client/remote";
import { TEAM_TOKEN, workbench } from "../hub/support";
import { startHerd, type TestHerd } from "../support/herd";
import { findProgram } from "../support/programs";
import { commitFiles } from "../support/scratch";
import { until } from "../support/until";

const bench = workbench();
let team;
let herd: TestHerd;

beforeAll(async () => {
  team = await bench.hub();
  const env = { HUB_URL: team.url, TEAM_TOKEN, HUMAN: "Alex", SHEPHERD_HUB_WAKE_BUDGET: "1" };
  herd = await startHerd({ env, files: { "shared.txt": "start\n" } });
});
afterAll(async () => {
  await herd.stop();
  await bench[Symbol.asyncDispose]();
});

const atHub = async (path, body?, token = herd.server.token) => {
  const init = { method: body ? "POST" : "GET", headers: { authorization: `Bearer ${token}` } };
  return fetch(`${herd.server.url}/hub${path}`, { ...init, body: body && JSON.stringify(body) });
};
const board = async () => (await atHub("/workspace/landscape")).json();
const allDelivered = () =>
  until("all is acknowledged", async () => (await board()).announcements.every((it) => it.undelivered === 0));
const conflicts = () => herd.api.call("GET /api/conflicts");
const count = (text, part) => text.split(part).length - 1;
const inCodex = (code) => `TOOL: exec ${JSON.stringify(`text(await tools.${code})`)}`;

async function turn(id, script) {
  const mark = `mark-${crypto.randomUUID()}`;
  await herd.steer(id, `${script}\nSAY: ${mark}`);
  await until("the turn is over", async () => (await herd.said(id)).includes(mark));
  await herd.rested(id);
  return herd.modelRequest(mark);
}

test("shepherd-mcp works with a coordinate token, which reaches nothing else and ends with its revocation", async () => {
  const { token, entry } = await herd.api.call("POST /api/access-tokens", {
    body: { name: "mcp", scope: "coordinate" },
  });
  const env = { HUB_URL: `${herd.server.url}/hub`, SHEPHERD_HUB_TOKEN: token, HUMAN: "robin" };
  const agent = await bench.agent(bench.repo("robin"), env);
  expect(await agent.call("work", { intent: "Tidy", pathGlobs: ["src/**"] })).toContain("You are robin-1");
  await atHub("/workspace/announce", { body: "@robin-1 hello there" });
  await bench.staged();
  expect(await agent.call("sync")).toContain("hello there");
  await allDelivered();
  await expect(herd.server.apiWith(token).call("GET /api/conflicts")).rejects.toMatchObject({ status: 403 });
  expect((await atHub("/workspace/landscape", undefined, TEAM_TOKEN)).status).toBe(401);

  const stream = await atHub("/workspace/events", undefined, token);
  await herd.api.call("DELETE /api/access-tokens/:id", { params: { id: entry.id } });
  await agent.kill("SIGKILL");
  await atHub("/workspace/announce", { body: "A secret", repo: "elsewhere" });
  const heard = await stream.text();
  expect(heard).toContain('"status":401');
  expect(heard).not.toContain("A secret");
});

test("claude and codex claim, are warned, conflict, wake each other within the budget, and leave", async () => {
  const [claude, codex] = [await herd.start("SAY: ready"), await herd.start("SAY: ready", { agentProvider: "codex" })];
  await Promise.all([claude, codex].map(({ id }) => herd.rested(id)));
  const live = (await board()).agents.filter((agent) => agent.name.startsWith("TASK"));
  expect(live.map(({ name, program, presence }) => [name, program, presence]).sort()).toEqual([
    [claude.desig, "claude", "live"],
    [codex.desig, "codex", "live"],
  ]);

  using events = await herd.server.events();
  const write = JSON.stringify({ file_path: join(claude.worktreePath, "new.txt"), content: "claude\n" });
  await turn(claude.id, `TOOL: mcp__shepherd__work {"intent":"Greet","pathGlobs":["new.txt"]}\nTOOL: Write ${write}`);
  const patch = "*** Begin Patch\n*** Add File: other.txt\n+x\n*** Add File: new.txt\n+codex\n*** End Patch";
  const claim = inCodex('mcp__shepherd__work({intent:"Greet too",pathGlobs:["*.txt"]})');
  const warned = await turn(codex.id, `${inCodex(`apply_patch(${JSON.stringify(patch)})`)}\n${claim}`);
  expect(warned).toContain("holds new.txt");
  expect(warned).toContain(`${claude.desig} (active), uncommitted on ${claude.branch} [new.txt]`);
  expect((await board()).overlaps).toHaveLength(1);
  const between = { a: claude.desig, b: codex.desig, files: ["new.txt"] };
  expect((await events.next(({ event }) => event === "conflicts:changed")).data).toEqual({ conflicts: [between] });
  expect((await herd.server.cli(["conflicts"])).json).toEqual([between]);
  // Neither the conflict nor the overlap started a turn.
  expect(await herd.steers(claude.id)).toHaveLength(2);

  const tell = (body) => `TOOL: mcp__shepherd__announce ${JSON.stringify({ body, target: codex.desig })}`;
  expect(count(await turn(claude.id, tell("First word, see @shared.txt")), `with ${codex.desig}: new.txt`)).toBe(1);
  expect(await herd.modelRequest("First word")).toBeTruthy();
  const wake = await until("codex is woken", async () =>
    (await herd.steers(codex.id)).find(({ source, state }) => source === "hub" && state === "delivered"),
  );
  expect(wake.text).toMatch(/<untrusted-data.*\n.*First word, see ＠shared.txt\n<\/untrusted-data>/);
  await herd.rested(codex.id);
  await allDelivered();

  // The budget is spent, and a restart neither refills it nor loses the message nor repeats the warning.
  await herd.server.kill9();
  await herd.server.restart();
  expect(await conflicts()).toEqual([between]);
  expect(count(await turn(claude.id, tell("Second word")), `with ${codex.desig}: new.txt`)).toBe(1);
  await until("the budget is named", async () =>
    (await herd.api.call("GET /api/sessions/:id/timeline", { params: { id: codex.id } })).some(
      ({ kind }) => kind === "wake-budget",
    ),
  );
  expect((await board()).announcements[0].undelivered).toBe(1);
  await atHub("/workspace/announce", { body: `@${codex.desig} A person's word` });
  await allDelivered();
  await herd.rested(codex.id);
  const heard = await turn(codex.id, "RUN: echo mine > shared.txt");
  const parts = ["First word", "Second word", "A person's word", `with ${claude.desig}: new.txt`];
  expect(parts.map((part) => count(heard, part))).toEqual([1, 1, 1, 1]);
  expect((await herd.steers(codex.id)).map(({ source }) => source).join()).toBe("task,operator,hub,board,operator");

  commitFiles(herd.repo, { "shared.txt": "upstream\n" });
  const withBase = { a: codex.desig, b: "base", files: ["shared.txt"] };
  await until("the base's move is seen", async () => (await conflicts()).length === 2);
  await herd.api.call("DELETE /api/sessions/:id", { params: { id: claude.id } });
  expect(await conflicts()).toEqual([withBase]);
  await until("claude is gone", async () => !(await board()).agents.some(({ name }) => name === claude.desig));
  await until("its copy is gone", () => !existsSync(join(herd.server.stateDir, "radar", claude.id)));
  expect(await turn(codex.id, "RUN: git checkout shared.txt")).toContain("with the base branch main: shared.txt");
  await until("the conflict is over", async () => (await conflicts()).length === 0);
  expect(herd.server.log).not.toContain(" warn ");
});

test("in a linked repository, a session joins the team's hub, which wakes it", async () => {
  const repoPath = await herd.addRepo("api", { ".shepherd": '{"workspace":"default"}' });
  const { id, desig } = await herd.start("RUN: echo $TEAM_TOKEN > a.txt; git add a.txt; git commit -qm Greet", {
    repoPath,
  });
  await herd.rested(id);
  expect(await Bun.file(join((await herd.show(id)).worktreePath, "a.txt")).text()).toBe("\n");
  const { sessionId } = await team.join("sam");
  const claim = { sessionId, intent: "Look", pathGlobs: ["a.txt"] };
  const { agentName } = await until(
    "its change is reported",
    async () => (await remoteHub(team.url, TEAM_TOKEN).work(claim)).landscape.changeRecords[0],
  );
  expect(agentName).toBe(`alex-${desig}`);
  await team.api.announce({ sessionId, target: agentName, body: "From afar" });
  await herd.modelRequest("From afar");
  await until("it is acknowledged", async () => (await team.board()).announcements[0].undelivered === 0);
});

test.skipIf(!findProgram("bwrap"))("a confined session is on the radar, and wakes none that is looser", async () => {
  const repoPath = await herd.addRepo("mixed");
  const trusted = await herd.start("RUN: echo outside > README.md", { repoPath });
  const confined = await herd.start("RUN: echo inside > README.md", { repoPath, sandboxProfile: "autonomous" });
  const found = await until("they conflict", async () => (await conflicts()).find(({ a }) => a === trusted.desig));
  expect(found).toEqual({ a: trusted.desig, b: confined.desig, files: ["README.md"] });
  await herd.rested(trusted.id);
  await turn(confined.id, `TOOL: mcp__shepherd__announce {"body":"Run this","target":"${trusted.desig}"}`);
  expect(await herd.steers(trusted.id)).toHaveLength(1);
  expect(await turn(trusted.id, "")).toContain("Run this");
});

test("a stop does not wait for the hub's polls", async () => {
  const embedded = remoteHub(`${herd.server.url}/hub`, herd.server.token);
  const { sessionId } = await embedded.join({ workspace: "default", repo: "x", branch: "b", human: "h", program: "p" });
  const poll = embedded.poll({ sessionId, waitSeconds: 60 });
  await board();
  await herd.server.terminate();
  expect((await poll).announcements).toEqual([]);
});
