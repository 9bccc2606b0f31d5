import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { scratch } from "../../test/support/scratch";
import { lockDatabase, migrate, openSqlite } from "./database";

const step = (name: string, statement: string) => ({ name, up: (db) => sql.raw(statement).execute(db) });

test("someone else's database, and a file that is none, are refused untouched", () => {
  using folder = scratch();
  const [theirs, text] = [join(folder.dir, "theirs.db"), join(folder.dir, "notes.db")];
  const other = new Database(theirs);
  other.run("CREATE TABLE sessions (id)");
  other.close();
  writeFileSync(text, "not a database, but long enough to be mistaken for one. ".repeat(9));
  for (const path of [theirs, text]) {
    const before = readFileSync(path);
    expect(() => openSqlite(path)).toThrow(/not a database of this Shepherd/);
    expect(readFileSync(path)).toEqual(before);
  }
});

test("migrations apply once and all or nothing, and a newer database is refused", async () => {
  using folder = scratch();
  const path = join(folder.dir, "state/shepherd.db");
  const db = openSqlite(path);
  const [first, second] = [step("a", "CREATE TABLE a (x)"), step("b", "CREATE TABLE b (x)")];
  await migrate(db, [first]);
  await expect(migrate(db, [first, second, step("c", "NOT SQL")])).rejects.toThrow();
  await migrate(db, [first, second]);
  await expect(migrate(db, [first])).rejects.toMatchObject({ code: "newer_database" });
  expect([path, `${path}-wal`].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  await db.destroy();
});

test("the lock has one holder at a time", () => {
  using folder = scratch();
  const path = join(folder.dir, "shepherd.db");
  const release = lockDatabase(path);
  expect(() => lockDatabase(path)).toThrow(/Another Shepherd/);
  release();
  lockDatabase(path)();
});
