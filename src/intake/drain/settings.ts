import { z } from "zod";
import { type Setting, setting } from "../../base/setting";

const group = "Drain";
/** More agents than this in one repository mostly make conflicts. */
const MOST_AT_ONCE = 20;

export const autoDrainEnabled = setting({
  key: "autoDrainEnabled",
  level: "repo",
  schema: z.boolean(),
  default: false,
  group,
  label: "Drain",
  help: "Start a task for each labelled issue, under the autonomous sandbox profile.",
});

export const autoLabel = setting({
  key: "autoLabel",
  level: "repo",
  schema: z
    .string()
    .trim()
    .min(1)
    .max(50)
    .regex(/^[^,]*$/, "must be one label, with no comma"),
  default: "shepherd:auto",
  group,
  label: "Label",
  help: "The drain takes the open issues that carry it.",
});

export const maxAuto = setting({
  key: "maxAuto",
  level: "repo",
  schema: z
    .int()
    .min(1)
    .overwrite((count) => Math.min(count, MOST_AT_ONCE)),
  default: 1,
  group,
  label: "Tasks at once",
  help: `How many of the drain's or an epic's tasks run at a time, up to ${MOST_AT_ONCE}.`,
});

export const usageCeilingPct = setting({
  key: "usageCeilingPct",
  level: "repo",
  schema: z.number().min(0).max(100),
  default: 80,
  group,
  label: "Usage ceiling",
  help: "The drain starts nothing once this percentage of the agent's 5-hour or weekly allowance is used.",
});

export const trustIssueAuthors = setting({
  key: "trustIssueAuthors",
  level: "env",
  env: "SHEPHERD_TRUST_ISSUE_AUTHORS",
  schema: z.boolean(),
  default: false,
  group,
  label: "Trust issue authors on Gitea",
  help: "Gitea does not say who an author is to a repository, so the drain starts nothing there without this. It changes nothing on GitHub.",
});

export const trimAutoContext = setting({
  key: "trimAutoContext",
  level: "env",
  env: "SHEPHERD_TRIM_AUTO_CONTEXT",
  schema: z.boolean(),
  default: true,
  group,
  label: "Trim the context of drained tasks",
  help: "Claude Code then loads neither its bundled skills nor your own skills and plugins. The repository's skills stay.",
});

export const drainSettings: Setting[] = [
  autoDrainEnabled,
  autoLabel,
  maxAuto,
  usageCeilingPct,
  trustIssueAuthors,
  trimAutoContext,
];
