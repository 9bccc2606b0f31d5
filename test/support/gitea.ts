// A real Gitea on loopback, offline, with its own data. It takes seconds to start, so share one in a test file.
import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, scratch } from "./scratch";
import { until } from "./until";

/** Gitea refuses to run as root. */
const NOBODY = 65534;

export interface GiteaUser {
  login: string;
  token: string;
  /** Calls /api/v1 as this user, and throws at a refusal. */
  api(method: string, path: string, body?: unknown): Promise<ReturnType<typeof JSON.parse>>;
}

function freePort() {
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = listener;
  listener.stop(true);
  return port;
}

const settings = (dir: string, port: number) => `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Error
`;

/** `program` is what `findProgram("gitea")` gave. */
export async function startGitea(program: string) {
  const { dir, remove } = scratch();
  const port = freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(dir, "app.ini");
  writeFileSync(config, settings(dir, port));
  const isRoot = process.getuid?.() === 0;
  if (isRoot) for (const path of [dir, config]) chownSync(path, NOBODY, NOBODY);
  const asOwner = isRoot ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  const env = { ...cleanEnv(dir), GITEA_WORK_DIR: dir, XDG_CACHE_HOME: dir };
  const spawn = (...args: string[]) =>
    Bun.spawn([...asOwner, program, "-c", config, ...args], { cwd: dir, env, stdout: "pipe", stderr: "pipe" });

  async function command(...args: string[]) {
    const child = spawn(...args);
    const [out, errors, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (code !== 0) throw new Error(`gitea ${args.join(" ")}: ${out}${errors}`);
    return out;
  }

  async function addUser(login: string): Promise<GiteaUser> {
    const identity = ["--username", login, "--email", `${login}@example.test`, "--random-password"];
    const out = await command("admin", "user", "create", ...identity, "--must-change-password=false", "--access-token");
    const token = /\b[0-9a-f]{40}\b/.exec(out)?.[0] ?? "";
    async function api(method: string, path: string, body?: unknown) {
      const headers = { authorization: `token ${token}`, "content-type": "application/json" };
      const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
      return text ? JSON.parse(text) : null;
    }
    return { login, token, api };
  }

  await command("migrate");
  const owner = await addUser("owner");
  const server = spawn("web");
  const output = Promise.all([server.stdout.text(), server.stderr.text()]);
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);
  await until("Gitea answers", async () => {
    if (server.exitCode !== null) throw new Error(`Gitea ended: ${await output}`);
    return (await fetch(`${url}/api/healthz`).catch(() => null))?.ok;
  });

  return {
    url,
    host: `127.0.0.1:${port}`,
    owner,
    addUser,
    /** A repository of `owner`'s, with one commit on main. */
    async addRepo(name: string) {
      await owner.api("POST", "/user/repos", { name, auto_init: true, default_branch: "main" });
      return {
        path: `/repos/owner/${name}`,
        pushUrl: `http://owner:${owner.token}@127.0.0.1:${port}/owner/${name}.git`,
      };
    },
    /** Writes a forges.json into `folder`, and gives the variable that names it. */
    forgesEnv(folder: string, user = owner) {
      const path = join(folder, `forges-${user.login}.json`);
      writeFileSync(
        path,
        JSON.stringify({ [`127.0.0.1:${port}`]: { type: "gitea", baseUrl: url, token: user.token } }),
      );
      return { SHEPHERD_FORGES: path };
    },
    async stop() {
      process.off("exit", kill);
      kill();
      await server.exited;
      remove();
    },
  };
}

export type Gitea = Awaited<ReturnType<typeof startGitea>>;
