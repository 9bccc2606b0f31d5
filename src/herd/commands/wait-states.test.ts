import { expect, test } from "bun:test";
import { parseVariants } from "./new";
import { reachedState, STATES } from "./wait-states";

const resting = { status: "done", phase: "idle", pendingSteers: 0 };

test.each([
  [{}, undefined, STATES, "idle"],
  [{ connection: { state: "connected" } }, undefined, STATES, "idle"],
  [{ connection: { state: "disconnected" } }, undefined, STATES, null],
  [{ pendingSteers: 1 }, undefined, STATES, null],
  [{ phase: "working" }, undefined, STATES, null],
  [{ phase: "needs_input" }, "open", STATES, "needs-input"],
  [{ phase: "needs_input", status: "blocked" }, undefined, ["idle"], null],
  [{ phase: "halted" }, "open", STATES, "halted"],
  [{ phase: "halted" }, undefined, ["idle"], null],
  [{ phase: "plan_ready" }, undefined, STATES, "plan-ready"],
  [{ phase: "working", status: "running" }, "open", STATES, "pr"],
  [{}, "closed", ["pr"], null],
  [{}, "merged", STATES, "done"],
  [{}, "merged", ["pr"], "pr"],
  [{ phase: "finished" }, undefined, STATES, "done"],
  [{ phase: "finished", status: "archived" }, undefined, ["idle"], "done"],
])("%j with the pull request %p, asked for %j, is %p", (session, state, wanted, expected) => {
  expect(reachedState({ ...resting, ...session }, state && { state }, wanted)).toBe(expected);
});

test("variants are a count, or agents with models and efforts", () => {
  expect(parseVariants("3")).toEqual([{}, {}, {}]);
  expect(parseVariants("claude:opus:high, codex:low,local:qwen:7b")).toEqual([
    { agentProvider: "claude", model: "opus", effort: "high" },
    { agentProvider: "codex", effort: "low" },
    { agentProvider: "local", model: "qwen:7b" },
  ]);
  expect(() => parseVariants("claude")).toThrow("count from 2 to 8");
});
