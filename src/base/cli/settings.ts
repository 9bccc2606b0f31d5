// What `settings` and `repo-config` share.
import type { z } from "zod";
import type { Route } from "../routes";
import type { SettingInfo } from "../setting";
import { textArgument } from "./arguments";
import { usage } from "./exit";
import { fields } from "./output";

export interface SettingsTableApi {
  "GET /api/settings/table": Route<z.ZodUndefined, z.ZodUndefined, z.ZodArray<typeof SettingInfo>>;
}

export function settingsText(values: Record<string, unknown>): string {
  const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return fields(Object.fromEntries(Object.entries(values).map(([key, value]) => [key, show(value)])));
}

export function findSetting(table: SettingInfo[], level: "global" | "repo", key: string): SettingInfo {
  const rows = table.filter((row) => row.key === key);
  const row = rows.find((candidate) => candidate.level === level) ?? rows[0];
  if (row?.level === level) return row;
  if (row?.level === "env") throw usage(`${key} is fixed while the server runs. Set ${row.env} and restart it.`);
  if (row) throw usage(`${key} is set with \`shepherd ${row.level === "repo" ? "repo-config" : "settings"} set\`.`);
  const known = table.filter((candidate) => candidate.level === level).map((candidate) => candidate.key);
  throw usage(`There is no setting "${key}". Known: ${known.join(", ")}.`);
}

/** A JSON literal where the argument is one, else plain text. Null clears the key. */
export async function settingValue(row: SettingInfo, argument: string): Promise<unknown> {
  if (argument === "null") return null;
  if (row.secret && argument !== "-") {
    throw usage(`${row.key} is read only from stdin, to keep it out of your history: pass - as the value.`);
  }
  const text = argument === "-" ? await textArgument(argument, "value") : argument;
  if (row.secret) return text.trim();
  const value = literal(text);
  const hasType = (Array.isArray(value) ? "list" : typeof value) === row.type;
  if (value === null || (hasType && (row.choices?.includes(String(value)) ?? true))) return value;
  // A model may well be called 5.5.
  if (row.type === "string" && typeof value === "number" && !row.choices) return text;
  const wanted = { boolean: "true or false", number: "a number", string: "text", list: `a list, such as '["a", "b"]'` };
  throw usage(`${row.key} takes ${row.choices ? `one of ${row.choices.join(", ")}` : wanted[row.type]}, not ${text}.`);
}

function literal(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
