// The classifier: a cheap model that says why an agent stopped. It picks among fixed answers, and writes no steer.
import { z } from "zod";
import { fenceUntrusted, truncate } from "../../base/text";
import type { Role } from "../jobs/role";
import { autopilotRole } from "../pulls/settings";

const MAX_TEXT_CHARS = 6000;

export const StopReading = z.object({
  kind: z.enum(["gate", "finished", "complete", "question", "unknown"]),
  summary: z.string().max(500).default("").describe("The agent's question, or what it delivered, in one sentence"),
});
export type StopReading = z.infer<typeof StopReading>;

export interface StopInput {
  task: string;
  lastMessage: string;
}

export const classifier: Role<StopInput, StopReading> = {
  name: "autopilot",
  instructions: [
    "A coding agent that works unattended has ended its turn. Say why, as one kind:",
    "gate: it only asks leave to go on with the task as given, or stopped halfway with nothing in its way.",
    "finished: it has made the change that the task asks for, and what remains is a pull request.",
    "complete: the task asks for something other than a change of code, and it has delivered that.",
    "question: it needs a choice, a fact or a credential from a person, or leave for something destructive or outside the task.",
    "unknown: anything else, or you are unsure.",
  ].join("\n"),
  prompt: ({ task, lastMessage }) =>
    [
      fenceUntrusted("the task", truncate(task, MAX_TEXT_CHARS)),
      fenceUntrusted("the end of the agent's last message", lastMessage.slice(-MAX_TEXT_CHARS)),
    ].join("\n\n"),
  result: StopReading,
  tools: "none",
  timeLimitMs: 2 * 60_000,
  settings: autopilotRole,
};
