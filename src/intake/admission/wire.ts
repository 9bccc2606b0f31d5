import { z } from "zod";
import { Held, NewTask } from "../../herd/wire";

export const HeldTask = z.object({
  id: z.string(),
  repoPath: z.string(),
  input: NewTask,
  createdAt: z.number(),
  reason: Held.shape.reason.unwrap(),
  waitingFor: z.string().describe("What has to happen for it to start"),
  releaseAt: z.number().nullable().describe("When it is expected to start, where that is known"),
  error: z.string().nullable().describe("Why it did not or cannot start"),
});
export type HeldTask = z.infer<typeof HeldTask>;

declare module "../../base/events" {
  interface Events {
    /** A held task came, went or changed. */
    "held:changed": { count: number };
  }
}
