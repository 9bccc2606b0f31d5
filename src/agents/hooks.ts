// claude and codex share one hook protocol.
import { z } from "zod";
import { editedFiles } from "../base/edited-files";
import { programCommand, shellQuote } from "../base/programs";
import { stripControls, truncate } from "../base/text";
import type { HookEvent } from "./provider";

/** Every hook is this command, because claude shows a notice for each HTTP hook that fails. */
export const HOOK_COMMAND = `${shellQuote(programCommand("src/agents/hook-main.ts"))} 2>/dev/null || true`;

/** Leaves room for the command's own timeout, and for building its bundle on first use. */
export const HOOK_TIMEOUT_SECONDS = 15;

export const SHARED_HOOKS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "Stop",
  "SubagentStart",
  "SubagentStop",
  "SessionEnd",
];

const KINDS = new Map<string, HookEvent["kind"]>([
  ["SessionStart", "start"],
  ["UserPromptSubmit", "prompt"],
  ["PreToolUse", "tool-start"],
  ["PostToolUse", "tool-end"],
  ["PostToolUseFailure", "tool-end"],
  ["Stop", "stop"],
  ["StopFailure", "stop"],
  ["SubagentStart", "subagent-start"],
  ["SubagentStop", "subagent-stop"],
  ["SessionEnd", "end"],
]);
const TAKES_CONTEXT = new Set(["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"]);
const MENU_TOOLS = new Set(["AskUserQuestion", "ExitPlanMode", "request_user_input"]);
const EDIT_TOOLS = new Set(["Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"]);
const SUMMARY_FIELDS = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description", "path"];
const SUMMARY_CHARS = 160;

const payloadSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string().regex(/^[\w-]+$/),
  // A thread without one, such as the request for a title, is not the session's conversation.
  transcript_path: z.string().min(1),
  agent_id: z.string().nullish(),
  agent_type: z.string().nullish(),
  prompt: z.string().optional(),
  reason: z.string().nullish(),
  tool_name: z.string().optional(),
  tool_input: z.record(z.string(), z.unknown()).catch({}),
});
type Payload = z.infer<typeof payloadSchema>;

export function readHook(raw: unknown): HookEvent | null {
  const { data: payload } = payloadSchema.safeParse(raw);
  if (!payload) return null;
  const { hook_event_name: name, session_id: id, transcript_path: path, tool_name: tool, agent_id: agent } = payload;
  const kind = kindOf(payload);
  const command = name === "PermissionRequest" ? payload.tool_input.command : undefined;
  return {
    name,
    kind,
    // codex gives a sub-agent's hooks the parent's id, but the sub-agent's transcript.
    conversation: { id, transcriptPath: agent && !path.endsWith(`${id}.jsonl`) ? null : path },
    ...(kind === "prompt" && { prompt: payload.prompt ?? "" }),
    ...(tool && { tool: toolOf(tool, payload.tool_input) }),
    ...(agent && { subagent: { id: agent, type: payload.agent_type ?? "" } }),
    ...(typeof command === "string" && { askedCommand: stripControls(command) }),
    menuAhead: name === "PermissionRequest" || (name === "PreToolUse" && MENU_TOOLS.has(tool ?? "")),
  };
}

function kindOf(payload: Payload): HookEvent["kind"] {
  const kind = KINDS.get(payload.hook_event_name) ?? "other";
  if (payload.agent_id && !/^(tool|subagent)-/.test(kind)) return "other";
  if (kind === "prompt" && payload.prompt?.startsWith("<task-notification>")) return "other";
  if (kind === "end" && (payload.reason === "clear" || payload.reason === "resume")) return "other";
  return kind;
}

function toolOf(name: string, input: Record<string, unknown>): HookEvent["tool"] {
  const edits = EDIT_TOOLS.has(name);
  return { name, summary: summarize(input), edits, ...(edits && { files: editedFiles(input) }) };
}

function summarize(input: Record<string, unknown>): string {
  const text = SUMMARY_FIELDS.map((field) => input[field]).find((value) => typeof value === "string") ?? "";
  const patched = text.startsWith("*** Begin Patch") ? /^\*\*\* \w+ File: (.+)/m.exec(text)?.[1] : undefined;
  const start = (patched ?? text).slice(0, SUMMARY_CHARS * 4);
  return truncate(stripControls(start).replace(/\s+/g, " ").trim(), SUMMARY_CHARS);
}

export function contextReply(event: HookEvent, context: string): Record<string, unknown> | null {
  // What a sub-agent is told never reaches the agent itself.
  if (event.subagent || !TAKES_CONTEXT.has(event.name)) return null;
  return { hookSpecificOutput: { hookEventName: event.name, additionalContext: context } };
}
