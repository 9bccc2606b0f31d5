// What the checks share.
import { Fault } from "../../base/errors";
import { shellQuote } from "../../base/programs";
import { type Env, type RunResult, run } from "../../base/subprocess";
import type { Check } from "../wire";

const PROBE_TIMEOUT_MS = 5000;
const FIX_TIMEOUT_MS = 120_000;

export interface Fix {
  /** What it does, for the operator to read first. */
  remediation: string;
  run(): Promise<unknown>;
}

export interface Finding extends Pick<Check, "state" | "hint"> {
  /** The end of the hint's key. */
  reason: string;
  fix?: Fix;
}

export interface Probe extends Pick<Check, "id" | "label"> {
  /** A throw means that it could not be checked, which is not to say that it is broken. */
  find(): Finding | Promise<Finding>;
}

export function ok(hint: string): Finding {
  return { state: "ok", reason: "ok", hint };
}

export async function ask(argv: string[], env: Env): Promise<RunResult> {
  const result = await run(argv, { env, cwd: "/", timeoutMs: PROBE_TIMEOUT_MS });
  if (result.timedOut) throw new Error(`\`${shellQuote(argv)}\` gave no answer within ${PROBE_TIMEOUT_MS / 1000} s`);
  return result;
}

/** A login may be refreshing just now, so one refusal proves nothing. */
export async function askTwice(argv: string[], env: Env): Promise<RunResult> {
  const first = await ask(argv, env);
  return first.code === 0 ? first : ask(argv, env);
}

export function firstLine({ stdout, stderr, code }: RunResult): string {
  return (stdout.trim() || stderr.trim() || `exit ${code}`).split("\n", 1)[0] ?? "";
}

export function commandFix(argv: string[], env: Env): Fix {
  return {
    remediation: shellQuote(argv),
    async run() {
      const { code, stderr, timedOut } = await run(argv, { env, cwd: "/", timeoutMs: FIX_TIMEOUT_MS });
      const why = timedOut ? "it took too long" : stderr.trim().slice(-1000) || `exit ${code}`;
      if (code !== 0) throw new Fault(502, "fix_failed", `\`${shellQuote(argv)}\` failed: ${why}`);
    },
  };
}
