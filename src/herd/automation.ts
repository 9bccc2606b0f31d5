// The facts of a session that the features above the herd keep. They are stored and published with its record.
import { z } from "zod";

const override = z.boolean().nullable().default(null).describe("Null follows the repository");
const off = z.boolean().default(false);

export const Automation = z.object({
  planGateEnabled: override,
  autopilotEnabled: override,
  autoMergeEnabled: override,
  research: off.describe("Its deliverable is an answer, not a pull request"),
  epicAuthoring: off.describe("Its deliverable is the draft of an epic"),
  landingRepair: off.describe("It mends the checks of an epic's landing pull request"),
  auto: off.describe("Started by the drain"),
  issueNumber: z.number().nullable().default(null),
  epicParent: z.number().nullable().default(null),
  planPhase: z.enum(["planning", "executing"]).nullable().default(null).describe("Null when there is no plan gate"),
  autopilotStepCount: z.number().default(0),
  autopilotPaused: off,
  autopilotComplete: off,
  autopilotQuestion: z.string().nullable().default(null).describe("What it handed back, or its summary when complete"),
  readyToMerge: off,
  autoMergeRebaseCount: z.number().default(0),
  mergingSince: z.number().nullable().default(null),
  mergingTrainId: z.string().nullable().default(null),
  mergingPrNumber: z.number().nullable().default(null),
  mergeTrainPrs: z.array(z.number()).nullable().default(null),
  manualSteps: z.array(z.object({ id: z.string(), text: z.string(), postMerge: z.boolean() })).default([]),
  manualStepsAckedAt: z.number().nullable().default(null),
});
export type Automation = z.infer<typeof Automation>;

export const NO_AUTOMATION: Automation = Automation.parse({});

/** Those of them that a new task may ask for. */
export const AutomationRequest = z.object({
  planGateEnabled: z.boolean().nullish(),
  autopilotEnabled: z.boolean().nullish(),
  research: z.boolean().optional(),
  epicAuthoring: z.boolean().optional(),
  mergeTrainPrs: z.array(z.number().int().positive()).min(1).max(100).optional(),
});
