import { join } from "node:path";
import type { Env } from "../base/subprocess";
import type { ProcessId } from "./client/ancestry";
import { readJson } from "./client/local-files";

/** How the CLI finds the `shepherd hub` of this account, and logs in to it. It stays when the hub ends, for the token. */
export interface LoneHubFile {
  url: string;
  process: ProcessId;
  operatorToken: string;
}

export const loneHubPath = (env: Env): string => join(env.HOME ?? "", ".shepherd", "hub.json");

export function readLoneHub(env: Env): LoneHubFile | null {
  return readJson<LoneHubFile>(loneHubPath(env)) ?? null;
}
