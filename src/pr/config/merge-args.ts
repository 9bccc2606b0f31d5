export type MergeStrategy = "merge" | "squash" | "rebase";

const LONG_NAMES: Record<string, string> = {
  m: "merge",
  s: "squash",
  r: "rebase",
  d: "delete-branch",
  b: "body",
  t: "subject",
  A: "author-email",
  R: "repo",
  F: "body-file",
  h: "help",
};
const TAKES_VALUE = new Set(["body", "subject", "author-email"]);
/** Each would pick another PR, unpin the head, bypass protection, post a local file or not merge at all. */
const REFUSED = new Set(["repo", "auto", "disable-auto", "match-head-commit", "admin", "body-file", "help"]);

/** Reads `merge.commandArgs` as `gh pr merge` would, bundled short flags included. */
export function readMergeArgs(args: string[]): { strategy?: MergeStrategy; problem?: string } {
  const flags: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    if (!/^--?[^-]/.test(arg)) return { problem: `"${arg}" is not a flag, and would select a pull request` };
    const names = arg.startsWith("--")
      ? arg.slice(2).split("=", 1)
      : Array.from(arg.slice(1), (letter) => LONG_NAMES[letter] ?? letter);
    const valued = names.findIndex((name) => TAKES_VALUE.has(name));
    flags.push(...(valued < 0 ? names : names.slice(0, valued)));
    const valueFollows = valued === names.length - 1 && !(arg.startsWith("--") && arg.includes("="));
    if (valueFollows && ++index === args.length) return { problem: `${arg} needs a value` };
  }
  const refused = flags.find((flag) => REFUSED.has(flag));
  if (refused) return { problem: `--${refused} is not allowed here` };
  const strategies = (["merge", "squash", "rebase"] as const).filter((name) => flags.includes(name));
  if (strategies.length > 1) return { problem: `choose one strategy, not ${strategies.join(" and ")}` };
  return { strategy: strategies[0] };
}
