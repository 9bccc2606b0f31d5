import type { DrainStatus } from "./wire";

/** What the drain waits for, as a sentence for the CLI and the HUD. */
export function describeDrain({ reason, detail, epicParent, max }: DrainStatus): string {
  if (reason === null) return "Starting the next issue.";
  const sentences: Record<typeof reason, string> = {
    disabled: "Off.",
    blocked: `${detail} needs you before more is started.`,
    changes_requested: `The critic asks ${detail} for changes.`,
    error: `The critic gave ${detail} no verdict.`,
    epic_base_unavailable: `The epic's branch cannot be made: ${detail}`,
    cap: max === 1 ? "Its one slot is taken." : `All ${max} slots are taken.`,
    awaiting_signoff: `The draft of ${detail} waits for its sign-off.`,
    usage: `Usage is at ${detail}, which reaches the ceiling.`,
    reading: "Reading the forge.",
    forge_error: `The issues cannot be read: ${detail}`,
    start_delayed: `The next start waits: ${detail}`,
    skipped: `Passed over ${detail}`,
    empty: epicParent === null ? "No labelled issue is waiting." : "No child is ready to start.",
    awaiting_approval: `${detail} waits for your approval.`,
  };
  return sentences[reason];
}
