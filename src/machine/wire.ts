// What the care of the machine puts on the wire. Times are epoch milliseconds.
import { z } from "zod";

export const Backup = z.object({ name: z.string(), at: z.number(), bytes: z.number() });
export type Backup = z.infer<typeof Backup>;

export const Backups = z.object({ dir: z.string(), backups: z.array(Backup).describe("Newest first") });
export type Backups = z.infer<typeof Backups>;

export const Check = z.object({
  id: z.string(),
  label: z.string(),
  state: z.enum(["ok", "optional", "warning", "error"]),
  hintKey: z.string(),
  hint: z.string().describe("What was found, in words"),
  remediation: z.string().optional().describe("What the fix does"),
  fixActionKey: z.string().optional().describe("Present when the server can run the fix"),
});
export type Check = z.infer<typeof Check>;

export const Diagnostics = z.object({
  generatedAt: z.number(),
  overall: z.enum(["ok", "warning", "error"]),
  checks: z.array(Check),
});
export type Diagnostics = z.infer<typeof Diagnostics>;

export const SlotRequest = z.discriminatedUnion("op", [
  z.object({ op: z.literal("acquire"), command: z.string().min(1).max(131_072), cwd: z.string().max(4096) }),
  z.object({ op: z.literal("started"), jobId: z.string(), pgid: z.int().min(2) }),
  z.object({ op: z.literal("finished"), jobId: z.string(), exitCode: z.int() }),
]);
export type SlotRequest = z.infer<typeof SlotRequest>;

export const SlotDecision = z.discriminatedUnion("decision", [
  z.object({ decision: z.literal("run"), jobId: z.string().optional(), unmanaged: z.literal(true).optional() }),
  z.object({
    decision: z.literal("queued"),
    jobId: z.string().nullable().describe("Null for the operator, who keeps no place"),
    position: z.number(),
    total: z.number(),
    etaMs: z.number().nullable(),
    reason: z.enum(["slot", "pressure"]),
    message: z.string(),
  }),
]);
export type SlotDecision = z.infer<typeof SlotDecision>;

export const JobState = z.enum(["queued", "offered", "running", "lingering", "done", "dropped"]);
export type JobState = z.infer<typeof JobState>;

const JobPlace = z.object({
  id: z.string(),
  sessionId: z.string().nullable().describe("Null for the operator"),
  state: JobState,
  since: z.number(),
});

export const SlotStatus = z.object({
  slots: z.number().describe("0 when there is no limit"),
  pressure: z.boolean().describe("Memory is short, so nothing is admitted"),
  jobs: z.array(JobPlace.extend({ command: z.string(), estimateMs: z.number().nullable() })).describe("Oldest first"),
});
export type SlotStatus = z.infer<typeof SlotStatus>;

export const Preview = z.object({
  previewPort: z.number(),
  devPort: z.number(),
  serve: z.enum(["ok", "failed"]).optional().describe("The Tailscale mapping, where one was tried"),
  tailnetUrl: z.string().optional(),
  openMode: z.enum(["ask", "inline", "tab"]),
});
export type Preview = z.infer<typeof Preview>;

declare module "../base/events" {
  interface Events {
    "session:preview": { id: string; previewPort: number | null };
    "session:preview-serve": { id: string; serve: Preview["serve"] };
    /** Without the commands, since a `read` token receives it. */
    "heavyslot:status": Omit<SlotStatus, "jobs"> & { jobs: z.infer<typeof JobPlace>[] };
    "diagnostics:status": Pick<Diagnostics, "generatedAt" | "overall">;
    "backup:stale": Record<string, never>;
    "backup:made": Pick<Backup, "at">;
  }
}
