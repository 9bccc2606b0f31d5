// forges.json: which forge serves each host.
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { errorMessage } from "../base/errors";
import { readTextFile } from "../base/files";
import type { Env } from "../base/subprocess";
import { validate } from "../base/validate";
import { forgeFault } from "./faults";
import { canonicalHost } from "./reference";

const Entry = z.object({
  type: z.enum(["github", "gitea", "forgejo"]),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .refine((url) => !/\/\/[^/]*@/.test(url), "must not hold a login; use `token`")
    .optional(),
  token: z.string().trim().optional(),
  mergeMethod: z.enum(["merge", "squash", "rebase"]).optional(),
});

const Entries = z.record(
  z.string().refine((host) => !/[/@]/.test(host) && URL.canParse(`https://${host}`)),
  Entry,
  { error: ({ code }) => (code === "invalid_key" ? "must be a host name, such as git.example.com" : undefined) },
);

export interface ForgeEntry extends z.infer<typeof Entry> {
  /** As remotes name it. */
  host: string;
  /** The web address, with no slash at the end. */
  baseUrl: string;
}

export function forgesPath(env: Env): string {
  const home = env.HOME ?? homedir();
  return env.SHEPHERD_FORGES?.replace(/^~(?=\/)/, home) || join(home, ".shepherd", "forges.json");
}

/** A missing file is empty. A broken one is an error, since going on could use the wrong forge or account. */
export function readForges(path: string): ForgeEntry[] {
  try {
    const entries = validate(Entries, parseJson(readTextFile(path) ?? ""), "invalid content");
    return Object.entries(entries).map(([host, entry]) => ({
      ...entry,
      host: canonicalHost(host),
      baseUrl: (entry.baseUrl ?? `https://${host}`).replace(/(\/api\/v[13])?\/*$/, ""),
    }));
  } catch (error) {
    throw forgeFault("forge_config", `${path}: ${errorMessage(error)}`);
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    // The parser's own message quotes the text, which holds tokens.
    throw new Error("not valid JSON. Look for a missing quote or a comma too many.");
  }
}

export function findEntry(entries: ForgeEntry[], host: string): ForgeEntry | undefined {
  return (
    entries.find((entry) => entry.host === host) ??
    entries.find((entry) => new URL(entry.baseUrl).host === host) ??
    entries.find((entry) => entry.host === host.replace(/:\d+$/, ""))
  );
}
