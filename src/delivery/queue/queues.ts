// The build queue of each session: its changes, its approval and its reminders.
import { z } from "zod";
import { errorCode, Fault } from "../../base/errors";
import { setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";
import type { LiveSession } from "../../herd/sessions/live";
import { designation, type SessionRecord } from "../../herd/sessions/record";
import { isAtRest } from "../holds";
import type { SessionFacts } from "../jobs/session-facts";
import { SessionLoop, tellAgent } from "../jobs/session-loop";
import { isOnAutopilot } from "../pulls/herd-ports";
import { nextQueueMove, type QueueState } from "./decide";
import { beginText, reminderText } from "./directive";
import type { Queue, QueueStep } from "./wire";

const SOURCE = "build-queue";

export const buildQueueEnabled = setting({
  key: "buildQueueEnabled",
  level: "repo",
  schema: z.boolean(),
  default: false,
  group: "Gates",
  label: "Build queue",
  help: "Agents list their steps first and tick them off. Without autopilot, they wait until you approve the list.",
});

export class Queues {
  readonly loop: SessionLoop;

  constructor(
    readonly herd: Herd,
    readonly states: SessionFacts<QueueState>,
  ) {
    this.loop = new SessionLoop(herd, {
      concerns: ({ id }) => states.get(id) !== undefined,
      run: (session) => this.pass(session),
    });
  }

  /** A queue that has been written stays, whatever becomes of the setting. */
  applies({ id, plain, research, repoPath }: SessionRecord): boolean {
    if (this.states.get(id)) return true;
    return !plain && !research && this.herd.context.settings.get(buildQueueEnabled, repoPath);
  }

  show(record: SessionRecord): Queue {
    const { steps, approvalKind } = this.state(record);
    return { sessionId: record.id, approved: approvalKind !== null, ...(approvalKind && { approvalKind }), steps };
  }

  edit(session: LiveSession, change: (steps: QueueStep[]) => QueueStep[]): Promise<Queue> {
    return this.change(session, (state) => ({ ...state, steps: change(state.steps) }));
  }

  approve(session: LiveSession): Promise<Queue> {
    return this.change(session, (state) => {
      if (state.steps.length > 0) return { ...state, approvalKind: state.approvalKind ?? "operator" };
      throw new Fault(409, "queue_empty", `${designation(session.record)} has no steps to approve yet.`);
    });
  }

  private state(record: SessionRecord): QueueState {
    const stored = this.states.get(record.id);
    if (stored) return stored;
    const isApproved = isOnAutopilot(this.herd, record);
    return { steps: [], approvalKind: isApproved ? "auto" : null, waits: !isApproved, toldAt: 0, reminders: 0 };
  }

  private change(session: LiveSession, next: (state: QueueState) => QueueState): Promise<Queue> {
    return this.loop.change(session, async () => {
      if (!this.applies(session.record)) {
        const cure =
          "It needs buildQueueEnabled in the repository's config, and is not for plain or research sessions.";
        throw new Fault(409, "no_build_queue", `${designation(session.record)} has no build queue. ${cure}`);
      }
      await this.save(session, next(this.state(session.record)));
      return this.show(session.record);
    });
  }

  private async pass(session: LiveSession): Promise<number | null> {
    const { herd } = this;
    for (;;) {
      const { record } = session;
      const state = this.state(record);
      const facts = {
        state,
        isPlanning: record.planPhase === "planning",
        isUnattended: isOnAutopilot(herd, record),
        restingSince: restingSince(session),
      };
      const move = nextQueueMove(facts, herd.now());
      if (move.act === "wait") return move.until;
      if (move.act === "approve") await this.save(session, { ...state, approvalKind: "auto" });
      else {
        const reminders = state.reminders + (move.act === "remind" ? 1 : 0);
        const text = (move.act === "remind" ? reminderText : beginText)(state.steps);
        await this.tellOnce(session, text, `${SOURCE} ${reminders}`);
        await this.save(session, { ...state, waits: false, toldAt: herd.now(), reminders });
      }
    }
  }

  private async tellOnce(session: LiveSession, text: string, dedupeKey: string): Promise<void> {
    try {
      await tellAgent(this.herd, session, { text, source: SOURCE, dedupeKey });
    } catch (error) {
      // It was stored just before a crash, and the steps have changed since.
      if (errorCode(error) !== "dispatch_payload_mismatch") throw error;
    }
  }

  private async save(session: LiveSession, state: QueueState): Promise<void> {
    const before = this.show(session.record);
    await this.states.set(session.id, state);
    const after = this.show(session.record);
    if (!Bun.deepEquals(before, after)) this.herd.context.events.publish("queue:update", after);
    if (after.approved && !before.approved) await this.herd.tell(session.id, "queue", "The build queue was approved.");
  }
}

function restingSince({ view, agent }: LiveSession): number | null {
  if (!view || !agent || !isAtRest(view) || !["idle", "pr_open"].includes(view.session.phase)) return null;
  const { status, turns, lastOutputAt } = agent.state;
  if (!status) return lastOutputAt;
  return turns > 0 ? status.at : null;
}
