// Edits Codex's config.toml as text, so that comments and layout stay. An edit counts only if the result parses to
// exactly what was meant, which rules out look-alikes such as `[features]` inside a string.
import { parse as parseToml, TomlError } from "smol-toml";
import { HOOK_NAME, type HookEditor, isTable, namesHook, oddShape, type Table } from "./editor";

const EVENTS = ["UserPromptSubmit", "SessionStart", "PreToolUse"];
const TIMEOUT_SECONDS = 20;
const MARK = " # added by Shepherd";

function parse(text: string): Table {
  try {
    return parseToml(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw oddShape(`it is not TOML (line ${error.line}: ${error.message.split("\n")[0]})`);
  }
}

function means(text: string, wanted: Table): boolean {
  try {
    return Bun.deepEquals(parse(text), wanted);
  } catch {
    return false;
  }
}

const append = (text: string, block: string): string =>
  `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}\n${block}`;

function enableHooks(text: string): string {
  const config = parse(text);
  const { features = {} } = config;
  if (!isTable(features)) throw oddShape("its `features` is not a table");
  if (features.hooks === true) return text;
  if (features.hooks !== undefined) throw oddShape("it turns hooks off with `features.hooks`");
  const after = (pattern: RegExp, added: string): string[] =>
    Array.from(
      text.matchAll(pattern),
      ({ 0: match, index }) => text.slice(0, index + match.length) + added + text.slice(index + match.length),
    );
  const enabled = [
    ...after(/^\s*\[\s*["']?features["']?\s*\][^\n]*/gm, `\nhooks = true${MARK}`),
    append(text, `[features]${MARK}\nhooks = true${MARK}\n`),
    `features.hooks = true${MARK}\n${text}`,
    ...after(/^\s*features\s*=\s*\{/gm, Object.keys(features).length > 0 ? " hooks = true," : "hooks = true"),
  ].find((candidate) => means(candidate, { ...config, features: { ...features, hooks: true } }));
  if (enabled === undefined) throw oddShape("its `features` cannot be added to");
  return enabled;
}

function addHandlers(original: string, command: string, events: string[]): string {
  let text = enableHooks(original);
  const config = parse(text);
  const hooks = (config.hooks ??= {});
  for (const event of events) {
    const entries = isTable(hooks) && (hooks[event] ??= []);
    if (!Array.isArray(entries)) throw oddShape(`its \`hooks.${event}\` is not a list of tables`);
    const matcher = event === "PreToolUse" ? "*" : undefined;
    entries.push({ matcher, hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] });
    const handler = `type = "command"\ncommand = ${JSON.stringify(command)}\ntimeout = ${TIMEOUT_SECONDS}\n`;
    text = append(text, `[[hooks.${event}]]\n${matcher ? 'matcher = "*"\n' : ""}[[hooks.${event}.hooks]]\n${handler}`);
  }
  if (!means(text, config)) throw oddShape("its `hooks` are written in a form that cannot be added to");
  return text;
}

function groups(config: Table): [event: string, group: Table][] {
  const events = Object.entries(isTable(config.hooks) ? config.hooks : {});
  return events.flatMap(([event, list]) =>
    Array.isArray(list) ? list.filter(isTable).map((group): [string, Table] => [event, group]) : [],
  );
}

const handlersOf = (group: Table): unknown[] => (Array.isArray(group.hooks) ? group.hooks : [group]);

/** All that a file says, apart from our hook. */
function apartFromHook(config: Table): unknown {
  const others = groups(config).flatMap(([event, group]) =>
    handlersOf(group).flatMap((handler) => (namesHook(handler) ? [] : [[event, group.matcher, handler]])),
  );
  const settings = Object.entries(isTable(config.hooks) ? config.hooks : {}).filter(
    ([, value]) => !Array.isArray(value),
  );
  return [{ ...config, hooks: undefined }, others, settings];
}

const KEYS = String.raw`(?:[ \t]*[\w"'][^\n]*(?:\n|$))*`;
const HANDLER = new RegExp(String.raw`^[ \t]*\[\[hooks\.\w+\.hooks\]\][^\n]*\n${KEYS}`, "gm");
const GROUP = new RegExp(
  String.raw`(?:^\n)?^[ \t]*\[\[hooks\.\w+\]\][^\n]*\n${KEYS}(?:\s*\[\[hooks\.\w+\.hooks\]\][^\n]*\n${KEYS})*`,
  "gm",
);

function removeHandlers(text: string): string {
  const config = parse(text);
  if (!groups(config).some(([, group]) => handlersOf(group).some(namesHook))) return text;
  const removed = text.replace(GROUP, (group) => {
    if (!group.includes(HOOK_NAME)) return group;
    const rest = group.replace(HANDLER, (handler) => (handler.includes(HOOK_NAME) ? "" : handler));
    return rest.includes(".hooks]]") ? rest : "";
  });
  const result = parse(removed);
  if (
    groups(result).some(([, group]) => handlersOf(group).some(namesHook)) ||
    !Bun.deepEquals(apartFromHook(result), apartFromHook(config))
  ) {
    throw oddShape(`its hooks are written in a form that cannot be edited safely; take ${HOOK_NAME} out by hand`);
  }
  if (groups(result).length > 0) return removed;
  // No hook is left, so the switch that we added goes too.
  const switchedOff = removed.replace(new RegExp(String.raw`^(features\.)?hooks = true${MARK}\n`, "m"), "");
  return switchedOff.replace(new RegExp(String.raw`\n\[features\]${MARK}\n(?=\s*\[|\s*$)`), "");
}

export const codexEditor: HookEditor = {
  add: (text, command) => addHandlers(text, command, EVENTS),
  remove: removeHandlers,
};

/** Completes the lone UserPromptSubmit block of an early @korso/shepherd. Anything else is left as it is. */
export function migrateLegacyCodex(text: string, command: string): string {
  const ours = groups(parse(text)).filter(([, group]) => handlersOf(group).some(namesHook));
  const [event, group] = ours[0] ?? [];
  const isLegacy = ours.length === 1 && event === EVENTS[0] && group && handlersOf(group).length === 1;
  return isLegacy ? addHandlers(text, command, EVENTS.slice(1)) : text;
}
