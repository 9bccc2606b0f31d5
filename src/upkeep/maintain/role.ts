import { z } from "zod";
import type { Role } from "../../delivery/jobs/role";
import { maintainRole } from "../settings";
import type { Reading } from "../wire";

/** The issue may be public, so the agent is told counts alone: no signal's text, and no other repository's name. */
export const diagnosis: Role<Reading, { title: string; body: string }> = {
  name: "maintain",
  instructions:
    "You diagnose a drop in the health of Shepherd, whose source is checked out here. Find the code behind the measure, and draft one issue: what was measured, the likely causes with their files, how to tell them apart, and the smallest fix. Say plainly what is a guess. Change nothing.",
  prompt: ({ band, subject, text }) =>
    `The band ${band}${band === "incident_spike" ? ` (signals of the kind ${subject})` : ""} is breached: ${text}.`,
  result: z.object({ title: z.string().trim().min(1).max(200), body: z.string().trim().min(1).max(20_000) }),
  tools: "read",
  timeLimitMs: 20 * 60_000,
  settings: maintainRole,
};
