// One session's life, through the real CLI and the real claude. The tests run in order and share it.
import { afterAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../src/base/version";
import { startHerd } from "../support/herd";
import { commitFiles, writeFiles } from "../support/scratch";
import { SHEPHERD } from "../support/server";
import { until } from "../support/until";

const herd = await startHerd();
afterAll(() => herd.stop());
const { server, repo, model } = herd;
const { cli } = server;
const text = async (...args) => (await server.cliOnTerminal(args)).text;
const failure = (code, words) => ({ code, stderr: expect.stringContaining(words) });
const rest = async () => expect(await cli(["wait", "1", "--until", "idle,halted"])).toMatchObject({ code: 15 });

let session;

test("new starts a task in this folder's repository, and wait follows it to rest", async () => {
  mkdirSync(join(repo, "deep"));
  writeFiles(server.home, { "notes é.txt": "attached" });
  const stdin = "Write a greeting\nHOLD: first\nRUN: echo hello > greeting.txt\nSAY: Wrote the zanzibar greeting.\n";
  const args = ["new", "-", "--name", "greet", "--image", "../../../notes é.txt"];
  session = (await cli(args, { stdin, cwd: join(repo, "deep") })).json;
  expect(session).toMatchObject({ desig: "TASK-01", name: "greet", repoPath: repo });
  await herd.modelRequest("notes");

  const timedOut = await cli(["wait", "task-1", "--timeout", "0"]);
  expect([timedOut.code, timedOut.json]).toEqual([
    9,
    { state: "timeout", session: session.id, desig: "TASK-01", status: "running" },
  ]);
  const waiting = rest();
  model.release("first");
  await waiting;
});

test("the read commands, as JSON and as text", async () => {
  expect((await cli(["status"])).json).toEqual({
    url: server.url,
    serverVersion: version,
    cliVersion: version,
    versionMatch: true,
    sessions: { total: 1, byStatus: { done: 1 } },
    held: 0,
  });
  expect(await text("sessions", "list")).toMatch(
    /^SESSION +STATUS +PHASE.*\nTASK-01 +done +idle +claude +sample +greet\n$/,
  );
  expect((await cli(["sessions", "show", session.id])).json).toMatchObject({
    awaitingInput: false,
    pendingQuestion: null,
  });
  expect((await cli(["messages", "1", "--include-user"])).json.messages[0].text).toStartWith("Write a greeting");
  expect(await text("messages", "1", "-n", "1")).toMatch(/^\[.*\] assistant\nWrote the zanzibar greeting.\n$/);
  expect(await text("screen", "1")).toContain("zanzibar");
  expect(await text("timeline", "--since", "1h")).toContain("TASK-01");
  await until("the turn is indexed", async () => (await text("search", "zanzibar")).includes("TASK-01"));
  expect(await text("agents")).toMatch(/claude \(default\)[^]*codex/);
});

test("git, diff, cat, checkpoints and rewind", async () => {
  const { worktreePath } = session;
  await until("the turn is saved", async () => (await cli(["checkpoints", "1"])).json.length === 2);
  const [start, turn] = (await cli(["checkpoints", "1"])).json;
  expect(await text("diff", "1", "--turn", `${turn.n}`)).toContain("+hello");
  const { undo } = (await cli(["rewind", "1", `${start.n}`])).json;
  expect(existsSync(join(worktreePath, "greeting.txt"))).toBe(false);
  await cli(["rewind", "1", `${undo}`]);

  const bytes = new Uint8Array(300_000).map((_, index) => index);
  commitFiles(worktreePath, { "src/a.bin": bytes, "src/empty": "" }, "Add sources");
  writeFiles(worktreePath, { "README.md": "\x1b]0;title\x07Changed\n", "new.txt": "new\n" });
  const paths = async (...args) => (await cli(["diff", "1", ...args])).json.files.map((file) => file.path);
  expect(await paths()).toEqual(["README.md", "greeting.txt", "src/a.bin", "src/empty"]);
  expect(await paths("--untracked", "--", "new.txt", "src/", "src/empty")).toEqual([
    "new.txt",
    "src/a.bin",
    "src/empty",
  ]);
  expect(await text("diff", "1")).toMatch(/\n\+Changed\n[^]*src\/a.bin: binary file added\nsrc\/empty: added\n$/);
  expect(await text("diff", "1", "--stat", "README.md")).toMatch(/modified +\+1 +-1 +README.md/);
  expect((await cli(["cat", "1", "src/a.bin"])).bytes).toEqual(bytes);
  expect(await text("cat", "1", "README.md")).toBe("Changed\n");
  expect((await cli(["cat", "1", ".git"])).code).toBe(5);
  expect((await cli(["git", "1"])).json).toMatchObject({
    session: "TASK-01",
    pr: null,
    worktree: { aheadOfBase: 1, dirty: true },
  });
});

test("a menu holds steers back until it is answered", async () => {
  const sent = await cli(["steer", "1", "--wait", "ASK: Which colour? | Red | Blue\nSAY: Noted."]);
  expect(sent.json).toMatchObject({ ok: true, id: session.id, steer: { state: "delivered" } });
  const block = await herd.menu(session.id);
  const asked = await cli(["wait", "1"]);
  expect(asked.code).toBe(10);
  expect(asked.json).toMatchObject({ hold: "blocked-menu", question: expect.stringContaining("Which colour?") });
  expect(await text("sessions", "show", "1")).toMatch(/1\. Red.*\n +2\. Blue/);
  expect(await text("holds")).toMatch(/TASK-01 +blocked-menu/);

  const held = cli(["steer", "1", "--wait", "Never mind"]);
  const shortId = await until(
    "the steer is held",
    async () => /^(\w+) .*queued \(a menu is open\)/m.exec(await text("steers", "1"))?.[1],
  );
  await cli(["steers", "cancel", "1", shortId]);
  expect(await held).toMatchObject(failure(6, "did not reach TASK-01: cancelled"));

  expect((await cli(["answer", "1", "2", "--block", "earlier"])).code).toBe(6);
  expect((await cli(["answer", "1", "2", "--block", block.id])).json).toEqual({ ok: true, id: session.id });
  await rest();
});

test("a read token lists and waits, and is told what else needs", async () => {
  const env = { SHEPHERD_TOKEN: (await cli(["tokens", "create", "viewer", "--scope", "read"])).json.token };
  const shown = await cli(["sessions", "show", "1"], { env });
  expect([shown.json.awaitingInput, shown.stderr]).toEqual([null, expect.stringContaining("warning:")]);
  expect((await cli(["wait", "1", "--until", "idle"], { env })).code).toBe(15);
  expect(await cli(["steer", "1", "Hi"], { env })).toMatchObject(failure(4, "`shepherd steer` needs a 'full' token"));
  expect(await cli(["new", "--repo", repo, "Hi"], { env })).toMatchObject(failure(4, "needs a 'submit' token"));
});

test("events tail outlasts a crash of the server; halt and retry", async () => {
  const args = ["events", "tail", "--session", "1", "--event", "session:renamed"];
  const tail = Bun.spawn([SHEPHERD, ...args], { env: server.env, stderr: "ignore" });
  let output = "";
  const reading = (async () => {
    for await (const chunk of tail.stdout) output += Buffer.from(chunk);
  })();
  const lines = (count) => until(`${count} lines are printed`, () => output.split("\n").length > count);
  try {
    await lines(1);
    await cli(["steer", "1", "--wait", "HOLD: halted"]);
    await herd.modelRequest("HOLD: halted");
    await server.kill9();
    await server.restart();
    await lines(2);
    expect((await cli(["rename", "1", "welcome"])).json.name).toBe("welcome");
    await lines(3);
    await herd.when(session.id, (it) => it.status === "running");
    expect((await cli(["halt", "--yes"])).json).toEqual({ halted: 1 });
    expect((await cli(["wait", "1"])).json).toMatchObject({ state: "halted", haltReason: "operator" });
  } finally {
    tail.kill("SIGINT");
  }
  await reading;
  expect(await tail.exited).toBe(0);
  const snapshot = { event: "snapshot", data: { sessions: [{ id: session.id }], holds: {}, git: {} } };
  expect(Bun.JSONL.parse(output)).toMatchObject([
    snapshot,
    snapshot,
    { event: "session:renamed", data: { name: "welcome" } },
  ]);

  model.release("halted");
  expect((await cli(["retry"])).json).toEqual({ resumed: 0, steered: 0, total: 0 });
  expect((await cli(["retry", "1", "--text", "SAY: Going on."])).json).toMatchObject({ steered: 1, total: 1 });
  await rest();
});

test("attach shows the terminal, types into it, and detaches", async () => {
  const shell = (await cli(["new", "--terminal", "--repo", "~/code/sample"])).json;
  let shown = "";
  const terminal = { data: (_, data) => void (shown += Buffer.from(data)) };
  const attached = Bun.spawn([SHEPHERD, "attach", shell.desig], { env: server.env, terminal });
  await until("the prompt is drawn", () => /[$#] /.test(shown));
  attached.terminal.write("echo $((6 * 7))nd\r");
  await until("the shell answers", () => shown.includes("42nd"));
  attached.terminal.write("\x1d");
  expect(await attached.exited).toBe(0);
  attached.terminal.close();
});

test("archive, restore, relaunch, resume and revive", async () => {
  expect((await cli(["archive", "1"])).json).toEqual({ ok: true, id: session.id });
  expect((await cli(["wait", "1", "--until", "pr"])).json).toMatchObject({ state: "done", reason: "archived" });
  expect((await cli(["sessions", "list", "--all"])).json.map((it) => it.status)).toEqual(["idle", "archived"]);
  expect((await cli(["steer", "1", "Hi"])).code).toBe(5);
  const { worktreePath } = (await cli(["restore", "1"])).json;
  expect(readFileSync(join(worktreePath, "new.txt"), "utf8")).toBe("new\n");
  expect((await cli(["relaunch", "1", "--model", "haiku"])).json.model).toBe("haiku");
  const { terminalId } = await herd.show(session.id);
  expect((await cli(["resume", "1", "--force"])).json.terminalId).toBeGreaterThan(terminalId);
  expect((await cli(["revive"])).json).toEqual({ revived: 0, failed: [] });
  await cli(["archive", "1"]);
});

test("new --variants starts one session for each", async () => {
  const { sessions } = (await cli(["new", "--repo", repo, "--variants", "claude:haiku,codex", "Compare"])).json;
  expect(sessions).toMatchObject([{ agentProvider: "claude", model: "haiku" }, { agentProvider: "codex" }]);
  await Promise.all(sessions.map(({ id }) => cli(["archive", id])));
});

test("settings and repo-config", async () => {
  expect(await text("settings", "set", "defaultModel", "opus")).toBe("defaultModel  opus\n");
  expect((await cli(["settings"])).json).toMatchObject({ defaultModel: "opus", repoRootDisplay: "~" });
  expect((await cli(["settings", "set", "defaultModel", "null"])).json.defaultModel).toBe("auto");
  await cli(["repo-config", "set", "bypassPermissions", "false", "--repo", repo]);
  expect((await cli(["repo-config"], { cwd: repo })).json.bypassPermissions).toBe(false);
});

test.each([
  [["halt"], 2, "--yes"],
  [["new"], 2, "Give the task"],
  [["new", "Task"], 2, "not in a git repository"],
  [["new", "--repo", "~/code/sample", "--image", "absent.png", "Task"], 2, "Cannot attach absent.png"],
  [["new", "--repo", "~/code/sample", "--base", "absent", "Task"], 6, "absent"],
  [["new", "--repo", "~/code/sample", "--effort", "huge", "Task"], 2, "low, medium"],
  [["new", "--terminal", "--model", "opus"], 2, "cannot be used with"],
  [["steer", "1", "-"], 2, "Stdin held no message"],
  [["wait", "1", "--until", "later"], 2, "The states are"],
  [["messages", "1", "-n", "101"], 2, "from 0 to 100"],
  [["attach", "1"], 2, "needs a terminal"],
  [["settings", "set", "autoReviveEnabled", "maybe"], 2, "true or false"],
  [["sessions", "show", "99"], 5, "99"],
  [["archive", "done"], 5, 'no session "done"'],
])("shepherd %j exits %d", async (args, code, words) => {
  expect(await cli(args)).toMatchObject({ ...failure(code, words), stdout: "" });
});
