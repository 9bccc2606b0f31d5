// `shepherd-inbox-hook [inbox]`. It runs before every tool call of an agent, so it loads little, uses no network,
// prints nothing when there is nothing to say, and always exits 0.
import { readFileSync, writeSync } from "node:fs";
import { editedFiles } from "../../base/edited-files";
import { errorCode } from "../../base/errors";
import { brief } from "./briefing";
import { attempt, inboxDir } from "./local-files";

interface Payload {
  hook_event_name?: string;
  cwd?: string;
  session_id?: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  /** Set within a subagent. */
  agent_id?: string;
  cursor_version?: string;
  workspace_roots?: string[];
}

/** The events whose output reaches the model. On any other, a message would be used up unseen. */
const HEARD_EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"];
const EDIT_TOOLS = ["Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch"];

function print(text: string): void {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray(writeSync(1, rest));
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}

async function main(): Promise<void> {
  const payload: Payload = attempt(() => JSON.parse(new TextDecoder().decode(readFileSync(0)))) ?? {};
  // The herd speaks for its own sessions.
  if (process.env.SHEPHERD_SESSION_ID) return;
  const isCursor = Boolean(payload.cursor_version ?? payload.workspace_roots);
  const event = payload.hook_event_name ?? (isCursor ? "beforeSubmitPrompt" : "PreToolUse");
  if (isCursor ? event !== "beforeSubmitPrompt" : !HEARD_EVENTS.includes(event)) return;
  const isEdit = event === "PreToolUse" && EDIT_TOOLS.includes(payload.tool_name ?? "");
  const cwd = payload.workspace_roots?.[0] ?? payload.cwd ?? process.cwd();
  const { text, settle } = await brief({
    inbox: inboxDir(process.argv[2]),
    cwd,
    asker: {
      pid: Number(process.env.SHEPHERD_HOOK_PARENT) || process.ppid,
      depth: isCursor ? 2 : 1,
      folders: [cwd, process.env.CLAUDE_PROJECT_DIR ?? cwd],
      thread: payload.session_id,
    },
    edits: isEdit ? editedFiles(payload.tool_input) : [],
    // What a subagent is told ends with it.
    remindsToLink: !payload.agent_id && (isEdit || !payload.tool_name),
    takesMail: !payload.agent_id,
  });
  if (!text) return;
  const reply = isCursor
    ? { continue: true, additionalContext: text }
    : { hookSpecificOutput: { hookEventName: event, additionalContext: text } };
  settle(attempt(() => (print(`${JSON.stringify(reply)}\n`), true)) ?? false);
}

main().catch(() => undefined);
