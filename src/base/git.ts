import { diskFull, Fault } from "./errors";
import { type Env, type RunOptions, type RunResult, run } from "./subprocess";

export interface GitOptions extends Omit<RunOptions, "cwd" | "env"> {
  /** Added to this process's environment. */
  env?: Env;
}

export const GIT_ENV: Env = {
  // Set when Shepherd is itself run from a git hook; they would point every command at that repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_TERMINAL_PROMPT: "0",
  // Reads must never take the index lock from under an agent.
  GIT_OPTIONAL_LOCKS: "0",
  LC_ALL: "C",
};

/** Runs git in `cwd`; the caller judges the exit code. */
export function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<RunResult> {
  return run(["git", ...args], { ...options, cwd, env: { ...process.env, ...GIT_ENV, ...options.env } });
}

/** Runs git in `cwd` and gives its output without the final line feed. A failure carries git's own words. */
export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const result = await tryGit(cwd, args, options);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout.replace(/\n$/, "");
}

export function gitFailure(args: string[], result: RunResult): Fault {
  const reason = result.timedOut ? "it took too long" : result.stderr.trim() || `exit ${result.code}`;
  if (/No space left on device|Out of diskspace/.test(reason)) return diskFull(reason);
  const command = args.find((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
  return new Fault(502, "git_failed", `git ${command} failed: ${reason}`);
}
