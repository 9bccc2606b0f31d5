import { afterAll, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { processAlive } from "../support/processes";
import { startHerd } from "../support/herd";
import { commitFiles, gitSync, writeFiles } from "../support/scratch";
import { until } from "../support/until";

const secrets = {
  SHEPHERD_TOKEN: "server-token-secret",
  SHEPHERD_PASSWORD: "server-password-secret",
  NODE_ENV: "production",
};
const herd = await startHerd({ env: { ...secrets, USERS_OWN: "kept" } });
afterAll(herd.stop);
const { api, server } = herd;
const read = (...path: string[]) => readFileSync(join(...path), "utf8");

test("archive ends every process and saves all work; restore brings it back with the conversation", async () => {
  const detach = "(setsid sh -c 'echo $$ > ../detached.pid; exec sleep 300' >/dev/null 2>&1 &)";
  const { id, worktreePath } = await herd.start(`RUN: ${detach}\nSAY: before the archive`);
  const params = { id };
  expect(await herd.rested(id)).toMatchObject({ phase: "idle" });
  const detached = await until("it has a pid", async () =>
    Number(
      await Bun.file(join(worktreePath, "../detached.pid"))
        .text()
        .catch(() => 0),
    ),
  );
  const { host, program } = await herd.pids(id);
  writeFiles(worktreePath, { "README.md": "modified\r\n", "staged.txt": "staged", "untracked.txt": "untracked" });
  gitSync(worktreePath, "add", "staged.txt");
  const status = gitSync(worktreePath, "status", "--porcelain");
  await server.restart();

  await api.call("DELETE /api/sessions/:id", { params });
  await api.call("DELETE /api/sessions/:id", { params });
  expect(await herd.show(id)).toMatchObject({ status: "archived", phase: "finished", archiveReason: "operator" });
  expect([host, program, detached].filter(processAlive)).toEqual([]);
  expect(existsSync(worktreePath)).toBe(false);
  expect((await api.call("GET /api/sessions/done")).map((session) => session.id)).toContain(id);
  rmSync(join(server.home, ".claude/projects"), { recursive: true });
  expect(await herd.said(id)).toEqual(["before the archive"]);
  expect(await api.call("GET /api/search", { query: { q: "BEFORE archive" } })).toContainEqual(
    expect.objectContaining({ sessionId: id, role: "assistant" }),
  );

  await api.call("POST /api/sessions/:id/restore", { params });
  expect(gitSync(worktreePath, "status", "--porcelain")).toBe(status);
  expect(read(worktreePath, "README.md")).toBe("modified\r\n");
  await herd.steer(id, "SAY: after the restore");
  await herd.rested(id);
  expect(await herd.modelRequest("after the restore")).toContain("before the archive");
});

test("setup runs first, outlives the server, and sees none of its secrets", async () => {
  const setup = "env > setup-env; until [ -e go ]; do sleep 0.05; done; echo ready > made-by-setup";
  const repoPath = await herd.addRepo(
    "with-setup",
    { "shepherd.toml": `setup = '${setup}'\ncopy = [".env"]\n`, ".gitignore": ".env\n" },
    true,
    "trunk",
  );
  writeFiles(repoPath, { ".env": "KEY=1" });
  const { id, worktreePath, baseBranch } = await herd.start("RUN: cp made-by-setup seen; env > agent-env", {
    repoPath,
  });
  expect(baseBranch).toBe("trunk");
  await server.kill9();
  await server.restart();
  expect(await herd.show(id)).toMatchObject({ stage: "setup", phase: "working" });
  await until("the task waits", async () => (await herd.steers(id))[0]?.waitingFor === "starting");
  writeFiles(worktreePath, { go: "" });
  await herd.rested(id);
  expect([read(worktreePath, "seen"), read(worktreePath, ".env")]).toEqual(["ready\n", "KEY=1"]);
  for (const file of ["setup-env", "agent-env"]) {
    expect(read(worktreePath, file)).not.toMatch(/-secret|NODE_ENV/);
    expect(read(worktreePath, file)).toContain("USERS_OWN=kept");
    expect(read(worktreePath, file)).toContain(`SHEPHERD_SESSION_ID=${id}`);
  }
});

test("a setup that fails starts no agent and shows its log; retry runs it again", async () => {
  const repoPath = await herd.addRepo("bad-setup", {
    "shepherd.toml": "setup = 'test -e fixed || { echo no such package; exit 1; }'",
  });
  const { id, worktreePath } = await herd.start("SAY: started at last", { repoPath });
  await herd.when(id, (session) => session.haltMessage?.includes("no such package"));
  expect(await herd.hold(id)).toBe("setup-failed");
  writeFiles(worktreePath, { fixed: "" });
  expect(await api.call("POST /api/retry", { body: { ids: [id] } })).toMatchObject({ resumed: 1 });
  await herd.rested(id);
  expect(await herd.said(id)).toEqual(["started at last"]);
});

test("a start that is refused names the cause and leaves nothing", async () => {
  const repoPath = await herd.addRepo("refusals");
  const badFile = await herd.addRepo("bad-file", { "shepherd.toml": "setup = npm ci" });
  const sessionsBefore = readdirSync(join(server.stateDir, "sessions"));
  const refusals = [
    [{ repoPath: join(server.home, "nowhere") }, 400, /nowhere/],
    [{ repoPath: "/etc" }, 400, /root/],
    [{ baseBranch: "no-such-base" }, 422, /no-such-base/],
    [{ agentProvider: "codex", model: "gpt-9" }, 400, /gpt-9/],
    [{ effort: "ultra" }, 400, /ultra/],
    [{ agentProvider: "nobody" }, 400, /nobody.*claude, codex/],
    [{ repoPath: badFile }, 400, /shepherd\.toml.*line 1/],
    [{ prompt: " \n" }, 400, /prompt: is empty/],
    [{ prompt: "é".repeat(140_000) }, 400, /256 KB/],
    [{ images: ["/etc/hostname"] }, 400, /uploads/],
    [{ colour: "red" }, 400, /colour/],
  ] as const;
  for (const [change, status, message] of refusals) {
    await expect(herd.start("SAY: no", { repoPath, ...change })).rejects.toMatchObject({
      status,
      message: expect.stringMatching(message),
    });
  }
  expect(readdirSync(join(server.stateDir, "sessions"))).toEqual(sessionsBefore);
  expect(gitSync(repoPath, "branch", "--list", "shepherd/*")).toBe("");
});

test("an Idempotency-Key starts one session, and a start cut off by a crash is undone", async () => {
  const repoPath = await herd.addRepo("once");
  const send = (key: string, prompt = "SAY: once") =>
    api.call("POST /api/sessions", { body: { repoPath, prompt }, headers: { "idempotency-key": key } });
  const [first, second] = await Promise.all([send("one"), send("one")]);
  expect(second.id).toBe(first.id);
  await expect(send("one", "another")).rejects.toMatchObject({ status: 409, code: "dispatch_payload_mismatch" });
  await api.call("DELETE /api/dispatches/:id", { params: { id: "never" } });
  await expect(send("never")).rejects.toMatchObject({ code: "dispatch_canceled" });

  const [reached, released] = [join(server.home, "reached"), join(server.home, "released")];
  const hook = `#!/bin/sh\ntouch ${reached}\nuntil [ -e ${released} ]; do sleep 0.05; done\n`;
  await Bun.write(join(repoPath, ".git/hooks/post-checkout"), hook);
  Bun.spawnSync(["chmod", "+x", join(repoPath, ".git/hooks/post-checkout")]);
  const cutOff = send("cut", "cut off").catch(() => "failed");
  await until("the checkout hook runs", () => existsSync(reached));
  await server.kill9();
  await Bun.write(released, "");
  expect(await cutOff).toBe("failed");
  await server.restart();
  expect(await api.call("GET /api/dispatches/:id", { params: { id: "cut" } })).toMatchObject({
    state: "failed",
    code: "dispatch_interrupted",
  });
  expect(await api.call("GET /api/dispatches/:id", { params: { id: "one" } })).toEqual({
    id: "one",
    state: "started",
    sessionId: first.id,
  });
  expect(gitSync(repoPath, "branch", "--list", "shepherd/cut*")).toBe("");
  expect(existsSync(join(repoPath, "../.shepherd-worktrees/once-cut-off"))).toBe(false);
});

test("a session whose worktree was deleted says so, and can be archived", async () => {
  const { id, worktreePath } = await herd.start("SAY: soon gone");
  await herd.rested(id);
  rmSync(worktreePath, { recursive: true });
  expect(await herd.show(id)).toMatchObject({ worktreeMissing: true });
  expect(await herd.hold(id)).toBe("worktree-missing");
  await expect(api.call("GET /api/sessions/:id/diff", { params: { id } })).rejects.toMatchObject({
    code: "worktree_missing",
  });
  await api.call("DELETE /api/sessions/:id", { params: { id } });
  expect(await herd.show(id)).toMatchObject({ status: "archived" });
});

test("takes over a branch, is renamed, and carries on with another agent", async () => {
  const repoPath = await herd.addRepo("takeover");
  gitSync(repoPath, "checkout", "-qb", "feature/old");
  commitFiles(repoPath, { "old.txt": "old work\n" });
  gitSync(repoPath, "checkout", "-q", "main");
  const { id } = await herd.start("Finish the widget\nSAY: half of it is done", { repoPath, branch: "feature/old" });
  const params = { id };
  await herd.rested(id);
  expect((await api.call("GET /api/sessions/:id/diff", { params })).files.map((file) => file.path)).toEqual([
    "old.txt",
  ]);
  expect(await api.call("POST /api/sessions/:id/rename", { params, body: { name: "Ünï Name!" } })).toMatchObject({
    name: "uni-name",
    branch: "feature/old",
  });

  await api.call("POST /api/sessions/:id/relaunch", { params, body: { model: "haiku" } });
  await herd.steer(id, "SAY: same conversation");
  await herd.rested(id);
  expect(await herd.modelRequest("same conversation")).toMatch(/"model":"claude-haiku.*Finish the widget/);
  await api.call("POST /api/sessions/:id/relaunch", { params, body: { agentProvider: "codex" } });
  expect(await herd.rested(id)).toMatchObject({ agentProvider: "codex", model: null, phase: "idle" });
  expect(await herd.modelRequest("You are taking over")).toMatch(/half of it is done.*The task:\\nFinish the widget/);
});

test("a conversation that is gone is not quietly replaced", async () => {
  const { id } = await herd.start("SAY: to be forgotten");
  await herd.rested(id);
  process.kill((await herd.pids(id)).program, "SIGKILL");
  expect(await herd.when(id, (session) => session.liveness === "husk")).toMatchObject({
    phase: "halted",
    haltReason: "error",
  });
  rmSync(join(server.home, ".claude/projects"), { recursive: true });
  await expect(herd.steer(id, "hello")).rejects.toMatchObject({ status: 409, code: "conversation_gone" });
  await api.call("POST /api/sessions/:id/relaunch", { params: { id }, body: { fresh: true } });
  expect(await herd.rested(id)).toMatchObject({ phase: "idle", liveness: "alive" });
});

test("checkpoints show each turn; a rewind can be undone, and the agent is told", async () => {
  const { id, worktreePath } = await herd.start("RUN: echo one > a.txt", { name: "rewinding" });
  const checkpoints = () => api.call("GET /api/sessions/:id/checkpoints", { params: { id } });
  await herd.rested(id);
  await herd.steer(id, "RUN: echo two > a.txt; echo new > b.txt");
  await herd.rested(id);
  await until("three checkpoints", async () => (await checkpoints()).length === 3);
  expect((await checkpoints()).map(({ kind, size }) => [kind, size.files])).toEqual([
    ["start", 0],
    ["turn", 1],
    ["turn", 2],
  ]);
  const turn = await api.call("GET /api/sessions/:id/checkpoints/:n/diff", { params: { id, n: "2" } });
  expect(turn.files[0]?.patch).toContain("-one\n+two");

  writeFiles(worktreePath, { "by-hand.txt": "mine" });
  const rewind = (n: number) =>
    api.call("POST /api/sessions/:id/checkpoints/:n/rewind", { params: { id, n: String(n) } });
  const { undo } = await rewind(1);
  expect(readdirSync(worktreePath).sort()).toEqual([".git", "README.md", "a.txt"]);
  expect(read(worktreePath, "a.txt")).toBe("one\n");
  await rewind(undo);
  expect([read(worktreePath, "a.txt"), read(worktreePath, "by-hand.txt")]).toEqual(["two\n", "mine"]);
  await expect(rewind(99)).rejects.toMatchObject({ status: 404 });
  expect(await api.call("POST /api/sessions/:id/rename", { params: { id }, body: { name: "rewound" } })).toMatchObject({
    branch: "shepherd/rewound",
  });
  await herd.steer(id, "SAY: after the rewind");
  expect(await herd.modelRequest("after the rewind")).toMatch(/back to an earlier state.*renamed to shepherd\/rewound/);
});

test("an upload reaches the worktree and stays out of the diff", async () => {
  const form = new FormData();
  form.set("file", new File(["pixels"], "../my shot.png"));
  const { path } = await api.call("POST /api/uploads", { form });
  const { id, worktreePath } = await herd.start("SAY: a picture", { images: [path] });
  await herd.rested(id);
  const [, copy = ""] = /@(\.shepherd-uploads\/\S+my_shot\.png)/.exec(await herd.modelRequest("a picture")) ?? [];
  expect(read(worktreePath, copy)).toBe("pixels");
  expect(gitSync(worktreePath, "status", "--porcelain")).toBe("");
});

test("a shell session is one per repository, and takes no agent actions", async () => {
  const open = () => api.call("POST /api/sessions", { body: { repoPath: herd.repo, terminal: true } });
  const { id, worktreePath } = await open();
  expect(worktreePath).toBe(herd.repo);
  await expect(open()).rejects.toMatchObject({ code: "terminal_exists", details: { existingId: id } });
  await expect(herd.steer(id, "ls")).rejects.toMatchObject({ code: "terminal_session" });
  using person = await herd.viewer(id);
  person.send("echo $((6 * 7))-$PWD\r");
  await until("the shell answers", async () => (await herd.screen(id)).includes(`42-${herd.repo}`));
  await api.call("DELETE /api/sessions/:id", { params: { id } });
  expect(existsSync(join(herd.repo, "README.md"))).toBe(true);
});

test("an agent reads the herd and steers its own children, and no more", async () => {
  const parent = await herd.start("TOOL: mcp__shepherd__sessions_list {}\nSAY: listed");
  const stranger = await herd.start("SAY: a stranger");
  await herd.rested(parent.id);
  expect(await herd.modelRequest('\\"self\\":true')).toContain(parent.desig);
  const as = (method: string, path: string, body?: unknown) => herd.asSession(parent.id, method, path, body);
  const child = await (await as("POST", "/api/sessions", { repoPath: herd.repo, prompt: "SAY: a child" })).json();
  expect(child.parentId).toBe(parent.id);
  expect((await as("POST", `/api/sessions/${child.id}/reply`, { text: "/clear", command: true })).status).toBe(200);
  await herd.rested(child.id);
  expect((await herd.steers(child.id)).at(-1)).toMatchObject({ source: parent.desig, state: "delivered" });
  expect((await as("POST", `/api/sessions/${stranger.id}/reply`, { text: "hi" })).status).toBe(403);
  expect((await as("POST", `/api/sessions/${child.id}/answer`, { answer: "1" })).ok).toBe(false);
  expect((await as("POST", "/api/sessions", { repoPath: herd.repo, terminal: true })).status).toBe(403);
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "merge" } };
  expect(await (await as("POST", `/api/sessions/${parent.id}/mcp`, call)).json()).toMatchObject({
    error: { code: -32602 },
  });

  const careful = await herd.start("SAY: careful", { repoPath: await herd.addRepo("careful", undefined, false) });
  expect((await herd.asSession(careful.id, "POST", "/api/sessions", { repoPath: herd.repo, prompt: "x" })).status).toBe(
    403,
  );
});
