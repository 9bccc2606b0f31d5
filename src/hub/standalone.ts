// `shepherd hub`: the hub and its board, with no herd.
import { join } from "node:path";
import { z } from "zod";
import { systemClock } from "../base/clock";
import { lockDatabase, migrate, openSqlite } from "../base/database";
import { errorMessage, Fault } from "../base/errors";
import { expandHome, writePrivateFile } from "../base/files";
import type { Env } from "../base/subprocess";
import { validate } from "../base/validate";
import { serveBoardPage } from "./board-page";
import { identify } from "./client/ancestry";
import { MAX_REQUEST_BYTES } from "./http";
import { createHub, hubMigrations } from "./hub";
import { loneHubPath, readLoneHub } from "./lone-hub-file";
import type { HubDatabase } from "./postgres";
import { Signals } from "./signals";
import { newSecret } from "./tokens";

/** Longer than the longest poll. */
const IDLE_TIMEOUT_SECONDS = 90;

const Config = z.object({
  HUB_PORT: z.coerce.number().int().min(0).max(65_535).default(8080),
  HUB_HOST: z.string().default("127.0.0.1"),
  HUB_DB: z.string().optional(),
  TEAM_TOKEN: z.string().optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must start with postgres://")
    .optional(),
  PG_POOL_MAX: z.coerce.number().int().positive().default(10),
});

async function openDatabase(config: z.infer<typeof Config>, env: Env): Promise<HubDatabase> {
  if (config.DATABASE_URL) return (await import("./postgres")).openPostgres(config.DATABASE_URL, config.PG_POOL_MAX);
  const path = expandHome(config.HUB_DB ?? join(env.HOME ?? "", ".shepherd", "hub.db"));
  try {
    const unlock = lockDatabase(path);
    const db = openSqlite(path);
    await migrate(db, hubMigrations);
    return { db, signals: new Signals(), close: () => db.destroy().then(unlock) };
  } catch (cause) {
    if (!(cause instanceof Fault)) throw cause;
    throw new Fault(cause.status, cause.code, cause.message.replace("SHEPHERD_DB", "HUB_DB"), { cause });
  }
}

/** @public The CLI loads this by a computed path. */
export async function startLoneHub(env: Env): Promise<{ url: string; stop(): Promise<void> }> {
  const given = Object.entries(env).map(([name, value]) => [name, value?.trim() || undefined]);
  const config = validate(Config, Object.fromEntries(given), "The hub's environment");
  const operatorToken = readLoneHub(env)?.operatorToken ?? newSecret();
  const database = await openDatabase(config, env);
  const hub = await createHub({ ...database, clock: systemClock, env, teamToken: config.TEAM_TOKEN, operatorToken });
  let server: Bun.Server<undefined>;
  try {
    server = Bun.serve({
      hostname: config.HUB_HOST,
      port: config.HUB_PORT,
      idleTimeout: IDLE_TIMEOUT_SECONDS,
      // Above the hub's own limit, so that the refusal is the hub's, which names the cause.
      maxRequestBodySize: 2 * MAX_REQUEST_BYTES,
      development: false,
      fetch: async (request) => (await serveBoardPage(request)) ?? hub.fetch(request),
    });
  } catch (cause) {
    hub.close();
    await database.close();
    const message = `Cannot listen on ${config.HUB_HOST}:${config.HUB_PORT} (${errorMessage(cause)}). Set HUB_PORT or HUB_HOST.`;
    throw new Fault(409, "cannot_listen", message, { cause });
  }
  const url = server.url.origin.replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//127.0.0.1:");
  writePrivateFile(loneHubPath(env), JSON.stringify({ url, process: identify(process.pid), operatorToken }));
  return {
    url,
    async stop() {
      const stopped = server.stop();
      hub.close();
      await stopped;
      await database.close();
    },
  };
}
