import { z } from "zod";
import { fenceUntrusted } from "../../base/text";
import type { Role } from "../jobs/role";
import { planner } from "./settings";

const TIME_LIMIT_MS = 10 * 60_000;
/** About 15,000 tokens, several times a thorough plan. */
const MAX_PLAN_CHARS = 60_000;

const Review = z
  .object({
    decision: z.enum(["approved", "changes_requested"]),
    summary: z.string().trim().min(1).max(1000).describe("One line of at most 100 characters"),
    findings: z
      .array(z.string().trim().min(1).max(4000))
      .max(20)
      .default([])
      .describe("What must change before work starts, one problem each, with what would settle it"),
    body: z.string().max(20_000).default("").describe("Your reasons and any remarks that do not block, in Markdown"),
  })
  .refine(
    ({ decision, findings }) => (decision === "approved") === (findings.length === 0),
    "changes_requested needs findings, and approved takes none: put remarks that do not block in body",
  );
export type Review = z.infer<typeof Review>;

export interface ReviewInput {
  task: string;
  plan: string;
  earlierFindings: string[];
  answers: string[];
  round: number;
  cap: number;
}

export const planReviewer: Role<ReviewInput, Review> = {
  name: "planner",
  tools: "read",
  timeLimitMs: TIME_LIMIT_MS,
  settings: planner,
  result: Review,
  instructions: `You review another agent's plan for a coding task before any code is written. Your folder is the repository as that agent found it; check the plan's claims against it.
Request changes only where following the plan would miss part of the task, break something, rest on a false claim about the code, or leave the result unverified. Otherwise approve.
Do not ask for more than the task does, and do not dispute line numbers, wording or taste. Put such remarks in the body. On a later round, first check whether the earlier findings are settled, and raise a new one only if it is serious.`,
  prompt({ task, plan, earlierFindings, answers, round, cap }) {
    const listed = (heading: string, label: string, items: string[]): string[] =>
      items.length > 0 ? [heading, fenceUntrusted(label, items.map((item) => `- ${item}`).join("\n"))] : [];
    return [
      `Review this plan. It has been sent back ${round} of at most ${cap} times.`,
      "The task:",
      fenceUntrusted("task", task),
      ...listed("The operator's answers to the agent's questions:", "answers", answers),
      ...listed("The findings of the last review:", "earlier findings", earlierFindings),
      "The plan:",
      fenceUntrusted("plan", shorten(plan)),
    ].join("\n\n");
  },
};

function shorten(plan: string): string {
  if (plan.length <= MAX_PLAN_CHARS) return plan;
  const half = MAX_PLAN_CHARS / 2;
  const gap = `[${plan.length - MAX_PLAN_CHARS} characters from the middle of the plan are left out here.]`;
  return [plan.slice(0, half), gap, plan.slice(-half)].join("\n\n").toWellFormed();
}
