import { z } from "zod";
import { type Setting, setting } from "../../base/setting";

const shared = { level: "global", group: "Usage" } as const;
const percent = z.number().min(0).max(100);

export const holdEnabled = setting({
  ...shared,
  key: "usageHoldEnabled",
  env: "SHEPHERD_USAGE_HOLD_ENABLED",
  schema: z.boolean(),
  default: true,
  label: "Hold new tasks while usage is high",
  help: "Turning it off starts every task that is held for usage.",
});

export const holdPercent = setting({
  ...shared,
  key: "usageHoldPct",
  env: "SHEPHERD_USAGE_HOLD_PCT",
  schema: percent,
  default: 80,
  label: "Hold from, %",
  help: "Of the 5-hour or the weekly window of the task's agent, whichever is higher.",
});

export const autoRelease = setting({
  ...shared,
  key: "usageHoldAutoRelease",
  env: "SHEPHERD_USAGE_HOLD_AUTO_RELEASE",
  schema: z.boolean(),
  default: true,
  label: "Start held tasks when usage falls",
  help: "Otherwise each waits until you start or discard it.",
});

export const downgradeEnabled = setting({
  ...shared,
  key: "usageDowngradeEnabled",
  env: "SHEPHERD_USAGE_DOWNGRADE_ENABLED",
  schema: z.boolean(),
  default: false,
  label: "Use a cheaper model while usage is high",
  help: "For new sessions and role runs. Those under way keep their model.",
});

export const downgradePercent = setting({
  ...shared,
  key: "usageDowngradePct",
  env: "SHEPHERD_USAGE_DOWNGRADE_PCT",
  schema: percent,
  default: 70,
  label: "Downgrade from, %",
  help: "Keep it below the hold, so that work first gets cheaper and only then waits.",
});

export const downgradeModel = setting({
  ...shared,
  key: "usageDowngradeModel",
  env: "SHEPHERD_USAGE_DOWNGRADE_MODEL",
  schema: z.string().trim().min(1).max(200),
  default: "haiku",
  label: "The cheaper model",
  help: "It applies to the agent that has this model. auto and default leave the choice to every agent.",
});

export const usageSettings: Setting[] = [
  holdEnabled,
  holdPercent,
  autoRelease,
  downgradeEnabled,
  downgradePercent,
  downgradeModel,
];
