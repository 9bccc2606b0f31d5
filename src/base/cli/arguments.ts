// Parsers for flags and arguments that several commands share.
import { InvalidArgumentError } from "commander";
import { usage } from "./exit";

const UNIT_MS: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3600_000, d: 24 * 3600_000 };

/** `90`, `90s`, `30m`, `2h` or `1d`, in milliseconds. */
export function parseDuration(text: string): number {
  const [, count, unit = ""] = /^(\d{1,9})([smhd]?)$/.exec(text.trim()) ?? [];
  if (!count)
    throw new InvalidArgumentError("Use a whole number with an optional unit, such as 90, 90s, 30m, 2h or 1d.");
  return Number(count) * (UNIT_MS[unit] ?? 0);
}

export function wholeNumber(min: number, max: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Use a whole number ${range}.`);
  };
}

/** For a flag that can be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** The argument itself, or all of stdin for `-`. */
export async function textArgument(argument: string, what: string): Promise<string> {
  const text = argument === "-" ? (await Bun.stdin.text()).trimEnd() : argument;
  if (text.trim() === "") throw usage(argument === "-" ? `Stdin held no ${what}.` : `The ${what} is empty.`);
  return text;
}

/** `--repo` as an absolute path, or by default the main checkout of the working directory's repository. */
export async function repoArgument(flag: string | undefined): Promise<string> {
  const { resolve } = await import("node:path");
  // The server expands `~` to its own home.
  if (flag !== undefined) return /^~(\/|$)/.test(flag) ? flag : resolve(flag);
  const { tryGit } = await import("../git");
  const found = await tryGit(".", ["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"]);
  if (found.code !== 0) throw usage("This folder is not in a git repository. Name one with --repo <path>.");
  const [gitDir = "", top = ""] = found.stdout.split("\n");
  // A submodule's git directory lies elsewhere, and its own top is the main checkout.
  return gitDir.endsWith("/.git") ? gitDir.slice(0, -"/.git".length) : top;
}

export const REPO_FLAG = [
  "--repo <path>",
  "the repository's path on the server (default: this folder's main checkout)",
] as const;
