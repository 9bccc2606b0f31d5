import { chmodSync, chownSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { findProgram } from "./programs";
import { cleanEnv, scratch } from "./scratch";
import { until } from "./until";

const initdb = findProgram("initdb");
export const hasPostgres = initdb !== null;

/** PostgreSQL refuses to run as root. */
const NOBODY = 65534;

/** A real PostgreSQL of its own, on a socket in a scratch folder. `durable` keeps the default of syncing each commit. */
export async function startPostgres({ durable = false } = {}) {
  const home = scratch();
  const dir = join(home.dir, "pg");
  mkdirSync(dir, { mode: 0o700 });
  const isRoot = process.getuid?.() === 0;
  if (isRoot) {
    chmodSync(home.dir, 0o711);
    chownSync(dir, NOBODY, NOBODY);
  }
  const asUser = isRoot ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  const spawn = (name: string, ...args: string[]) =>
    Bun.spawn([...asUser, join(dirname(realpathSync(initdb as string)), name), "-D", join(dir, "data"), ...args], {
      cwd: dir,
      env: cleanEnv(dir),
      stdout: "ignore",
      stderr: Bun.file(join(home.dir, `${name}.log`)),
    });
  const init = spawn("initdb", "--no-sync", "--auth=trust", "--username=shepherd", "--encoding=UTF8");
  if ((await init.exited) !== 0) throw new Error(await Bun.file(join(home.dir, "initdb.log")).text());
  const server = spawn("postgres", "-k", dir, "-c", "listen_addresses=", "-c", `fsync=${durable ? "on" : "off"}`);

  const url = (name: string) => `postgres://shepherd@localhost/${name}?host=${dir}`;
  async function query(text: string) {
    const client = new pg.Client(url("postgres"));
    await client.connect();
    return client.query(text).finally(() => client.end());
  }
  await until("PostgreSQL answers", () => query("SELECT 1").catch(() => null));

  let databases = 0;
  return {
    query,
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`CREATE DATABASE ${name}`);
      return url(name);
    },
    async stop() {
      server.kill("SIGQUIT");
      await server.exited;
      home.remove();
    },
  };
}
