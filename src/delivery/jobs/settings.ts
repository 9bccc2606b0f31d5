import { z } from "zod";
import { type Setting, setting } from "../../base/setting";
import { defaultEffort } from "../../herd/settings";

const word = z.string().trim().min(1).max(200);

export interface RoleSettings {
  cli: Setting<string>;
  model: Setting<string>;
  effort: Setting<string>;
  /** All three, for the settings table. */
  rows: Setting[];
}

/** `<role>Cli`, `<role>Model` and `<role>Effort`. `label` names the role at the start of a sentence. */
export function roleSettings(
  role: string,
  label: string,
  defaults: { cli?: string; model?: string; effort?: string } = {},
): RoleSettings {
  const shared = { level: "global", group: "Roles" } as const;
  const cli = setting({
    ...shared,
    key: `${role}Cli`,
    schema: z.enum(["inherit", "claude", "codex"]) as z.ZodType<string>,
    default: defaults.cli ?? "inherit",
    label: `${label}: agent`,
    help: "inherit uses the agent of the session, or else the default agent.",
  });
  const model = setting({
    ...shared,
    key: `${role}Model`,
    schema: word,
    default: defaults.model ?? "default",
    label: `${label}: model`,
    help: "A model of that agent. default leaves the choice to the agent.",
  });
  const effort = setting({
    ...shared,
    key: `${role}Effort`,
    schema: defaultEffort.schema as z.ZodType<string>,
    default: defaults.effort ?? "default",
    label: `${label}: effort`,
    help: "Reasoning effort, if the model offers this level. default leaves the choice to the agent.",
  });
  return { cli, model, effort, rows: [cli, model, effort] };
}

export const maxJobs = setting({
  key: "maxConcurrentJobs",
  level: "global",
  env: "SHEPHERD_MAX_JOBS",
  schema: z.int().min(1).max(64),
  default: 4,
  group: "Roles",
  label: "Jobs at once",
  help: "How many reviews and other role runs may run together. The rest wait in order.",
});
