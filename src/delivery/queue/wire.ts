import { z } from "zod";

export const StepStatus = z.enum(["pending", "active", "done", "skipped"]);
export type StepStatus = z.infer<typeof StepStatus>;

export const QueueStep = z.object({
  id: z.string(),
  title: z.string(),
  detail: z.string(),
  status: StepStatus,
  position: z.number(),
});
export type QueueStep = z.infer<typeof QueueStep>;

export const Queue = z.object({
  sessionId: z.string(),
  approved: z.boolean(),
  approvalKind: z.enum(["auto", "operator"]).optional(),
  steps: z.array(QueueStep),
});
export type Queue = z.infer<typeof Queue>;

const NewStep = z.object({
  id: z.string().min(1).max(200).optional().describe("Give the id of a step to keep it, with its status"),
  title: z.string().trim().min(1).max(200),
  detail: z.string().max(4000).optional(),
  status: StepStatus.optional(),
});
export type NewStep = z.infer<typeof NewStep>;

export const NewSteps = z.object({
  steps: z
    .array(NewStep)
    .max(100)
    .refine((steps) => {
      const ids = steps.flatMap(({ id }) => id ?? []);
      return new Set(ids).size === ids.length;
    }, "two steps have the same id"),
});

declare module "../../base/events" {
  interface Events {
    "queue:update": Queue;
  }
}
