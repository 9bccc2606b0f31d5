// Adds the hook to, and takes it out of, the JSON settings of Claude Code and Cursor.
import { errorMessage } from "../../base/errors";
import { type HookEditor, isTable, namesHook, oddShape, type Table } from "./editor";

function parse(text: string): { root: Table; hooks: Table } {
  let root: unknown;
  try {
    root = text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    throw oddShape(`it is not JSON (${errorMessage(error)})`);
  }
  if (!isTable(root)) throw oddShape("it is not a JSON object");
  const { hooks = {} } = root;
  if (!isTable(hooks)) throw oddShape('its "hooks" is not an object');
  return { root, hooks };
}

/** With the indentation that the file had. */
function print(root: Table, original: string): string {
  return `${JSON.stringify(root, null, /^[ \t]+(?=")/m.exec(original)?.[0] ?? 2)}\n`;
}

/** Claude Code groups its handlers, and a group may hold the user's own too. */
function withoutHook(entry: unknown): unknown[] {
  if (namesHook(entry)) return [];
  if (!isTable(entry) || !Array.isArray(entry.hooks) || !entry.hooks.some(namesHook)) return [entry];
  const hooks = entry.hooks.filter((handler) => !namesHook(handler));
  return hooks.length > 0 ? [{ ...entry, hooks }] : [];
}

function jsonEditor(
  events: string[],
  entryFor: (event: string, command: string) => Table,
  required: Table = {},
): HookEditor {
  return {
    add(text, command) {
      const { root, hooks } = parse(text);
      for (const [key, value] of Object.entries(required)) {
        if ((root[key] ??= value) !== value) throw oddShape(`its "${key}" is not ${value}`);
      }
      for (const event of events) {
        const { [event]: entries = [] } = hooks;
        if (!Array.isArray(entries)) throw oddShape(`its "hooks.${event}" is not a list`);
        hooks[event] = [...entries, entryFor(event, command)];
      }
      return print({ ...root, hooks }, text);
    },
    remove(text) {
      const { root, hooks } = parse(text);
      const before = JSON.stringify(hooks);
      for (const [event, entries] of Object.entries(hooks)) {
        if (!Array.isArray(entries) || entries.length === 0) continue;
        const kept = entries.flatMap(withoutHook);
        hooks[event] = kept.length > 0 ? kept : undefined;
      }
      const after = JSON.stringify(hooks);
      return after === before
        ? text
        : print({ ...root, hooks: after === "{}" && !required.version ? undefined : hooks }, text);
    },
  };
}

export const claudeEditor: HookEditor = jsonEditor(
  ["SessionStart", "UserPromptSubmit", "PreToolUse"],
  (event, command) => ({
    ...(event === "PreToolUse" && { matcher: "*" }),
    hooks: [{ type: "command", command }],
  }),
);

/** Its one event whose output is known to reach the model. */
export const cursorEditor: HookEditor = jsonEditor(["beforeSubmitPrompt"], (_, command) => ({ command }), {
  version: 1,
});
