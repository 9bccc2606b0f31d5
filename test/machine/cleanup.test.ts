import { expect, test } from "bun:test";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openSqlite } from "../../src/base/database";
import { Serial } from "../../src/base/serial";
import { Records } from "../../src/herd/sessions/record";
import { reapRunaways } from "../../src/machine/cleanup/reaper";
import { processAlive } from "../support/processes";
import { commitFiles, gitSync, writeFiles } from "../support/scratch";
import { until } from "../support/until";
import { startMachine, written } from "./support";

function spawned(script: string, cwd: string, marker?: string) {
  const env = { PATH: "/usr/bin:/bin", SHEPHERD_SESSION_ID: marker };
  const child = Bun.spawn(["sh", "-c", script], { cwd, env });
  return { pid: child.pid, [Symbol.dispose]: () => child.kill("SIGKILL") };
}

test.if(process.platform === "linux")("ends only the processes that an archived session made", async () => {
  await using machine = await startMachine();
  const gone = await machine.start("(setsid sh -c 'echo $$ > pid; cd /; exec sleep 300' &) >/dev/null 2>&1");
  const active = await machine.start("true");
  const grandchild = Number(await written(join(gone.worktreePath, "pid")));
  using beside = spawned("exec sleep 300", gone.worktreePath);
  await machine.archive(gone.id);
  expect([grandchild, beside.pid].map(processAlive)).toEqual([false, true]);

  const spin = "while :; do :; done";
  using runaway = spawned(spin, "/", gone.id);
  using resting = spawned("exec sleep 300", "/", gone.id);
  using ofActive = spawned(spin, "/", active.id);
  using ofAnotherInstance = spawned(spin, "/", crypto.randomUUID());
  using byDesignation = spawned(spin, "/", "1");
  const db = openSqlite(join(machine.server.stateDir, "shepherd.db"));
  const sessions = { records: new Records(db), serial: new Serial(), tell: async () => {} };
  const reap = (mode: string, minAgeS = 0.3) => reapRunaways(sessions, { mode, minCpu: 0.05, minAgeS });
  expect(await until("it is seen", async () => (await reap("observe"))[0])).toBe(runaway.pid);
  expect([...(await reap("off")), ...(await reap("armed", 60))]).toEqual([]);
  expect(processAlive(runaway.pid)).toBe(true);
  await until("it is reaped", async () => (await reap("anything else")).length);
  await db.destroy();
  const all = [runaway, resting, ofActive, ofAnotherInstance, byDesignation];
  expect(all.map(({ pid }) => processAlive(pid))).toEqual([false, true, true, true, true]);
});

test("sweeps only its sessions' temp files, and prunes only its own landed branches", async () => {
  await using machine = await startMachine({ SHEPHERD_TMP_STALE_HOURS: "0", SHEPHERD_TMP_INODE_PCT: "101" });
  const { repo, server, api } = machine;
  const start = async (name: string) => {
    const session = await machine.start('echo "$TMPDIR $PORT" > env.txt; echo x > "$TMPDIR/file"', { name });
    const [tmp = "", port] = (await written(join(session.worktreePath, "env.txt"))).split(" ");
    await written(join(tmp, "file"));
    rmSync(join(session.worktreePath, "env.txt"));
    const tip = commitFiles(session.worktreePath, { [name]: name });
    return { ...session, branch: session.branch ?? "", tmp, port, tip };
  };
  const all = await Promise.all([start("squashed"), start("unlanded"), start("checked-out"), start("active")]);
  const [squashed, unlanded, checkedOut, active] = all;
  expect(new Set(all.map(({ port }) => Number(port))).size).toBe(4);
  writeFiles(server.home, { "tmp/someone-elses/file": "x" });
  symlinkSync(join(server.home, "tmp/someone-elses"), join(squashed.tmp, "link"));
  gitSync(repo, "branch", "shepherd/by-hand");
  for (const { branch } of [squashed, checkedOut, active]) {
    gitSync(repo, "merge", "--squash", branch);
    gitSync(repo, "commit", "-m", branch);
  }
  await Promise.all([squashed, unlanded, checkedOut].map(({ id }) => machine.archive(id)));
  gitSync(repo, "worktree", "add", join(server.home, "mine"), checkedOut.branch);

  await api.call("PATCH /api/settings", { body: { branchPruneEnabled: false } });
  expect((await api.call("POST /api/cleanup")).prunedBranches).toEqual([]);
  await api.call("PATCH /api/settings", { body: { branchPruneEnabled: true } });
  expect((await api.call("POST /api/cleanup")).prunedBranches).toEqual([squashed.branch]);
  expect(gitSync(repo, "branch", "--list", "shepherd/*").split("\n")).toHaveLength(4);
  const files = [squashed.tmp, active.tmp, join(server.home, "tmp/someone-elses")].map((dir) => join(dir, "file"));
  expect(files.map(existsSync)).toEqual([false, true, true]);

  await server.restart({ SHEPHERD_TMP_INODE_PCT: "0" });
  await api.call("POST /api/cleanup");
  expect([...files, active.tmp].map(existsSync)).toEqual([false, false, true, true]);
  gitSync(repo, "reflog", "expire", "--expire=now", "--all");
  gitSync(repo, "gc", "--prune=now");
  const restored = await api.call("POST /api/sessions/:id/restore", { params: { id: squashed.id } });
  expect(gitSync(restored.worktreePath, "rev-parse", "HEAD")).toBe(squashed.tip);
});
