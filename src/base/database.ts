import { Database, type SQLQueryBindings } from "bun:sqlite";
import { closeSync, existsSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { Kysely, SqliteDialect } from "kysely";
import { errorCode, Fault } from "./errors";
import { makePrivateDir } from "./files";

/**
 * Every table, by name. A feature adds its own:
 * `declare module "../base/database" { interface Tables { things: ThingRow } }`
 */
export interface Tables {
  migrations: { name: string };
}

export type Db = Kysely<Tables>;

/** One step of a feature's schema. Once released it never changes: add another. */
export interface Migration {
  name: string;
  up(db: Db): Promise<unknown>;
}

/** "Shep", in SQLite's header field for telling applications' files apart. */
const APPLICATION_ID = 0x53686570;

/** Opens or creates Shepherd's SQLite file (or `:memory:`). Someone else's file is refused untouched. */
export function openSqlite(path: string): Db {
  if (path !== ":memory:") {
    if (existsSync(path)) refuseForeign(path);
    makePrivateDir(dirname(path));
    // SQLite gives its journal files the mode of this one.
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  }
  const sqlite = new Database(path);
  sqlite.run(`PRAGMA busy_timeout = 5000; PRAGMA application_id = ${APPLICATION_ID}`);
  sqlite.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
  const statements = new Map<string, ReturnType<Database["prepare"]>>();
  const prepare = (text: string) => {
    const statement = statements.get(text) ?? sqlite.prepare(text);
    if (statements.size < MAX_CACHED_STATEMENTS) statements.set(text, statement);
    return {
      reader: statement.columnNames.length > 0,
      all: (values: readonly unknown[]) => statement.all(...(values as SQLQueryBindings[])),
      run: (values: readonly unknown[]) => statement.run(...(values as SQLQueryBindings[])),
      iterate: (values: readonly unknown[]) => statement.iterate(...(values as SQLQueryBindings[])),
    };
  };
  const close = (): void => {
    for (const statement of statements.values()) statement.finalize();
    sqlite.close();
  };
  return new Kysely({ dialect: new SqliteDialect({ database: { prepare, close } }) });
}

/** Bun's own cache holds only 20. Queries with lists of varying length must not grow this one for ever. */
const MAX_CACHED_STATEMENTS = 1000;

function refuseForeign(path: string): void {
  let ours = false;
  try {
    using sqlite = new Database(path, { readonly: true });
    const first = (text: string): unknown => sqlite.prepare(text).values()[0]?.[0];
    ours = first("PRAGMA application_id") === APPLICATION_ID || first("SELECT count(*) FROM sqlite_master") === 0;
  } catch (error) {
    if (errorCode(error) !== "SQLITE_NOTADB") throw error;
  }
  if (ours) return;
  const message = `${path} is not a database of this Shepherd, and was left untouched. Move it away, or set SHEPHERD_DB to another path.`;
  throw new Fault(409, "foreign_database", message);
}

/** The migrations that `db` still lacks. A database that has one we do not know is newer than us, and is refused. */
export async function pendingMigrations(db: Db, migrations: Migration[]): Promise<Migration[]> {
  await db.schema
    .createTable("migrations")
    .ifNotExists()
    .addColumn("name", "text", (column) => column.primaryKey())
    .execute();
  const applied = (await db.selectFrom("migrations").select("name").execute()).map((row) => row.name);
  const unknown = applied.find((name) => !migrations.some((migration) => migration.name === name));
  if (unknown) {
    const message = `The database was written by a newer Shepherd (it has the migration "${unknown}"), and was left untouched. Upgrade Shepherd.`;
    throw new Fault(409, "newer_database", message);
  }
  return migrations.filter((migration) => !applied.includes(migration.name));
}

/** Applies what is pending in one transaction, so a failure leaves the old schema whole. */
export async function migrate(db: Db, migrations: Migration[]): Promise<void> {
  const pending = await pendingMigrations(db, migrations);
  if (pending.length === 0) return;
  await db.transaction().execute(async (transaction) => {
    for (const migration of pending) {
      await migration.up(transaction);
      await transaction.insertInto("migrations").values({ name: migration.name }).execute();
    }
  });
}

/** Claims the database for this process until it releases it or ends, however it ends. */
export function lockDatabase(path: string): () => void {
  makePrivateDir(dirname(path));
  const lockPath = `${path}.lock`;
  if (!existsSync(lockPath)) closeSync(openSync(lockPath, "a", 0o600));
  const lock = new Database(lockPath);
  try {
    lock.run("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (cause) {
    lock.close();
    if (errorCode(cause) !== "SQLITE_BUSY") throw cause;
    const message = `Another Shepherd server is using ${path}. Stop it, or set SHEPHERD_DB to another path.`;
    throw new Fault(409, "database_in_use", message, { cause });
  }
  return () => lock.close();
}
