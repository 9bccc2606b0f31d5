// The client's own small files. They are caches and hints, and one that cannot be used must never stop an agent.
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expandHome } from "../../base/files";

export const homePath = (...parts: string[]): string => join(process.env.HOME || homedir(), ...parts);

export const statePath = (...parts: string[]): string => homePath(".shepherd", ...parts);

export function inboxDir(argument?: string): string {
  return expandHome(argument || process.env.SHEPHERD_INBOX_DIR?.trim() || statePath("inbox"));
}

/** The result of `work`, or undefined when it fails. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export function readJson<T>(path: string): T | undefined {
  return attempt(() => JSON.parse(new TextDecoder().decode(readFileSync(path))) ?? undefined);
}

export function listDir(dir: string): string[] {
  return attempt(() => readdirSync(dir)) ?? [];
}

/** Web Crypto, because loading node:crypto would cost the hook a third of its time. */
export async function shortHash(text: string): Promise<string> {
  return Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from(text))).toString("hex", 0, 8);
}
