// The stored side of the outbox: everything that is typed into an agent on someone's behalf starts here.
import { sql } from "kysely";
import { Fault } from "../../base/errors";
import { truncate } from "../../base/text";
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import { designation } from "../sessions/record";
import type { SteerRow } from "../tables";
import type { Steer } from "../wire";

/** Far above real use; it stops a sender that has run away. */
const MAX_PENDING = 1000;
const LISTED = 200;

export interface NewSteer {
  text: string;
  /** `operator`, `task`, or who else sends it. */
  source: string;
  asCommand?: boolean;
  /** A second steer with the same key is the first one. */
  dedupeKey?: string | null;
  /** Ahead of all that wait, for what a new conversation must hear first. */
  first?: boolean;
}

export async function addSteer(herd: Herd, session: LiveSession, steer: NewSteer): Promise<SteerRow> {
  const { db } = herd.context;
  const { text, source, dedupeKey = null, first = false } = steer;
  const row = await herd.serial.run(`outbox ${session.id}`, async () => {
    const ofSession = db.selectFrom("steers").selectAll().where("sessionId", "=", session.id);
    const same = dedupeKey === null ? null : await ofSession.where("dedupeKey", "=", dedupeKey).executeTakeFirst();
    if (same?.text === text) return same;
    if (same) throw new Fault(409, "dispatch_payload_mismatch", "That Idempotency-Key was used for another steer.");
    if (session.record.archivedAt !== null) {
      throw new Fault(404, "session_not_found", `${designation(session.record)} has been archived. Restore it first.`);
    }
    if (session.pending.length >= MAX_PENDING) {
      throw new Fault(429, "outbox_full", `${MAX_PENDING} steers already wait for this session. Cancel some first.`);
    }
    const neighbour = session.pending.at(first ? 0 : -1)?.position ?? 0;
    const added: SteerRow = {
      id: crypto.randomUUID(),
      sessionId: session.id,
      position: neighbour + (first ? -1 : 1),
      text,
      source,
      asCommand: steer.asCommand ? 1 : 0,
      dedupeKey,
      state: "waiting",
      attempts: 0,
      attempt: null,
      error: null,
      createdAt: herd.now(),
      settledAt: null,
    };
    await db.insertInto("steers").values(added).execute();
    session.pending = first ? [added, ...session.pending] : [...session.pending, added];
    announceSteer(herd, session, added);
    return added;
  });
  herd.changed(session);
  if (source === "operator") await herd.update(session, { steerFailedAt: null });
  return row;
}

/** Queues the task again if it failed before any agent took it. */
export async function requeueTask(herd: Herd, session: LiveSession): Promise<void> {
  if (session.record.prompted) return;
  const ofSession = herd.context.db.selectFrom("steers").selectAll().where("sessionId", "=", session.id);
  const task = await ofSession.where("source", "=", "task").orderBy(sql`rowid`, "desc").executeTakeFirst();
  if (task?.state !== "failed") return;
  await addSteer(herd, session, { text: task.text, source: "task", asCommand: task.asCommand === 1, first: true });
  await herd.update(session, { steerFailedAt: null });
}

/** For a session that is stored as archived. It takes its turn after any steer that is being added just now. */
export function failPending(herd: Herd, session: LiveSession, error: string): Promise<void> {
  return herd.serial.run(`outbox ${session.id}`, async () => {
    session.pending = await loadPending(herd, session.id);
    for (const row of session.pending) await settleSteer(herd, session, row, "failed", error);
  });
}

export function loadPending(herd: Herd, sessionId: string): Promise<SteerRow[]> {
  const rows = herd.context.db.selectFrom("steers").selectAll().where("sessionId", "=", sessionId);
  return rows.where("state", "=", "waiting").orderBy("position").execute();
}

/** The newest steers, oldest first. */
export async function listSteers(herd: Herd, sessionId: string): Promise<Steer[]> {
  const query = herd.context.db.selectFrom("steers").selectAll().where("sessionId", "=", sessionId);
  const session = herd.findLive(sessionId);
  const limit = LISTED + (session?.pending.length ?? 0);
  const rows = await query.orderBy(sql`rowid`, "desc").limit(limit).execute();
  return rows.reverse().map((row) => steerView(row, session));
}

export async function findSteer(herd: Herd, sessionId: string, id: string): Promise<SteerRow> {
  const query = herd.context.db.selectFrom("steers").selectAll().where("sessionId", "=", sessionId);
  const row = await query.where("id", "=", id).executeTakeFirst();
  if (!row) throw new Fault(404, "steer_not_found", `The session has no steer ${id}.`);
  return row;
}

export function steerView(row: SteerRow, session: LiveSession | null): Steer {
  const { id, sessionId, text, source, state, error, createdAt, settledAt } = row;
  const reason = session?.pending[0]?.id === id ? session.waitingFor : "earlier-steer";
  return {
    id,
    sessionId,
    text,
    source,
    state,
    waitingFor: state === "waiting" ? reason : null,
    error,
    createdAt,
    settledAt,
  };
}

export function announceSteer(herd: Herd, session: LiveSession, row: SteerRow): void {
  const { state, waitingFor } = steerView(row, session);
  herd.context.events.publish("session:steer", { id: session.id, steerId: row.id, state, waitingFor });
}

/** Changes a steer that still waits, in the database and then in memory. False if it was settled meanwhile. */
export async function changeSteer(herd: Herd, row: SteerRow, changes: Partial<SteerRow>): Promise<boolean> {
  const query = herd.context.db.updateTable("steers").set(changes).where("id", "=", row.id);
  const { numUpdatedRows } = await query.where("state", "=", "waiting").executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) return false;
  Object.assign(row, changes);
  return true;
}

export async function settleSteer(
  herd: Herd,
  session: LiveSession,
  row: SteerRow,
  state: Exclude<Steer["state"], "waiting">,
  error: string | null = null,
): Promise<void> {
  if (!(await changeSteer(herd, row, { state, error, attempt: null, settledAt: herd.now() }))) return;
  if (session.pending[0] === row) session.waitingFor = null;
  session.pending = session.pending.filter((other) => other !== row);
  announceSteer(herd, session, row);
  if (state === "failed") await herd.update(session, { steerFailedAt: herd.now() });
  herd.changed(session);
  const what = row.source === "task" ? "The task" : `A steer from ${row.source}`;
  const outcome = state === "failed" ? `failed (${error})` : `was ${state}`;
  await herd.tell(session.id, `steer-${state}`, `${what} ${outcome}: ${truncate(row.text, 160)}`);
}

/** The agent has the steer. An operator's word lifts the operator's halt. */
export async function acknowledge(
  herd: Herd,
  session: LiveSession,
  row: SteerRow,
  state: "delivered" | "sent" = "delivered",
): Promise<void> {
  session.lastPrompt = row.text;
  await herd.update(session, (record) => ({
    prompted: record.prompted || !row.asCommand,
    halt: row.source === "operator" && row.createdAt >= (record.halt?.at ?? 0) ? null : record.halt,
  }));
  await settleSteer(herd, session, row, state);
}
