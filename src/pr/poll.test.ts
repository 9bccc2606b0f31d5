import { expect, test } from "bun:test";
import { forgeFault } from "../forge/faults";
import { poll } from "./poll";

/** Answers with `script` in turn, then repeats its end. Time passes only in sleeps. */
async function run(script, options = {}, quotaIntervalMs = 0) {
  let now = 0;
  const [looks, lines] = [[], []];
  const clock = {
    now: () => now,
    after(ms, fire) {
      now += ms;
      fire();
    },
  };
  const look = async () => {
    const step = script[Math.min(looks.push(now / 1000), script.length) - 1];
    if (step instanceof Error) throw step;
    return { result: { pr: 42, summary: {}, ...(typeof step === "string" ? { action: step } : step) } };
  };
  const poller = { clock, look, quotaIntervalMs: () => quotaIntervalMs, progress: (line) => lines.push(line) };
  const settings = { intervalMs: 60_000, timeoutMs: 270_000, debounceMs: 0, ...options };
  const ended = await poll(poller, settings).then(
    ({ result }) => result.action ?? result.reason,
    (error) => error.code,
  );
  return { ended, looks, lines };
}

const untilTerminal = { untilTerminal: true };
const limited = forgeFault("forge_rate_limited", "Spent.", { retryAt: 100_000 });
const down = forgeFault("forge_unavailable", "502.");

test.each([
  ["gives up when less than an interval is left", ["wait"], {}, "wait", [0, 60, 120, 180, 240]],
  ["returns MARK_READY", ["mark_ready"], {}, "mark_ready", [0]],
  ["goes past MARK_READY for a merge", ["mark_ready", "merge"], { merge: true }, "merge", [0, 60]],
  [
    "has no timeout until terminal",
    [...Array(6).fill("wait"), "cancel"],
    untilTerminal,
    "cancel",
    [0, 60, 120, 180, 240, 300, 360],
  ],
  ["wakes when the ready delay ends", [{ action: "wait", remainingSeconds: 7 }, "cancel"], {}, "cancel", [0, 7]],
  ["prints a tick begun after the window", ["fix_code"], { debounceMs: 90_000 }, "fix_code", [0, 60, 90]],
  [
    "drops the window at a WAIT",
    ["fix_code", "wait", "fix_code"],
    { debounceMs: 90_000 },
    "fix_code",
    [0, 60, 120, 180, 210],
  ],
  ["ends inside the window", ["fix_code", "escalate"], { debounceMs: 90_000 }, "escalate", [0, 60]],
  ["returns a quota warning", [{ action: "wait", quotaWarning: {} }], untilTerminal, "wait", [0]],
  ["fails at a rate limit when bounded", [limited], {}, "forge_rate_limited", [0]],
  ["sleeps out a rate limit until terminal", [limited, "cancel"], untilTerminal, "cancel", [0, 105]],
  ["backs off, then fails", [down], untilTerminal, "forge_unavailable", [0, 15, 45, 105, 165]],
  ["says that a set timed out", [{ mode: "summary", reason: "waiting", prs: [] }], { timeoutMs: 0 }, "timeout", [0]],
])("a poll %s", async (_, script, options, ended, looks) => {
  expect(await run(script, options)).toMatchObject({ ended, looks });
});

test("a low quota slows a poll, and quiet mode reports only change", async () => {
  expect((await run(["wait"], {}, 120_000)).looks).toEqual([0, 120, 240]);
  expect((await run(["wait"])).lines).toHaveLength(4);
  expect((await run(["wait", "wait", { action: "wait", status: "READY" }], { quiet: true })).lines).toHaveLength(2);
});
