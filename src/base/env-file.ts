// On the CLI's start path, so it reads through Bun.file and imports nothing heavy.
import { errorCode, Fault } from "./errors";
import type { Env } from "./subprocess";

// Not node:util's parseEnv, which cuts a password such as `a#b` at the `#` and drops a mistyped line in silence.
const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_]\w*)\s*=(.*)$/s;
const QUOTED = /^\s*(?:'([^']*)'|"((?:[^"\\]|\\.)*)")\s*(?:#.*)?$/s;

/** `KEY=value` lines, with the quotes, comments and `export` that a shell would accept. Nothing is expanded. */
export function parseEnvFile(text: string, fileName: string): Record<string, string> {
  const entries = text.split(/\r\n?|\n/).flatMap((raw, index) => {
    const line = raw.trim();
    if (line === "" || line.startsWith("#")) return [];
    // The line itself is not shown, because it may hold a secret.
    const refuse = (problem: string): never => {
      throw new Fault(400, "invalid_input", `${fileName}, line ${index + 1}: ${problem}`);
    };
    const [, name, value = ""] = ASSIGNMENT.exec(line) ?? refuse("expected KEY=value, or a comment starting with #.");
    if (!/^\s*["']/.test(value)) return [[name, value.replace(/\s+#.*/s, "").trim()]];
    const [, single, double = ""] = QUOTED.exec(value) ?? refuse("a quoted value must end with its quote.");
    return [[name, single ?? double.replace(/\\(["\\$`])/g, "$1")]];
  });
  return Object.fromEntries(entries);
}

/** A file's text, or null when there is no such file. */
export function readOptionalFile(path: string): Promise<string | null> {
  return Bun.file(path)
    .text()
    .catch((error: unknown) => {
      if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return null;
      throw error;
    });
}

/** `env` over the variables of `~/.shepherd/env`. An empty variable counts as unset. */
export async function withEnvFile(env: Env): Promise<Env> {
  const path = `${env.HOME}/.shepherd/env`;
  const fromFile = parseEnvFile((await readOptionalFile(path)) ?? "", path);
  return { ...env, ...Object.fromEntries(Object.entries(fromFile).filter(([name]) => !env[name])) };
}
