import { z } from "zod";
import { AgentText, NewTask } from "../../herd/wire";
import { EVERY_DAY, MAX_TIMES, parseTime } from "./cadence";

const Time = z.string().refine((text) => parseTime(text) !== null, "is not a time of day as HH:MM");

export const ScheduleInput = z.strictObject({
  repoPath: z.string().min(1),
  name: z.string().trim().min(1).max(80),
  prompt: AgentText,
  days: z.int().min(1).max(EVERY_DAY).optional().describe("A bit mask, from Monday = 1 to Sunday = 64; by default all"),
  times: z.array(Time).min(1).max(MAX_TIMES).describe("Server-local, as HH:MM"),
  enabled: z.boolean().optional(),
  launch: NewTask.pick({
    agentProvider: true,
    model: true,
    effort: true,
    autopilotEnabled: true,
    planGateEnabled: true,
    baseBranch: true,
  })
    .optional()
    .describe("What is left out is resolved at each firing"),
});
export type ScheduleInput = z.infer<typeof ScheduleInput>;

export const Run = z.object({
  id: z.string().describe("Also the id of its held task and of its session"),
  scheduleId: z.string(),
  slotKey: z.string().describe("The local time that it is for, or `manual:` and its id"),
  outcome: z.enum(["claimed", "spawned", "held", "discarded", "noop", "skipped:overlap", "skipped:stale", "error"]),
  sessionId: z.string().nullable(),
  reason: z.string().nullable().describe("Why it was skipped or failed; for `noop`, the agent's summary"),
  at: z.number(),
});
export type Run = z.infer<typeof Run>;

export const Schedule = ScheduleInput.required().extend({
  id: z.string(),
  nextAt: z.number().nullable(),
  lastRun: Run.nullable(),
});
export type Schedule = z.infer<typeof Schedule>;

declare module "../../base/events" {
  interface Events {
    /** The schedule, or one of its runs. */
    "schedule:changed": { scheduleId: string };
  }
}
