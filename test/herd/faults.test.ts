// Races and failures of the herd itself, with shell scripts for agents.
import { Database } from "bun:sqlite";
import { afterAll, expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startHerd } from "../support/herd";
import { writeFiles } from "../support/scratch";
import { until } from "../support/until";

const herd = await startHerd();
afterAll(herd.stop);
const { api, server } = herd;

const waitFor = (path: string) => `until [ -e ${path} ]; do sleep 0.05; done`;
/** Runs each line as a command, and reports it as a turn. */
const RUNNER = String.raw`state() { printf "\033]7501;state=%s\007" "$1"; }; trap : INT; state idle
while printf "\n> " && read -r line; do echo "$line" >> heard; end=done; state working; eval "$line"; state $end; done`;
/** Drops what is typed while it starts: first on a blank screen, then under a banner. */
const SLOW = `read -t 1.5 -N 999; echo Loading; read -t 0.3 -N 999; printf "> "; read -r line; echo "$line" > heard; read`;
const declare = (name: string, script: string) => {
  const command = JSON.stringify(["bash", "-c", script]);
  return `[${name}]\ncommand = ${command}\nresume = ${command}\ninterrupt = "ctrl-c"\n`;
};
writeFiles(server.stateDir, { "agents.toml": declare("runner", RUNNER) + declare("slow", SLOW) });

const start = (prompt: string, task = {}) => herd.start(prompt, { agentProvider: "runner", ...task });
const heard = (worktree: string) =>
  until("the agent has heard something", () => {
    const path = join(worktree, "heard");
    return existsSync(path) && readFileSync(path, "utf8");
  });

function inDatabase(statement: string) {
  using db = new Database(join(server.stateDir, "shepherd.db"));
  db.run(`PRAGMA busy_timeout = 5000; ${statement}`);
}

/** Makes each change to a row of `table` fail, as on a full disk. */
function failUpdates(table: string) {
  inDatabase(`CREATE TRIGGER full BEFORE UPDATE ON ${table} BEGIN SELECT RAISE(ABORT, 'no room'); END`);
  return { [Symbol.dispose]: () => inDatabase("DROP TRIGGER full") };
}

async function startChild(prompt: string) {
  const parent = await start("true");
  const body = { repoPath: herd.repo, prompt, agentProvider: "runner" };
  const child = await (await herd.asSession(parent.id, "POST", "/api/sessions", body)).json();
  const tell = (text: string) => herd.asSession(parent.id, "POST", `/api/sessions/${child.id}/reply`, { text });
  return { ...child, tell };
}

test("a CLI that is slow to start still gets its task", async () => {
  const { worktreePath } = await start("the task", { agentProvider: "slow" });
  expect(await heard(worktreePath)).toBe("the task\n");
});

test("a session whose host dies while a resume waits its turn shows its new agent", async () => {
  const repoPath = await herd.addRepo("slow-refs");
  const { id, terminalId } = await start("true", { repoPath });
  const params = { id };
  await herd.rested(id);
  const { host } = await herd.pids(id);
  const [reached, released] = [join(server.home, "reached"), join(server.home, "released")];
  writeFiles(repoPath, { ".git/hooks/reference-transaction": `#!/bin/sh\ntouch ${reached}\n${waitFor(released)}\n` });
  chmodSync(join(repoPath, ".git/hooks/reference-transaction"), 0o755);
  const renamed = api.call("POST /api/sessions/:id/rename", { params, body: { name: "renamed" } });
  await until("the rename has the session", () => existsSync(reached));
  const resumed = api.call("POST /api/sessions/:id/resume", { params, body: { force: true } });
  await herd.screen(id);
  process.kill(host, "SIGKILL");
  await until("the server has lost the host", async () => (await herd.screen(id).catch(() => "")) === "");
  await Bun.write(released, "");
  await renamed;
  expect(await resumed).toMatchObject({ name: "renamed", liveness: "alive", terminalId: terminalId + 1 });
});

test("a steer that meets an archive is refused or fails, and never waits on", async () => {
  const { id, tell } = await startChild("true");
  await herd.rested(id);
  const archived = api.call("DELETE /api/sessions/:id", { params: { id } });
  let sent = 0;
  while (sent < 900 && (await tell("true")).ok) sent++;
  await archived;
  expect((await herd.steers(id)).filter((steer) => steer.state === "waiting")).toEqual([]);
});

test("a task that was archived before its agent started is given after a restore", async () => {
  const released = join(server.home, "setup-released");
  const repoPath = await herd.addRepo("early", { "shepherd.toml": `setup = '${waitFor(released)}'` });
  const { id, worktreePath } = await start("echo the task", { repoPath });
  await api.call("DELETE /api/sessions/:id", { params: { id } });
  await Bun.write(released, "");
  await api.call("POST /api/sessions/:id/restore", { params: { id } });
  expect(await heard(worktreePath)).toBe("echo the task\n");
});

test("the operator's steer lifts a halt that came during setup", async () => {
  const repoPath = await herd.addRepo("halted-setup", { "shepherd.toml": `setup = '${waitFor("go")}'` });
  const { id, worktreePath } = await start("echo the task", { repoPath });
  await api.call("POST /api/halt");
  await herd.steer(id, "echo go on");
  writeFiles(worktreePath, { go: "" });
  expect(await herd.rested(id)).toMatchObject({ phase: "idle" });
  expect(await heard(worktreePath)).toBe("echo the task\necho go on\n");
});

test("a turn that fails holds another agent's steer from its first moment", async () => {
  const { id, worktreePath, tell } = await startChild("true");
  await herd.rested(id);
  // The question keeps the steer back until the very end of the turn.
  await herd.steer(id, `sleep 1.6; printf 'Sure? [y/n]'; touch asked; ${waitFor("go")}; end=error`);
  await until("it asks", () => existsSync(join(worktreePath, "asked")));
  await tell("echo too early");
  const waitsFor = async (reason: string) => (await herd.steers(id)).at(-1)?.waitingFor === reason;
  await until("the steer waits", () => waitsFor("menu"));
  writeFiles(worktreePath, { go: "" });
  await herd.when(id, (session) => session.phase === "halted" || session.pendingSteers === 0);
  expect((await herd.steers(id)).at(-1)).toMatchObject({ state: "waiting", waitingFor: "halted" });
});

test("halt stops an agent even when nothing can be stored", async () => {
  const { id } = await start("sleep 300");
  await herd.when(id, (session) => session.lastState === "working" && session.pendingSteers === 0);
  using _ = failUpdates("sessions");
  await expect(api.call("POST /api/halt")).rejects.toThrow(/were interrupted.*no room/);
  expect(await herd.when(id, (session) => session.lastState !== "working")).toMatchObject({ lastState: "done" });
});

test("a start tells its true outcome when that cannot be stored, and a repeated failure says that it is old", async () => {
  const send = (key: string, baseBranch: string) =>
    api.call("POST /api/sessions", {
      body: { repoPath: herd.repo, prompt: "true", agentProvider: "runner", baseBranch },
      headers: { "idempotency-key": key },
    });
  await expect(send("refused", "nowhere")).rejects.toMatchObject({ status: 422 });
  await expect(send("refused", "nowhere")).rejects.toThrow(/nowhere.*first outcome/s);
  using _ = failUpdates("dispatches");
  await expect(send("unstored", "nowhere")).rejects.toMatchObject({ status: 422 });
  const { id } = await send("started", "main");
  expect(await send("started", "main")).toMatchObject({ id });
});

test("old checkpoints are pruned, and those that stay still show and rewind", async () => {
  const { id, worktreePath } = await start("echo 1 > a");
  const checkpoints = () => api.call("GET /api/sessions/:id/checkpoints", { params: { id } });
  const reaches = (n: number) => until(`checkpoint ${n}`, async () => (await checkpoints()).at(-1)?.n === n);
  using person = await herd.viewer(id);
  for (const n of [1, 2, 3]) {
    await reaches(n);
    inDatabase(`UPDATE checkpoints SET at = 0 WHERE sessionId = '${id}'`);
    person.send(`echo ${n + 1} > a\r`);
  }
  await reaches(4);
  await herd.rested(id);
  await api.call("POST /api/sessions/:id/checkpoints/:n/rewind", { params: { id, n: "2" } });
  expect(readFileSync(join(worktreePath, "a"), "utf8")).toBe("2\n");
  expect((await checkpoints()).map(({ n, size }) => [n, size.files])).toEqual([
    [2, 0],
    [3, 2],
    [4, 2],
    [5, 2],
  ]);
});
