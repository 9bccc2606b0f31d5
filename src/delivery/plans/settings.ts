import { z } from "zod";
import { type Setting, setting } from "../../base/setting";
import { roleSettings } from "../jobs/settings";

export const planGateEnabled = setting({
  key: "planGateEnabled",
  level: "repo",
  schema: z.boolean(),
  default: false,
  group: "Gates",
  label: "Plan gate",
  help: "New sessions write a plan, and start on the code only once a reviewer has approved it.",
});

export const planReviewCap = setting({
  key: "planReviewCyclesCap",
  level: "global",
  schema: z.int().min(1).max(12),
  default: 5,
  group: "Gates",
  label: "Plan review rounds",
  help: "How often a plan's findings go back to the agent before the session waits for you.",
});

export const planner = roleSettings("planner", "Plan reviewer");

export const planSettings: Setting[] = [planGateEnabled, planReviewCap, ...planner.rows];
