// Changes to a task after its start. The agent is steered with each, and every reviewer reads them with the task.
import { Fault } from "../../base/errors";
import { truncate } from "../../base/text";
import type { Herd } from "../../herd/herd";
import type { LiveSession } from "../../herd/sessions/live";
import type { SessionFacts } from "../jobs/session-facts";
import { tellAgent } from "../jobs/session-loop";
import { amendmentText } from "./texts";
import type { Amendment } from "./wire";

/** Every review carries them all. */
const MAX_AMENDMENTS = 100;

/** `owed` is the steer, until the outbox has it. */
export type StoredAmendment = Amendment & { owed?: string };

export class Amendments {
  constructor(
    private readonly herd: Herd,
    private readonly store: SessionFacts<StoredAmendment[]>,
  ) {}

  of(sessionId: string): Amendment[] {
    return (this.store.get(sessionId) ?? []).map(({ id, text, createdAt }) => ({ id, text, createdAt }));
  }

  taskText({ id, record }: LiveSession): string {
    const added = this.of(id).map(({ text }, index) => `Amendment ${index + 1}, which overrides the above:\n${text}`);
    return [record.prompt, ...added].join("\n\n");
  }

  /** A second amendment with the same id is the first one. */
  async add(session: LiveSession, text: string, id: string): Promise<Amendment> {
    const known = this.store.get(session.id) ?? [];
    const same = this.of(session.id).find((amendment) => amendment.id === id);
    if (same?.text === text) return same;
    if (same) throw new Fault(409, "dispatch_payload_mismatch", "That Idempotency-Key was used for another amendment.");
    if (known.length >= MAX_AMENDMENTS) {
      throw new Fault(409, "too_many_amendments", `A task takes ${MAX_AMENDMENTS} amendments. Start a new one.`);
    }
    const amendment = { id, text, createdAt: this.herd.now() };
    const owed = amendmentText(text, session.record.planPhase === "planning");
    await this.store.set(session.id, [...known, { ...amendment, owed }]);
    this.herd.context.events.publish("session:amended", { id: session.id });
    await this.herd.tell(session.id, "amended", `The operator amended the task: ${truncate(text, 200)}`);
    return amendment;
  }

  areOwed(sessionId: string): boolean {
    return this.store.get(sessionId)?.some(({ owed }) => owed) ?? false;
  }

  async deliver(session: LiveSession): Promise<void> {
    if (!this.areOwed(session.id)) return;
    for (const { id, owed } of this.store.get(session.id) ?? []) {
      if (owed) await tellAgent(this.herd, session, { text: owed, source: "amendment", dedupeKey: `amendment ${id}` });
    }
    await this.store.set(session.id, this.of(session.id));
  }
}
