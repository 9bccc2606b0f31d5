// claude tells of its usage windows only to a status line command. Ours keeps a copy, and then runs the user's own.
import { statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { z } from "zod";
import { isWithin, readTextFile } from "../../base/files";
import { shellQuote } from "../../base/programs";
import { withFile } from "../jsonl";
import { statusFile } from "../launch";
import { type Env, homeOf } from "../program";
import type { UsageReport, UsageWindow } from "../provider";
import { claudeHome, parseJson } from "./home";

/** The payload has about 2 KB. */
const MAX_STATUS_BYTES = 64 * 1024;
/** What claude keeps in its home for itself, which no sandbox may see. */
const PRIVATE = /^\.|\.jsonl?$|^(projects|sessions?(-env)?|shell-snapshots|file-history|backups|debug|plans|todos)$/;

const settingsSchema = z.object({ statusLine: z.looseObject({ command: z.string().regex(/\S/) }) });
const windowSchema = z.object({ used_percentage: z.number().min(0), resets_at: z.number().positive() }).nullish();
const statusSchema = z.object({ rate_limits: z.object({ five_hour: windowSchema, seven_day: windowSchema }) });

/** claude itself tells the user of settings that it cannot read. */
function settingsText(file: string): string {
  try {
    return (statSync(file).isFile() && readTextFile(file)) || "";
  } catch {
    return "";
  }
}

function ownStatusLine(files: string[]): z.infer<typeof settingsSchema>["statusLine"] | undefined {
  return files.map((file) => parseJson(settingsSchema, settingsText(file))).find(Boolean)?.statusLine;
}

/** It is plain shell, because claude runs it after every message. */
export function statusLine({ dir, repoPath, env }: { dir: string; repoPath: string; env: Env }): object {
  // Of the main checkout: what is in the worktree is the agent's to write.
  const ofRepo = ["settings.local.json", "settings.json"].map((name) => join(repoPath, ".claude", name));
  const own = ownStatusLine([...ofRepo, join(claudeHome(env), "settings.json")]);
  const file = shellQuote([statusFile(dir)]);
  const copy = `shepherd_status=$(cat); printf %s "$shepherd_status" >${file}`;
  const command = own ? `${copy}; printf '%s\\n' "$shepherd_status" | (\n${own.command}\n)` : copy;
  return { ...own, type: "command", command };
}

/** The scripts in claude's home that the user's status line names, or the folders there that hold them. */
export function statusLineScripts(env: Env): string[] {
  const home = claudeHome(env);
  const command = ownStatusLine([join(home, "settings.json")])?.command ?? "";
  const words = command.replace(/["']/g, "").split(/[\s;|&<>()]+/);
  return words.flatMap((word) => {
    const path = resolve(
      "/",
      word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => homeOf(env)),
    );
    const [name = ""] = relative(home, path).split("/");
    const isScript = isWithin(home, path) && !PRIVATE.test(name) && statSync(path, { throwIfNoEntry: false })?.isFile();
    return isScript ? join(home, name) : [];
  });
}

export function readStatus(dir: string): Promise<UsageReport | null> {
  return withFile(statusFile(dir), async (file, size) => {
    if (size > MAX_STATUS_BYTES) return null;
    const limits = parseJson(statusSchema, await file.readFile("utf8"))?.rate_limits;
    if (!limits) return null;
    const windowOf = (window: z.infer<typeof windowSchema>): UsageWindow | null =>
      window ? { pct: window.used_percentage, resetAt: window.resets_at * 1000 } : null;
    const at = Math.floor((await file.stat()).mtimeMs);
    return { at, session5h: windowOf(limits.five_hour), week: windowOf(limits.seven_day) };
  });
}
