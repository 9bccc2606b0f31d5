// Lists commands and skills, which are Markdown files with front matter.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { stripControls, truncate } from "../base/text";
import { readOrEmpty } from "./locate";
import type { SlashCommand } from "./provider";

const DESCRIPTION_CHARS = 1024;

export interface Described {
  /** Relative to the folder that was listed. */
  path: string;
  name: string | null;
  description: string;
  hidden: boolean;
}

export async function describeFiles(folder: string, pattern: string): Promise<Described[]> {
  if (!existsSync(folder)) return [];
  const paths = await Array.fromAsync(new Bun.Glob(pattern).scan({ cwd: folder, followSymlinks: true }));
  return Promise.all(paths.sort().map(async (path) => describe(path, await readOrEmpty(join(folder, path)))));
}

/** Not a YAML parser: the agents accept front matter that is no YAML, such as `argument-hint: [a] [b]`. */
function describe(path: string, text: string): Described {
  const [, front = "", body = ""] = /^(?:---\n(.*?)\n---)?(.*)$/s.exec(stripControls(text).trimStart()) ?? [];
  const field = (key: string): string | undefined =>
    new RegExp(`^${key}: *(?:[>|][+-]?)?(.*(?:\\n[ \\t].*)*)`, "m")
      .exec(front)?.[1]
      ?.replace(/\s+/g, " ")
      .trim()
      .replace(/^(["'])(.*)\1$/, "$2");
  const description = field("description") || (/[^\s#].*/.exec(body)?.[0] ?? "");
  return {
    path,
    name: field("name") || null,
    description: truncate(description, DESCRIPTION_CHARS),
    hidden: field("user-invocable") === "false",
  };
}

/** Of two commands with one name, the later stands. */
export function commandList(entries: [name: string, description: string][]): SlashCommand[] {
  return [...new Map(entries)]
    .map(([name, description]) => ({ name: `/${name}`, description }))
    .sort((a, b) => a.name.localeCompare(b.name));
}
