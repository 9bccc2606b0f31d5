import { join } from "node:path";
import { readTextFile } from "../base/files";
import type { Env } from "../base/subprocess";

/** How the CLI finds the `shepherd hub` of this account, and logs in to it. `url` is null while none is running. */
export interface LoneHubFile {
  url: string | null;
  operatorToken: string;
}

export const loneHubPath = (env: Env): string => join(env.HOME ?? "", ".shepherd", "hub.json");

export function readLoneHub(env: Env): LoneHubFile | null {
  return JSON.parse(readTextFile(loneHubPath(env)) ?? "null");
}
