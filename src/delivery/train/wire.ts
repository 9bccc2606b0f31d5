// What the merge train puts on the wire.
import { z } from "zod";
import { Blocker } from "../pulls/wire";

export const Waiting = z.object({
  sessionId: z.string(),
  pr: z.number(),
  code: z.enum([
    ...Blocker.shape.code.options,
    "merge_backoff",
    "train_failed",
    "rebase_cap",
    "queued",
    "base_broken",
    "autopilot_off",
    "testing",
    "merging",
    "next",
  ]),
  reason: z.string(),
});
export type Waiting = z.infer<typeof Waiting>;

export const TrainStatus = z.object({
  repoPath: z.string(),
  enabled: z.boolean().describe("The repository's setting, which a session may override"),
  state: z.enum(["merging", "rebasing", "merge_error", "rebase_cap", "manual_steps", "stacked"]).nullable(),
  detail: z.string().nullable().describe("What the train does or waits for"),
  sessionId: z.string().nullable().describe("The session that `state` is about"),
  alert: z.string().nullable().describe("Why it last stopped. A landing or `train start` clears it"),
  runs: z
    .array(
      z.object({ base: z.string(), number: z.number(), url: z.string(), prs: z.array(z.number()), since: z.number() }),
    )
    .describe("The train's own open pull requests, with those that each tests"),
  waiting: z.array(Waiting),
});
export type TrainStatus = z.infer<typeof TrainStatus>;

declare module "../../base/events" {
  interface Events {
    "automerge:status": TrainStatus;
    "mergetrain:landed": { repoPath: string };
    "session:automerge": { id: string; enabled: boolean | null };
    "session:merging": { id: string; since: number | null; trainId: string | null };
  }
}
