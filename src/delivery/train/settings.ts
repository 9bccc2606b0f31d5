import { z } from "zod";
import { type Setting, setting } from "../../base/setting";
import { draftMode } from "../pulls/settings";

export const autoMergeEnabled = setting({
  key: "autoMergeEnabled",
  level: "repo",
  schema: z.boolean(),
  default: false,
  group: draftMode.group,
  label: "Merge train",
  help: "Test the ready pull requests of autopilot sessions together, and merge them.",
});

export const trainSettings: Setting[] = [autoMergeEnabled];
