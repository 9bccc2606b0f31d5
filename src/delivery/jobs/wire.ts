import { z } from "zod";
import { SandboxProfile, Session } from "../../herd/wire";

export const JobView = z.object({
  id: z.string(),
  role: z.string(),
  sessionId: z.string().nullable(),
  repoPath: z.string(),
  state: z.enum(["queued", "running", "done", "failed"]),
  profile: SandboxProfile,
  provider: z.string(),
  model: z.string().nullable(),
  effort: z.string().nullable(),
  createdAt: z.number(),
  startedAt: z.number().nullable(),
  endedAt: z.number().nullable(),
  tokens: Session.shape.tokens.describe("Null when unknown"),
  failure: z.object({ code: z.string(), message: z.string(), output: z.string() }).optional(),
});
export type JobView = z.infer<typeof JobView>;

declare module "../../base/events" {
  interface Events {
    "job:changed": { jobId: string; role: string; sessionId: string | null; state: JobView["state"] | "cancelled" };
  }
}
