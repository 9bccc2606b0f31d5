import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../src/agents/claude/claude";
import { makeWorld } from "./harness";

test("claude asks the tool guard before a command, also without Shepherd's hooks", async () => {
  await using world = await makeWorld(claude);
  const verdict = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "Guarded" };
  const toolGuard = ["echo", JSON.stringify({ hookSpecificOutput: verdict })];
  const agent = await world.start({ toolGuard, hooksUrl: null, bypassPermissions: true });
  await agent.turn("RUN: touch made");
  expect(world.lastRequest()).toContain("Guarded");
  expect(existsSync(join(world.cwd, "made"))).toBe(false);
});
