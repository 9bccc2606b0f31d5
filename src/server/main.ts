import { chmodSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { systemClock } from "../base/clock";
import type { Context } from "../base/context";
import { lockDatabase, migrate, openSqlite } from "../base/database";
import { withEnvFile } from "../base/env-file";
import { Fault, toFault } from "../base/errors";
import { EventBus } from "../base/events";
import { expandHome, writePrivateFile } from "../base/files";
import { databasePath, type LocalLogin, localLoginPath, readLocalLogin } from "../base/local-login";
import { log } from "../base/log";
import { Presence } from "../base/presence";
import { envValue, Settings, settingsMigrations } from "../base/settings";
import type { Env } from "../base/subprocess";
import { version } from "../base/version";
import { backUpBeforeMigrating } from "../machine/backups/upgrade";
import { Auth } from "./auth";
import { createFeatures, migrations, settingsTable } from "./features";
import { createHandlers } from "./handlers";
import { type Listener, listen } from "./listen";
import { type Logins, loginMigrations } from "./logins";
import { randomSecret } from "./secrets";
import { host, ingressPort, password, port, serverSettings } from "./settings";
import { Sockets } from "./sockets";
import { tokenMigrations } from "./tokens";

/** How long a stop waits for requests under way, and then for features. Both fit into a service manager's patience. */
const STOP_GRACE_MS = 5000;

const table = [...serverSettings, ...settingsTable];

/** Runs the server until SIGTERM or SIGINT. Agents run on. A start that fails undoes itself and throws. */
export async function serve(): Promise<void> {
  const stopAsked = new Promise((stop) => process.once("SIGTERM", stop).once("SIGINT", stop));
  process.on("unhandledRejection", (error) => log.warn("background work failed", error));
  const env = await loadEnv();
  const path = resolve(databasePath(env));

  await using undo = new AsyncDisposableStack();
  undo.defer(claimDatabase(path));
  const stateDir = dirname(path);
  // People make this folder by hand, to put `env` into it. Any other may be shared, and keeps its mode.
  if (stateDir === expandHome("~/.shepherd")) chmodSync(stateDir, 0o700);

  const clock = systemClock;
  const sockets = new Sockets(clock);
  const [main, ingress] = bindListeners(env, sockets, undo);
  const db = undo.adopt(openSqlite(path), (opened) => opened.destroy());
  const schema = [...settingsMigrations, ...loginMigrations, ...tokenMigrations, ...migrations];
  await backUpBeforeMigrating(db, schema, env);
  await migrate(db, schema);
  const events = new EventBus();
  const settings = await Settings.load(table, env, db, events);
  const context: Context = { db, events, settings, clock, presence: new Presence(clock), stateDir, env };

  // The token outlives a restart, so that a running `shepherd wait` can reconnect.
  const token = (await readLocalLogin(env))?.token ?? `shp_${randomSecret()}`;
  const addresses = { url: main.url, ingressUrl: ingress.url };
  const auth = await Auth.load(context, token);
  const features = await createFeatures(context, addresses);
  const handlers = createHandlers(context, auth, sockets, features);
  undo.defer(() => withinGrace(features.stop()));
  writePrivateFile(localLoginPath(env), JSON.stringify({ ...addresses, token } satisfies LocalLogin));
  await features.start();

  // Last, because a password that is stored and then not shown is lost.
  const firstPassword = await seedPassword(auth.logins, settings.get(password));
  if (firstPassword)
    console.log(`Password: ${firstPassword}\nIt is shown only once. \`shepherd password\` sets a new one.`);
  console.log(`Shepherd ${version} is running at ${main.url}`);
  main.answerWith(handlers.main);
  ingress.answerWith(handlers.ingress);

  await stopAsked;
  log.info("stopping; agents keep running");
  sockets.closeAll();
  features.interrupt();
  await withinGrace(Promise.all([main.drain(), ingress.drain()]));
}

/** Checks every value before anything is made. Programs such as git get the file's variables too, but no secret. */
async function loadEnv(): Promise<Env> {
  const env = await withEnvFile({ ...process.env, HOME: expandHome("~") });
  for (const row of table) envValue(row, env);
  Object.assign(process.env, env);
  for (const row of table) if (row.secret && row.env?.startsWith("SHEPHERD_")) delete process.env[row.env];
  return env;
}

function claimDatabase(path: string): () => void {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error("it is a folder");
    return lockDatabase(path);
  } catch (cause) {
    const fault = toFault(cause);
    if (fault.code !== "internal") throw fault;
    const message = `Cannot keep the database at ${path} (${fault.message}). Set SHEPHERD_DB to a file that this account can write.`;
    throw new Fault(400, "invalid_input", message, { cause });
  }
}

function bindListeners(env: Env, sockets: Sockets, undo: AsyncDisposableStack): [Listener, Listener] {
  const mainPort = envValue(port, env);
  const agentPort = envValue(ingressPort, env) ?? (mainPort === 0 ? 0 : (mainPort % 65_535) + 1);
  if (mainPort !== 0 && agentPort === mainPort) {
    const message = `SHEPHERD_AGENT_INGRESS_PORT and SHEPHERD_PORT are both ${mainPort}. Give each a port of its own.`;
    throw new Fault(400, "invalid_input", message);
  }
  const stop = (listener: Listener): void => listener.stop();
  return [
    undo.adopt(listen(envValue(host, env), mainPort, "SHEPHERD_PORT", sockets), stop),
    undo.adopt(listen("127.0.0.1", agentPort, "SHEPHERD_AGENT_INGRESS_PORT", sockets), stop),
  ];
}

/** Returns the password when it had to make one. */
async function seedPassword(logins: Logins, fromEnv: string | null): Promise<string | null> {
  if (fromEnv === null) return logins.hasPassword ? null : logins.setPassword();
  if (!(await logins.isPassword(fromEnv))) await logins.setPassword(fromEnv);
  return null;
}

async function withinGrace(work: Promise<unknown>): Promise<void> {
  await Promise.race([work, Bun.sleep(STOP_GRACE_MS)]);
}
