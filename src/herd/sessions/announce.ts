import type { EventBus } from "../../base/events";
import type { Session } from "../wire";
import type { View } from "./projection";

/** Publishes the difference between two projections of a session. `before` is null for one that is new to clients. */
export function announce(events: EventBus, before: View | null, after: View): void {
  const { session } = after;
  const { id } = session;
  if (before) announceFields(events, before.session, session);
  else events.publish("session:new", session);
  const changed = (part: keyof View): boolean => !Bun.deepEquals(before?.[part] ?? null, after[part]);
  if (changed("block")) events.publish("session:block", { id, block: after.block });
  if (changed("question")) events.publish("session:question", { id, asking: after.question !== null });
  if (changed("hold")) events.publish("session:hold", { id, hold: after.hold });
}

function announceFields(events: EventBus, before: Session, after: Session): void {
  const entries = Object.entries(after).filter(([key, value]) => !Bun.deepEquals(before[key as keyof Session], value));
  if (entries.length === 0) return;
  const changes: Partial<Session> = Object.fromEntries(entries);
  const { id, status, name, branch, haltReason, haltedAt, activity, subagents, liveness } = after;
  events.publish("session:changed", { id, changes });
  if ("status" in changes) events.publish("session:status", { id, status });
  if ("name" in changes || "branch" in changes) events.publish("session:renamed", { id, name, branch });
  if ("haltReason" in changes) events.publish("session:halt", { id, haltReason, haltedAt });
  if ("activity" in changes) events.publish("session:activity", { id, activity });
  if ("subagents" in changes) events.publish("session:subagents", { id, subagents });
  if ("liveness" in changes)
    events.publish("session:claude-alive", { id, liveness, claudeAlive: liveness === "alive" });
  if (changes.archivedAt) events.publish("session:archived", { id });
}
