import { z } from "zod";

export const DrainStatus = z.object({
  repoPath: z.string(),
  enabled: z.boolean(),
  paused: z.boolean(),
  reason: z
    .enum([
      "disabled",
      "blocked",
      "changes_requested",
      "error",
      "epic_base_unavailable",
      "cap",
      "awaiting_signoff",
      "usage",
      "reading",
      "forge_error",
      "start_delayed",
      "skipped",
      "empty",
      "awaiting_approval",
    ])
    .nullable()
    .describe("Why nothing starts. Null while a task is being started"),
  detail: z.string().nullable(),
  queued: z.number().nullable().describe("Null while the forge cannot be read"),
  inFlight: z.number(),
  max: z.number(),
  epicParent: z.number().nullable(),
  skipped: z.array(z.object({ number: z.number(), reason: z.string() })),
});
export type DrainStatus = z.infer<typeof DrainStatus>;

export const Queued = z.object({ number: z.number(), title: z.string(), url: z.string() });
export type Queued = z.infer<typeof Queued>;

declare module "../../base/events" {
  interface Events {
    "drain:status": DrainStatus;
    "repo:untrusted-author": { repoPath: string; issue: number };
  }
}
