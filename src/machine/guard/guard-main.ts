// `guard-main.ts <worktree> [<prefix for heavy commands>]`: the PreToolUse hook on the shell tool. It asks no server.
import { judge, withPrefix } from "./judge";

interface ToolCall {
  cwd?: string;
  permission_mode?: string;
  tool_input?: { command?: unknown };
}

async function decide(): Promise<object | null> {
  const [worktree = "", prefix = ""] = process.argv.slice(2);
  const { cwd = worktree, permission_mode: mode, tool_input: input }: ToolCall = await Bun.stdin.json();
  if (typeof input?.command !== "string") return null;
  const { refusal, heavyAt } = await judge(input.command, { cwd, worktree, env: process.env });
  if (refusal) return { permissionDecision: "deny", permissionDecisionReason: refusal };
  // A rewritten command would no longer match the user's own permission rules. The PATH shims route it then.
  if (!prefix || heavyAt.length === 0 || mode !== "bypassPermissions") return null;
  return { updatedInput: { ...input, command: withPrefix(input.command, heavyAt, prefix) } };
}

void decide().then(
  (reply) => reply && console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", ...reply } })),
);
