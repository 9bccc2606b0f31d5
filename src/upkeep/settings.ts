import { join, resolve } from "node:path";
import { z } from "zod";
import type { Context } from "../base/context";
import { expandHome } from "../base/files";
import { type Setting, setting } from "../base/setting";
import { type RoleSettings, roleSettings } from "../delivery/jobs/settings";

function seededBy(prefix: string, rows: RoleSettings, level: Setting["level"]): RoleSettings {
  const seeded = (name: "cli" | "model" | "effort"): Setting<string> => ({
    ...rows[name],
    level,
    env: `${prefix}_${name.toUpperCase()}`,
  });
  const [cli, model, effort] = [seeded("cli"), seeded("model"), seeded("effort")];
  return { cli, model, effort, rows: [cli, model, effort] };
}

type Words = Pick<Setting, "key" | "env" | "label" | "help">;

const fixed = { level: "env", group: "Upkeep" } as const;
const flag = (words: Words): Setting<boolean> => setting({ ...fixed, ...words, schema: z.boolean(), default: false });
const text = (words: Words): Setting<string> => setting({ ...fixed, ...words, schema: z.string(), default: "" });
const hour = (words: Words, byDefault: number): Setting<number> =>
  setting({ ...fixed, ...words, schema: z.int().min(0).max(23).catch(byDefault), default: byDefault });

export const docAgentEnabled = flag({
  key: "docAgentEnabled",
  env: "SHEPHERD_DOC_AGENT",
  label: "Doc agent",
  help: "Runs the doc agent on repositories that have docs in shepherd.toml. Alone, it only logs what it would publish.",
});

export const docAgentAct = flag({
  key: "docAgentAct",
  env: "SHEPHERD_DOC_AGENT_ACT",
  label: "Doc agent publishes",
  help: "Lets the server push the doc agent's changes and open pull requests for them.",
});

export const docAgentHour = hour(
  {
    key: "docAgentNightlyHour",
    env: "SHEPHERD_DOC_AGENT_NIGHTLY_HOUR",
    label: "Doc agent's hour",
    help: "The local hour of the nightly run.",
  },
  3,
);

export const docAgentSettle = setting({
  ...fixed,
  key: "docAgentSettleSeconds",
  env: "SHEPHERD_DOC_AGENT_SETTLE_SECONDS",
  schema: z.int().min(0).max(86_400),
  default: 120,
  label: "Doc agent's wait",
  help: "How long a green pull request must rest before the doc agent adds to it.",
});

export const docAgentRole = seededBy(
  "SHEPHERD_DOC_AGENT",
  roleSettings("docAgent", "Doc agent", { effort: "low" }),
  "global",
);

export const learningsEnabled = setting({
  key: "learningsEnabled",
  level: "repo",
  schema: z.boolean(),
  default: true,
  group: "Upkeep",
  label: "Learnings",
  help: "Proposes house rules from corrections and findings, and gives the approved ones to new agents.",
});

export const distillerInterval = setting({
  key: "distillerIntervalDays",
  level: "global",
  schema: z.int().min(1).max(14),
  default: 1,
  group: "Upkeep",
  label: "Days between distiller runs",
  help: "A repository is looked at only when it has five signals, and one of them is new.",
});

export const distillerRole = roleSettings("distiller", "Distiller");

export const maintainLoop = flag({
  key: "maintainLoop",
  env: "SHEPHERD_MAINTAIN_LOOP",
  label: "Maintain loop",
  help: "Scores Shepherd's own health each day, and diagnoses a breach. Alone, it publishes nothing.",
});

export const maintainAct = flag({
  key: "maintainAct",
  env: "SHEPHERD_MAINTAIN_ACT",
  label: "Maintain loop files issues",
  help: "Lets the server file a diagnosis as an issue.",
});

export const maintainPr = flag({
  key: "maintainPr",
  env: "SHEPHERD_MAINTAIN_PR",
  label: "Maintain loop opens pull requests",
  help: "Lets the server open a pull request for a verified dead-code fix.",
});

export const maintainRepo = text({
  key: "maintainRepo",
  env: "SHEPHERD_MAINTAIN_REPO",
  label: "Shepherd's own checkout",
  help: "Where the maintain loop measures dead code, and whose forge gets its issues. Without it, breaches are only logged.",
});

export const maintainHour = hour(
  {
    key: "maintainHour",
    env: "SHEPHERD_MAINTAIN_HOUR",
    label: "Maintain loop's hour",
    help: "The local hour of the daily sweep.",
  },
  4,
);

export const maintainThresholds = text({
  key: "maintainThresholds",
  env: "SHEPHERD_MAINTAIN_THRESHOLDS",
  label: "Maintain loop's thresholds",
  help: 'JSON laid over the defaults, such as {"critic_error_rate":{"tier1":0.2}}. A bad value keeps its default.',
});

export const maintainRole = seededBy("SHEPHERD_MAINTAIN", roleSettings("maintain", "Diagnosis"), "env");

const pluginsDir = text({
  key: "pluginsDir",
  env: "SHEPHERD_PLUGINS_DIR",
  label: "Plugins folder",
  help: "Each folder in it is loaded as a plugin when the server starts. By default, plugins beside the database.",
});

export function pluginsFolder({ settings, stateDir }: Context): string {
  return resolve(expandHome(settings.get(pluginsDir) || join(stateDir, "plugins")));
}

export const telemetryConsent = setting({
  key: "telemetryConsent",
  level: "global",
  env: "SHEPHERD_TELEMETRY_CONSENT",
  schema: z.enum(["unset", "granted", "denied"]),
  default: "unset",
  group: "Upkeep",
  label: "Anonymous usage figures",
  help: "Nothing is sent unless this is granted, an Aptabase key is set and DO_NOT_TRACK is not.",
});

export const aptabaseKey = text({
  key: "aptabaseAppKey",
  env: "SHEPHERD_APTABASE_APP_KEY",
  label: "Aptabase key",
  help: "The App-Key that usage figures go to. There is no default.",
});

export const aptabaseHost = text({
  key: "aptabaseHost",
  env: "SHEPHERD_APTABASE_HOST",
  label: "Aptabase host",
  help: "The URL of a self-hosted Aptabase. Keys of the EU and US regions need none.",
});

export const operatorLanguage = setting({
  key: "operatorLanguage",
  level: "global",
  env: "SHEPHERD_OPERATOR_LANGUAGE",
  schema: z.enum(["en", "de"]),
  default: "en",
  group: "Upkeep",
  label: "Agents' language",
  help: "The language in which agents write to you. Code, commits, issues and pull requests keep their own.",
});

export const upkeepSettings: Setting[] = [
  docAgentEnabled,
  docAgentAct,
  docAgentHour,
  docAgentSettle,
  ...docAgentRole.rows,
  learningsEnabled,
  distillerInterval,
  ...distillerRole.rows,
  maintainLoop,
  maintainAct,
  maintainPr,
  maintainRepo,
  maintainHour,
  maintainThresholds,
  ...maintainRole.rows,
  pluginsDir,
  telemetryConsent,
  aptabaseKey,
  aptabaseHost,
  operatorLanguage,
];
