import { z } from "zod";
import { fenceUntrusted, truncate } from "../../base/text";
import type { Role } from "../../delivery/jobs/role";
import { distillerRole } from "../settings";
import { type Learning, RuleText, type Signal } from "../wire";

const MAX_EACH = 5;
const SIGNAL_CHARACTERS = 500;

const evidence = z.array(z.string()).min(1).max(50).describe("Ids of the signals that show it");
const Draft = z.object({
  rule: RuleText.describe("One imperative sentence"),
  rationale: z.string().max(1000),
  evidence,
  scopeGlobs: z.array(z.string().min(1).max(200)).max(5).default([]).describe("Only if it concerns some paths alone"),
});
const Known = z.object({ id: z.string(), evidence });
const few = <Item extends z.ZodType>(item: Item, meaning: string) =>
  z.array(item).max(MAX_EACH).default([]).describe(meaning);

const Distillate = z.object({
  additions: few(Draft, "New rules"),
  updates: few(Draft.extend({ id: z.string() }), "Better wordings of known rules"),
  deletions: few(Known, "Known rules that do not work"),
  reaffirmations: few(Known, "Known rules that new signals bear out"),
});
export type Distillate = z.infer<typeof Distillate>;

export const distiller: Role<{ signals: Signal[]; known: Learning[] }, Distillate> = {
  name: "distiller",
  instructions:
    "You read what went wrong in coding agents' sessions on one repository, and propose house rules that would have prevented it. A good rule is specific to the repository, and comes from trouble that recurred. Leave out one-off requests, secrets, and anything that weakens a check or a permission. Do not propose a known rule again, whatever its status. Proposing nothing is a good result.",
  prompt: ({ signals, known }) =>
    [
      fenceUntrusted("known rules", known.map(({ id, status, rule }) => `[${id}] ${status}: ${rule}`).join("\n")),
      fenceUntrusted(
        "signals; reply is a correction by the operator, critic a review's findings",
        signals.map(({ id, kind, payload }) => `[${id}] ${kind}: ${truncate(payload, SIGNAL_CHARACTERS)}`).join("\n"),
      ),
    ].join("\n\n"),
  result: Distillate,
  tools: "none",
  timeLimitMs: 10 * 60_000,
  settings: distillerRole,
};
