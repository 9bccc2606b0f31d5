// How a program on the server's own account finds the server and logs in: by a 0600 file beside the database.
import { readOptionalFile } from "./env-file";
import type { Env } from "./subprocess";

export const DEFAULT_DATABASE = "~/.shepherd/shepherd.db";

export interface LocalLogin {
  url: string;
  ingressUrl: string;
  token: string;
}

/** `env` is the result of `withEnvFile`. */
export function databasePath(env: Env): string {
  return (env.SHEPHERD_DB?.trim() || DEFAULT_DATABASE).replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => env.HOME ?? "~");
}

export function localLoginPath(env: Env): string {
  return databasePath(env).replace(/[^/]*$/, "local-token.json");
}

/** Null when no server has run here. So is a damaged file, which the server's next start replaces. */
export async function readLocalLogin(env: Env): Promise<LocalLogin | null> {
  const text = await readOptionalFile(localLoginPath(env));
  try {
    const login: LocalLogin | null = JSON.parse(text ?? "null");
    return login?.url && login.token ? login : null;
  } catch {
    return null;
  }
}
