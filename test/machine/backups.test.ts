import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/until";
import { startMachine } from "./support";

test("a backup taken under load restores whole, and a damaged one changes nothing", async () => {
  await using machine = await startMachine();
  const { server, api } = machine;
  const database = join(server.stateDir, "shepherd.db");
  const session = await machine.start("echo work > work.txt");
  let [count, loaded] = [0, true];
  const write = async () => {
    while (loaded) {
      const text = `write-${count + 1}`;
      await api.call("PATCH /api/settings", { body: { defaultModel: text, defaultCodexModel: text } });
      count++;
    }
  };
  const load = write();
  await until("the load is on", () => count > 20);
  const before = count;
  const { name } = (await server.cli(["backup"])).json;
  const after = count;
  await until("it goes on", () => count > after + 20);
  loaded = false;
  await load;
  expect(after).toBeGreaterThan(before);
  expect(name).toMatch(/^shepherd-\d{8}T\d{6}Z\.db\.gz$/);
  const file = join(server.stateDir, "backups", name);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  expect((await server.cli(["backup", "restore", name])).stderr).toContain("Stop it (agents keep running)");
  await server.kill9();
  const [cut, bytes] = [join(server.home, "cut.db.gz"), readFileSync(database)];
  writeFileSync(cut, readFileSync(file).subarray(0, -200));
  expect((await server.cli(["backup", "restore", cut])).stderr).toContain("is not a whole backup");
  expect((await server.cli(["backup", "restore", "nonsense"])).code).toBe(5);
  expect(readFileSync(database).equals(bytes)).toBe(true);
  expect((await server.cli(["backup", "list"])).json.backups).toMatchObject([{ name }]);
  const { replaced } = (await server.cli(["backup", "restore", "latest"])).json;

  await server.restart();
  const { defaultModel, defaultCodexModel } = await api.call("GET /api/settings");
  expect(defaultCodexModel).toBe(defaultModel);
  expect(Number(String(defaultModel).slice(6))).toBeWithin(before, after + 2);
  expect(await api.call("GET /api/sessions")).toMatchObject([{ id: session.id, liveness: "alive" }]);
  using old = new Database(replaced);
  expect(old.query("SELECT value FROM settings WHERE key = 'defaultModel'").get()).toEqual({
    value: `"write-${count}"`,
  });

  // As if the backup had been taken while the worktree was being made, and by an older Shepherd.
  await server.terminate();
  const edit = (text: string) => {
    using sqlite = new Database(database);
    sqlite.run(text);
  };
  edit("UPDATE sessions SET facts = json_set(facts, '$.unfinished', 'creating')");
  edit("DROP TABLE heavy_jobs; DELETE FROM migrations WHERE name = 'heavy-jobs-1'");
  await server.cli(["backup", "restore", (await server.cli(["backup"])).json.name]);
  await expect(server.restart({ SHEPHERD_BACKUP_DIR: join(cut, "no") })).rejects.toThrow("was not upgraded");
  await server.restart();
  expect(server.log).toContain("before upgrading it");
  expect((await api.call("GET /api/backups")).backups).toHaveLength(3);
  expect(existsSync(join(session.worktreePath, "work.txt"))).toBe(true);
});
