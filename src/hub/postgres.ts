import { Kysely, PostgresDialect, type PostgresPool, sql } from "kysely";
import pg from "pg";
import { type Db, migrate } from "../base/database";
import { errorMessage, Fault } from "../base/errors";
import { inBackground, log } from "../base/log";
import { type Signal, Signals } from "./signals";
import { hubMigrations } from "./tables";

const CHANNEL = "shepherd_hub";
const RECONNECT_MS = 1000;
const CONNECT_TIMEOUT_MS = 5000;
/** Lists of varying length make ever new statements, and the server keeps each named one. */
const MAX_NAMED_STATEMENTS = 500;

export interface HubDatabase {
  db: Db;
  signals: Signals;
  close(): Promise<void>;
}

/** Names statements, so that PostgreSQL parses and plans each once per connection. */
function preparing(pool: pg.Pool): PostgresPool {
  const names = new Map<string, string>();
  const clients = new WeakMap<pg.PoolClient, unknown>();
  const wrap = (client: pg.PoolClient): unknown => ({
    release: () => client.release(),
    query(text: string, values: unknown[]) {
      if (values.length > 0 && !names.has(text) && names.size < MAX_NAMED_STATEMENTS) names.set(text, `s${names.size}`);
      return client.query({ name: names.get(text), text, values });
    },
  });
  const connect = async (): Promise<unknown> => {
    const client = await pool.connect();
    if (!clients.has(client)) clients.set(client, wrap(client));
    return clients.get(client);
  };
  return { connect, end: () => pool.end() } as PostgresPool;
}

/** Listens for other processes' signals until the returned function is called, across lost connections. */
async function listen(config: pg.ClientConfig, self: string, signals: Signals): Promise<() => Promise<void>> {
  let client: pg.Client;
  let stopped = false;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const retry = (): void => {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(() => connect().catch(retry), RECONNECT_MS);
  };
  const connect = async (): Promise<void> => {
    client = new pg.Client(config).on("error", retry);
    client.on("notification", ({ payload = "" }) => {
      const [sender, signal] = JSON.parse(payload) as [string, Signal];
      if (sender !== self) signals.deliver(signal);
    });
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}`);
    signals.deliver({ kind: "anything" });
  };
  await connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    return client.end();
  };
}

/** Connects, migrates and joins the other hub processes on this database. */
export async function openPostgres(url: string, poolSize: number): Promise<HubDatabase> {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const config = { connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true, types };
  const pool = new pg.Pool({ ...config, max: poolSize });
  // An unheard error event would end the process. A query that was under way fails by itself.
  pool.on("error", () => undefined);
  pool.on("connect", (client) => client.on("error", (error) => log.warn(`PostgreSQL: ${error.message}`)));
  const db: Db = new Kysely({ dialect: new PostgresDialect({ pool: preparing(pool) }) });
  const self = crypto.randomUUID();
  const signals = new Signals((signal) => {
    const payload = JSON.stringify([self, signal]);
    inBackground("telling the other hubs", sql`SELECT pg_notify(${CHANNEL}, ${payload})`.execute(db));
  });
  try {
    await db.connection().execute(async (connection) => {
      await sql`SELECT pg_advisory_lock(hashtext(${CHANNEL}))`.execute(connection);
      await migrate(connection, hubMigrations);
      await sql`SELECT pg_advisory_unlock_all()`.execute(connection);
    });
    const stopListening = await listen(config, self, signals);
    return { db, signals, close: () => stopListening().then(() => db.destroy()) };
  } catch (cause) {
    await db.destroy();
    if (cause instanceof Fault) throw cause;
    const message = `The PostgreSQL server in DATABASE_URL cannot be used: ${errorMessage(cause)}`;
    throw new Fault(503, "database_unavailable", message, { cause });
  }
}
