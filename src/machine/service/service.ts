// Installs the server as a service of this account.
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { packageRoot } from "../../base/bundles";
import { lockDatabase } from "../../base/database";
import { withEnvFile } from "../../base/env-file";
import { errorCode, Fault } from "../../base/errors";
import { makePrivateDir, writePrivateFile } from "../../base/files";
import { databasePath } from "../../base/local-login";
import { shellQuote } from "../../base/programs";
import { type Env, run } from "../../base/subprocess";
import { launchd, type Manager, systemd, type Unit } from "./managers";

const TIMEOUT_MS = 60_000;
/** A service starts with next to no environment. These decide where it finds programs, settings and its state. */
const CARRIED = /^(SHEPHERD_\w+|LANG|LC_ALL|SHELL|XDG_(CACHE|CONFIG)_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME)$/;
/** A unit is no place for these: its manager shows them to whoever asks. */
const SECRET = /^(SHEPHERD|ANTHROPIC|OPENAI|CLAUDE_CODE|GH|GITHUB)_\w*(TOKEN|PASSWORD|SECRET|KEY|CREDS|NATS_URL)$/;

export function thisManager(env: Env): Manager {
  return process.platform === "darwin" ? launchd(env) : systemd(env);
}

export function unitFor(env: Env): Unit {
  const carried = Object.entries(env).filter(([name, value]) => value && CARRIED.test(name) && !SECRET.test(name));
  // Those up to node-gyp-bin were put there by npx or npm run.
  const folders = (env.PATH ?? "").replace(/^.*\/node-gyp-bin:/, "").split(":");
  const path = [...new Set(folders.filter((folder) => folder.startsWith("/")))].join(":");
  const database = env.SHEPHERD_DB?.trim() && { SHEPHERD_DB: resolve(databasePath(env)) };
  const own = { ...Object.fromEntries(carried), ...database, PATH: path } as Unit["env"];
  return { argv: [join(packageRoot, "bin/shepherd"), "serve"], env: own };
}

async function succeeds(argv: string[], env: Env): Promise<boolean> {
  return (await run(argv, { env, timeoutMs: TIMEOUT_MS }).catch(() => null))?.code === 0;
}

async function must(argv: string[], env: Env): Promise<void> {
  const { code, stderr } = await run(argv, { env, timeoutMs: TIMEOUT_MS });
  if (code !== 0)
    throw new Fault(502, "service_failed", `\`${shellQuote(argv)}\` failed: ${stderr.trim() || `exit ${code}`}`);
}

async function refuseOtherServer(env: Env): Promise<void> {
  try {
    lockDatabase(resolve(databasePath(await withEnvFile(env))))();
  } catch (error) {
    if (errorCode(error) !== "database_in_use") throw error;
    const message = "A server that is not the service is running. Stop it (agents keep running), then install again.";
    throw new Fault(409, "database_in_use", message);
  }
}

/** Gives warnings. Installing again rewrites the unit and restarts the server. */
export async function install(manager: Manager, env: Env): Promise<string[]> {
  if (env.SHEPHERD_SESSION_ID) {
    const message =
      "Install the service from a terminal of your own: a session has another PATH, and ends its processes.";
    throw new Fault(409, "in_session", message);
  }
  if (!(await succeeds(manager.isRunning, env))) await refuseOtherServer(env);
  makePrivateDir(join(env.HOME ?? "", ".shepherd"));
  writePrivateFile(manager.file, manager.render(unitFor(env)));
  if (manager.unload) await succeeds(manager.unload, env);
  for (const argv of manager.start) await must(argv, env);

  const warnings: string[] = [];
  if (manager.linger && !(await succeeds(manager.linger, env))) {
    warnings.push("the server and its agents end when you log out. Run `sudo loginctl enable-linger $USER`.");
  }
  const fromFile = await withEnvFile({ HOME: env.HOME });
  const secrets = Object.keys(env).filter((name) => env[name] && SECRET.test(name) && !fromFile[name]);
  if (secrets.length > 0)
    warnings.push(`the service does not get ${secrets.join(", ")}. Put secrets into ~/.shepherd/env.`);
  if (packageRoot.includes("/_npx/")) warnings.push("the unit points into npx's cache. Install Shepherd with npm -g.");
  return warnings;
}

function requireInstalled({ file }: Manager): void {
  if (existsSync(file)) return;
  throw new Fault(404, "no_service", `There is no unit at ${file}. \`shepherd service install\` makes it.`);
}

export async function restart(manager: Manager, env: Env): Promise<void> {
  requireInstalled(manager);
  await must(manager.restart, env);
}

export async function uninstall(manager: Manager, env: Env): Promise<void> {
  requireInstalled(manager);
  if (!(await succeeds(manager.stop, env)) && (await succeeds(manager.isRunning, env))) await must(manager.stop, env);
  rmSync(manager.file);
}

export async function status(manager: Manager, env: Env): Promise<{ installed: boolean; running: boolean }> {
  const installed = existsSync(manager.file);
  return { installed, running: installed && (await succeeds(manager.isRunning, env)) };
}
