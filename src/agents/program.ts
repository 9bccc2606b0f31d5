// Finds an agent's program, and makes the environment that it runs in.
import { globSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Fault } from "../base/errors";
import { programMissing } from "../base/subprocess";

export type Env = Record<string, string>;

/** Where installers put programs. A service's PATH has none of them. */
const USER_BIN_FOLDERS = [
  ".local/bin",
  "bin",
  ".claude/local",
  ".npm-global/bin",
  ".bun/bin",
  ".volta/bin",
  ".cargo/bin",
  ".local/share/pnpm",
  ".local/share/mise/shims",
  ".asdf/shims",
];
const NVM_BIN_FOLDERS = ".nvm/versions/node/*/bin";

/** Set by an agent for its own children, and inherited when it was an agent that started the server. */
const PARENT_AGENT_VARIABLE =
  /^(?:CLAUDECODE|AI_AGENT|CLAUDE_(?:PID|EFFORT)|CLAUDE_CODE_(?:(?:CHILD|MESSAGING|STARTER|PERSONS)_\w+|SESSION_(?:ID|ATTENDED)|ENTRYPOINT|EXECPATH|SSE_PORT)|CODEX_(?:CI|VERSION|SANDBOX\w*|(?:SESSION|THREAD|TOOL_CALL)_ID))$/;

/** Linux refuses a longer argument. */
const MAX_ARGUMENT_BYTES = 131_071;

export function homeOf(env: Env): string {
  return env.HOME || homedir();
}

function searchPath(env: Env): string {
  const home = homeOf(env);
  const nvm = globSync(NVM_BIN_FOLDERS, { cwd: home }).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  const own = [...USER_BIN_FOLDERS, ...nvm].map((folder) => join(home, folder));
  return [...new Set([...(env.PATH ?? "").split(":"), ...own])].filter((folder) => folder.startsWith("/")).join(":");
}

export function findProgram(name: string, env: Env): string | null {
  return Bun.which(
    name.replace(/^~(?=\/)/, () => homeOf(env)),
    { PATH: searchPath(env) },
  );
}

export function requireProgram(name: string, env: Env): string {
  const program = findProgram(name, env);
  if (!program) throw programMissing(name, { PATH: searchPath(env) });
  return program;
}

export function agentEnv(program: string, env: Env): Env {
  const kept = Object.entries(env).filter(([name]) => !PARENT_AGENT_VARIABLE.test(name));
  // A program that npm installed needs the `node` beside it.
  const folders = new Set([...(env.PATH?.split(":") ?? []), dirname(program)]);
  return { ...Object.fromEntries(kept), PATH: [...folders].join(":") };
}

export function pickVariables(env: Record<string, unknown>, isWanted: (name: string) => boolean): Env {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (isWanted(name) ? [[name, String(value)]] : [])),
  );
}

export function checkArgument(text: string, what: string, cure: string): string {
  const bytes = Buffer.byteLength(text);
  if (bytes <= MAX_ARGUMENT_BYTES) return text;
  const message = `${what} has ${bytes} bytes, and an argument can have at most ${MAX_ARGUMENT_BYTES}. ${cure}`;
  throw new Fault(413, "too_large", message);
}

export function unknownChoice(what: "model" | "effort", value: string, owner: string, known: string[]): Fault {
  const cure = known.length > 0 ? `Choose one of: ${known.join(", ")}.` : "Leave it out.";
  return new Fault(400, `unknown_${what}`, `${owner} has no ${what} "${value}". ${cure}`);
}
