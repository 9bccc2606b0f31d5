import type { Clock } from "../base/clock";
import { errorMessage } from "../base/errors";
import { isForgeFault, rateLimitEnd } from "../forge/faults";
import type { Report } from "./iterate";
import { sleep } from "./session";

/** For `--until-terminal`, which is left running. The fifth failure in a row ends it. */
const BACK_OFF_MS = [15_000, 30_000, 60_000, 60_000];
/** The forge's clock and ours differ a little. */
const RESET_MARGIN_MS = 5000;

export interface PollOptions {
  intervalMs: number;
  timeoutMs: number;
  debounceMs: number;
  untilTerminal: boolean;
  merge: boolean;
  quiet: boolean;
}

export interface Poller {
  clock: Clock;
  look(): Promise<Report>;
  /** The least time between ticks that the API quota allows. */
  quotaIntervalMs(): number;
  progress(line: string): void;
}

/** Repeats ticks until one is worth the agent's turn. Only that one is returned, so only it can be delivered. */
export async function poll(poller: Poller, options: PollOptions): Promise<Report> {
  const { clock } = poller;
  const deadline = options.untilTerminal ? Infinity : clock.now() + options.timeoutMs;
  let windowEnd: number | null = null;
  let lastStatus = "";
  for (;;) {
    const begunAt = clock.now();
    const report = await (options.untilTerminal ? lookPatiently(poller) : poller.look());
    const { result } = report;
    const step = stepAfter(result, options);
    if (step === "return" || (options.untilTerminal && result.quotaWarning && step === "wait")) return report;

    let pauseMs = Math.max(options.intervalMs, poller.quotaIntervalMs());
    if (step === "settle") {
      if (options.debounceMs === 0 || (windowEnd !== null && begunAt >= windowEnd)) return report;
      windowEnd ??= clock.now() + options.debounceMs;
      pauseMs = Math.max(0, Math.min(pauseMs, windowEnd - clock.now()));
    } else {
      windowEnd = null;
      if (!("mode" in result) && result.remainingSeconds > 0)
        pauseMs = Math.min(pauseMs, result.remainingSeconds * 1000);
      if (deadline - clock.now() < pauseMs) {
        return "mode" in result ? { ...report, result: { ...result, reason: "timeout" } } : report;
      }
    }
    const status = statusLine(result);
    if (!options.quiet || status !== lastStatus)
      poller.progress(`${status}; next look in ${Math.ceil(pauseMs / 1000)}s`);
    lastStatus = status;
    await sleep(clock, pauseMs);
  }
}

function stepAfter(result: Report["result"], options: PollOptions): "return" | "wait" | "settle" {
  if ("mode" in result) {
    if (result.reason === "waiting") return "wait";
    if (result.nextAction) return result.nextAction === "shepherd" ? "settle" : "return";
    const has = (action: string): boolean => result.prs.some((row) => row.action === action);
    return has("fix_code") && !has("escalate") ? "settle" : "return";
  }
  if (result.action === "fix_code") return "settle";
  if (result.action === "mark_ready") return options.untilTerminal || options.merge ? "wait" : "return";
  // Another session has to get the lower layer ready, and this one may be keeping the agent from it.
  if (result.action === "wait") return result.stackDraftHold?.lowerLayer && options.untilTerminal ? "return" : "wait";
  return "return";
}

function statusLine(result: Report["result"]): string {
  if ("mode" in result) return result.prs.map(({ pr, reasons }) => `#${pr} ${reasons.join()}`).join(", ");
  const { passing, inProgress } = result.summary;
  const heading = `#${result.pr} ${result.action.toUpperCase()} ${result.status} ${result.mergeStateStatus}`;
  return `${heading}, ${passing} passing, ${inProgress} in progress`;
}

async function lookPatiently(poller: Poller): Promise<Report> {
  for (let failures = 0; ; failures++) {
    try {
      return await poller.look();
    } catch (error) {
      const backOffMs = BACK_OFF_MS[failures];
      if (backOffMs === undefined || !isForgeFault(error, "forge_rate_limited", "forge_unavailable")) throw error;
      const untilResetMs = (rateLimitEnd(error) ?? 0) - poller.clock.now();
      const pauseMs = untilResetMs > 0 ? untilResetMs + RESET_MARGIN_MS : backOffMs;
      poller.progress(`${errorMessage(error)} Trying again in ${Math.ceil(pauseMs / 1000)}s.`);
      await sleep(poller.clock, pauseMs);
    }
  }
}
