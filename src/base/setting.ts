// One row of the settings table. It gives env parsing, storage, `settings set`, the HUD's form and the reference page.
import { z } from "zod";

export interface Setting<T = unknown> {
  /** The wire name. */
  key: string;
  /** `global` and `repo` values are stored and can be changed live; `env` values are fixed when the server starts. */
  level: "global" | "repo" | "env";
  /** The variable that gives the value while none is stored. */
  env?: string;
  schema: z.ZodType<T>;
  default: T;
  /** The section of the form and of the reference page. */
  group: string;
  label: string;
  help: string;
  /** Never reported, and never passed on to an agent. */
  secret?: boolean;
  /** For a stored secret: the field that says whether one is set. */
  reportedAs?: string;
  /** Why the value cannot stand beside the others as they would then be; null if it can. */
  clash?(get: (key: string) => unknown): string | null;
  /** For a `repo` setting whose default is a server-wide one. */
  inherits?: Setting<T>;
}

export function setting<T>(row: Omit<Setting<T>, "default"> & { default: NoInfer<T> }): Setting<T> {
  return row;
}

/** What a client needs to check a value and to draw its field. */
export const SettingInfo = z.object({
  key: z.string(),
  level: z.enum(["global", "repo", "env"]),
  env: z.string().optional(),
  group: z.string(),
  label: z.string(),
  help: z.string(),
  secret: z.boolean(),
  reportedAs: z.string().optional(),
  default: z.unknown(),
  type: z.enum(["boolean", "number", "string", "list"]),
  choices: z.array(z.string()).optional(),
  minimum: z.number().optional(),
  maximum: z.number().optional(),
});
export type SettingInfo = z.infer<typeof SettingInfo>;

const TYPES = { boolean: "boolean", number: "number", integer: "number", array: "list" } as const;

export function describeSetting(row: Setting): SettingInfo {
  const { key, level, env, group, label, help, secret = false, reportedAs } = row;
  const inner = row.schema instanceof z.ZodNullable ? row.schema.unwrap() : row.schema;
  const { type, enum: choices, minimum, maximum } = z.toJSONSchema(inner, { io: "input" });
  return {
    key,
    level,
    env,
    group,
    label,
    help,
    secret,
    reportedAs,
    minimum,
    maximum,
    default: row.default,
    type: TYPES[type as keyof typeof TYPES] ?? "string",
    choices: choices?.map(String),
  };
}

/** An environment variable's text as the setting's type. Text that fits none is left for the schema to refuse. */
export function fromEnvText(row: Setting, text: string): unknown {
  switch (describeSetting(row).type) {
    case "boolean":
      return z.stringbool().safeParse(text.trim()).data ?? text;
    case "number":
      return Number.isNaN(Number(text)) ? text : Number(text);
    case "list":
      return text.split(/[\s,]+/).filter(Boolean);
    case "string":
      return row.secret ? text : text.trim();
  }
}
