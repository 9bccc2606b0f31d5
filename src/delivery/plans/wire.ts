import { z } from "zod";
import { Session } from "../../herd/wire";

export const PlanGate = z.object({
  sessionId: z.string(),
  planHash: z.string(),
  decision: z.enum(["approved", "changes_requested", "error"]),
  approved: z.boolean().describe("Whether the approval covers the plan and the task as they stand now"),
  summary: z.string(),
  body: z.string(),
  findings: z.array(z.string()),
  round: z.number(),
  cap: z.number(),
  plan: z.string().describe("The text that was reviewed"),
  dismissed: z.boolean(),
  updatedAt: z.number(),
});
export type PlanGate = z.infer<typeof PlanGate>;

export const Verdict = PlanGate.pick({ decision: true, summary: true, body: true, findings: true, updatedAt: true });
export type Verdict = z.infer<typeof Verdict>;

export const PlanQuestion = z
  .object({
    id: z.string().trim().min(1).max(100),
    prompt: z.string().trim().min(1).max(2000),
    kind: z.enum(["single", "multi", "freeform"]),
    options: z.array(z.string().trim().min(1).max(500)).max(12).default([]),
  })
  .refine(({ kind, options }) => kind === "freeform" || options.length >= 2, "a choice needs two or more options");
export type PlanQuestion = z.infer<typeof PlanQuestion>;

export const AskedQuestion = z.object({
  ...PlanQuestion.shape,
  blockId: z.string(),
  answer: z.string().nullable().describe("Null while it is open"),
});
export type AskedQuestion = z.infer<typeof AskedQuestion>;

export const PlanAnswer = z.strictObject({
  blockId: z.string(),
  questionId: z.string(),
  optionIndices: z.array(z.int().min(0)).max(12).optional().describe("Counted from 0"),
  text: z.string().max(8000).optional(),
});
export type PlanAnswer = z.infer<typeof PlanAnswer>;

export const Amendment = z.object({ id: z.string(), text: z.string(), createdAt: z.number() });
export type Amendment = z.infer<typeof Amendment>;

export const PlanView = z.object({
  planPhase: Session.shape.planPhase,
  plan: z.string().nullable().describe("As it stands while planning; afterwards, as it was released"),
  gate: PlanGate.nullable(),
  reviewing: z.boolean(),
  handedBack: z.string().nullable().describe("Why the gate has stopped and waits for the operator"),
  verdicts: z.array(Verdict).describe("Oldest first"),
  questions: z.array(AskedQuestion),
  amendments: z.array(Amendment),
});
export type PlanView = z.infer<typeof PlanView>;

export const ReviewStatus = z.enum(["started", "started-at-cap", "running", "skipped", "plan-unavailable"]);
export type ReviewStatus = z.infer<typeof ReviewStatus>;

// A `read` token receives these, so the texts of plan and verdict stay out of them.
declare module "../../base/events" {
  interface Events {
    "session:plangate": {
      id: string;
      gate?: Omit<PlanGate, "plan" | "summary" | "body" | "findings">;
      planPhase: Session["planPhase"];
    };
    "session:plangate-reviewing": { id: string; reviewing: boolean };
    "session:amended": { id: string };
  }
}
