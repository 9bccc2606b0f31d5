import type { ProgramStatus } from "./types";

const STATES = ["idle", "working", "done", "blocked", "error"] as const;
/** A program has a dialog or two open; more is a runaway, of which the oldest are forgotten. */
const MAX_DIALOGS = 64;
const MAX_FIELD_CHARS = 16_384;

const isBusy = (status: ProgramStatus | null): boolean => status?.state === "working" || status?.state === "blocked";

/** Folds a program's OSC 7501 records into the status in force. */
export class StatusRecords {
  turns = 0;
  private main: ProgramStatus | null = null;
  private readonly dialogs = new Map<string, ProgramStatus>();

  get status(): ProgramStatus | null {
    return [...this.dialogs.values()].at(-1) ?? this.main;
  }

  /** False for a body that is no record. */
  apply(body: string, at: number): boolean {
    const fields = new Map<string, string>();
    for (const field of body.split(":")) {
      const split = field.indexOf("=");
      if (split > 0) fields.set(field.slice(0, split), field.slice(split + 1, split + 1 + MAX_FIELD_CHARS));
    }
    const state = STATES.find((known) => known === fields.get("state"));
    if (!state && fields.get("state") !== "clear") return false;
    const [id, message] = [fields.get("id"), fields.get("msg")];
    const record = state && {
      state,
      kind: fields.get("kind") ?? null,
      message: message ? Buffer.from(message, "base64").toString() : null,
      at,
    };

    const wasIdle = this.status?.state === "idle";
    const wasBusy = isBusy(this.status);
    if (id) {
      for (const open of this.dialogs.keys()) {
        if (open === id || (!record && open.startsWith(`${id}/`))) this.dialogs.delete(open);
      }
      if (record?.state === "blocked") this.dialogs.set(id, record);
      if (this.dialogs.size > MAX_DIALOGS) this.dialogs.delete(this.dialogs.keys().next().value ?? "");
    } else {
      this.main = record ?? null;
      if (!record) this.dialogs.clear();
    }
    // A turn can be over before claude has reported its start.
    const endedUnstarted = wasIdle && (this.status?.state === "done" || this.status?.state === "error");
    if (endedUnstarted || (wasBusy && this.status && !isBusy(this.status))) this.turns++;
    return true;
  }
}
