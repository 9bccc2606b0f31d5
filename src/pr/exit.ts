// Exit codes: 10 to 16 say what a PR needs, and those of sysexits.h why a command failed.
import { Fault, toFault } from "../base/errors";
import type { ForgeFaultCode } from "../forge/types";
import type { SummaryResult, TickResult } from "./result";

const ACTION_EXITS = { cancel: 0, wait: 10, mark_ready: 11, fix_code: 12, escalate: 13, merge: 15, shepherd: 16 };
const CLOSED_EXIT = 14;
const SET_PRECEDENCE = [13, 12, 15, 11, 10, CLOSED_EXIT];

export const EXIT = { usage: 64, data: 65, noInput: 66, unavailable: 69, internal: 70, retry: 75, noPermission: 77 };

const FAULT_EXITS: Record<ForgeFaultCode, number> & Record<string, number> = {
  pr_usage: EXIT.usage,
  invalid_input: EXIT.usage,
  pr_bad_data: EXIT.data,
  pr_no_input: EXIT.noInput,
  pr_precondition: EXIT.unavailable,
  git_failed: EXIT.unavailable,
  program_missing: EXIT.unavailable,
  folder_missing: EXIT.unavailable,
  forge_unknown: EXIT.data,
  forge_config: EXIT.data,
  forge_bad_reference: EXIT.data,
  forge_auth: EXIT.noPermission,
  forge_rate_limited: EXIT.retry,
  forge_unavailable: EXIT.retry,
  forge_not_found: EXIT.unavailable,
  forge_head_moved: EXIT.unavailable,
  forge_refused: EXIT.unavailable,
  forge_unsupported: EXIT.unavailable,
  forge_bad_response: EXIT.internal,
};

export const usageFault = (message: string): Fault => new Fault(400, "pr_usage", message);
export const dataFault = (message: string): Fault => new Fault(400, "pr_bad_data", message);
export const inputFault = (message: string): Fault => new Fault(400, "pr_no_input", message);
export const preconditionFault = (message: string): Fault => new Fault(409, "pr_precondition", message);

export function failureExit(error: unknown): number {
  return FAULT_EXITS[toFault(error).code] ?? EXIT.internal;
}

export function resultExit(result: TickResult | SummaryResult): number {
  const exit = ({ state, action }: Pick<TickResult, "state" | "action">): number =>
    state === "CLOSED" ? CLOSED_EXIT : ACTION_EXITS[action];
  if (!("mode" in result)) return exit(result);
  if (result.nextAction) return ACTION_EXITS[result.nextAction];
  const exits = result.prs.map(exit);
  return SET_PRECEDENCE.find((code) => exits.includes(code)) ?? 0;
}
