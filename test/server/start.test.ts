import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, scratch, writeFiles } from "../support/scratch";
import { runCli, startServer } from "../support/server";

const login = (server, password) => server.api.call("POST /api/login", { body: { password } });

test("a first start prints a password once, keeps its state private, and stops cleanly", async () => {
  await using server = await startServer((home) => {
    mkdirSync(join(home, ".shepherd"), { mode: 0o755 });
    return {};
  });
  expect(server.log).toContain(server.url);
  for (const name of [".", ...readdirSync(server.stateDir)]) {
    expect([name, statSync(join(server.stateDir, name)).mode & 0o077]).toEqual([name, 0]);
  }
  if (process.platform === "linux") {
    const umask = (pid) => /^Umask:.*/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[0];
    expect(umask(server.pid)).toBe(umask(process.pid));
  }

  const second = await server.cli(["serve"]);
  expect([second.code, second.stderr]).toEqual([1, expect.stringContaining("Another Shepherd server is using")]);

  const events = await server.events();
  expect(await server.terminate()).toBe(0);
  await events.closed;
  await server.restart();
  expect(server.log.split("Password:")).toHaveLength(2);
  expect(await login(server, server.password)).toEqual({ ok: true });
});

test("a taken port names the cure, makes no database and costs no password", async () => {
  using home = scratch();
  using other = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  for (const variable of ["SHEPHERD_PORT", "SHEPHERD_AGENT_INGRESS_PORT"]) {
    const result = await runCli({ ...cleanEnv(home.dir), SHEPHERD_PORT: "0", [variable]: `${other.port}` }, ["serve"]);
    expect(result).toMatchObject({ code: 1, stdout: "" });
    expect(result.stderr).toContain(
      `Port ${other.port} on 127.0.0.1 is taken by another program. Stop that, or set ${variable}`,
    );
  }
  expect(existsSync(join(home.dir, ".shepherd/shepherd.db"))).toBe(false);
  await using server = await startServer({ HOME: home.dir });
  expect(await login(server, server.password)).toEqual({ ok: true });
});

test("a bad value is named before anything is made", async () => {
  using home = scratch();
  const result = await runCli({ ...cleanEnv(home.dir), SHEPHERD_PORT: "eighty" }, ["serve"]);
  expect([result.code, result.stderr]).toEqual([1, expect.stringContaining("SHEPHERD_PORT=eighty: expected a port")]);
  expect(existsSync(join(home.dir, ".shepherd"))).toBe(false);
});

test("a database path that cannot be one names the cure", async () => {
  using home = scratch();
  writeFiles(home.dir, { file: "" });
  for (const path of [home.dir, join(home.dir, "file/shepherd.db")]) {
    const result = await runCli({ ...cleanEnv(home.dir), SHEPHERD_PORT: "0", SHEPHERD_DB: path }, ["serve"]);
    expect([result.code, result.stderr]).toEqual([1, expect.stringContaining("Set SHEPHERD_DB to a file")]);
  }
});

test("someone else's database is refused untouched", async () => {
  using home = scratch();
  const path = join(home.dir, "other.db");
  const database = new Database(path);
  database.run("CREATE TABLE things (name TEXT)");
  database.close();
  const before = readFileSync(path);
  const result = await runCli({ ...cleanEnv(home.dir), SHEPHERD_PORT: "0", SHEPHERD_DB: path }, ["serve"]);
  expect([result.code, result.stderr]).toEqual([1, expect.stringContaining("is not a database of this Shepherd")]);
  expect(readFileSync(path)).toEqual(before);
});

test("~/.shepherd/env configures the server and the CLI, and the real environment wins", async () => {
  await using server = await startServer((home) => {
    const lines = [
      "\ufeff# mine",
      "export SHEPHERD_PASSWORD=pass#word",
      "SHEPHERD_TOKEN=from-file",
      "SHEPHERD_DB=~/state/my.db",
    ];
    writeFiles(home, { ".shepherd/env": lines.join("\r\n") });
    return { SHEPHERD_TOKEN: "from-env" };
  });
  expect(server.log).not.toContain("Password");
  expect(server.stateDir).toBe(join(server.home, "state"));
  expect(await login(server, "pass#word")).toEqual({ ok: true });
  expect(await server.apiWith("from-env").call("GET /api/settings")).toMatchObject({ envTokenActive: true });
  await expect(server.apiWith("from-file").call("GET /api/me")).rejects.toMatchObject({ status: 401 });
  await expect(server.apiWith("from-env").call("GET /api/access-tokens")).rejects.toMatchObject({ status: 403 });
  expect((await server.cli(["tokens", "list"])).json).toEqual([]);
  expect((await server.cli(["password"])).stderr).toContain("comes from SHEPHERD_PASSWORD");

  await server.restart({ SHEPHERD_PASSWORD: "another one" });
  await expect(login(server, "pass#word")).rejects.toMatchObject({ status: 401 });
  expect(await login(server, "another one")).toEqual({ ok: true });
});
