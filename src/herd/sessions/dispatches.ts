// Idempotency keys: a start that is asked for twice happens once.
import { Fault, toFault } from "../../base/errors";
import { log } from "../../base/log";
import type { Herd } from "../herd";
import type { Dispatch, Started } from "../wire";
import { findStarted } from "./start";

const MAX_KEY_CHARS = 200;
const CANCELED = { status: 409, code: "dispatch_canceled", reason: "That Idempotency-Key was cancelled." };
const INTERRUPTED = {
  status: 409,
  code: "dispatch_interrupted",
  reason: "That start was cut off and undone. Start it anew, with a new Idempotency-Key if you set one.",
};
const REPEATED = "(That was the first outcome of this Idempotency-Key. Use a new one to try again.)";
const GONE = { code: "dispatch_gone", reason: "The task of that Idempotency-Key has since been discarded." };

const find = (herd: Herd, key: string) =>
  herd.context.db.selectFrom("dispatches").selectAll().where("id", "=", key).executeTakeFirst();

/** On a full disk the caller still hears what became of the start. */
const leavePending = (error: unknown): void => log.warn("Storing the outcome of a start failed", error);

const stateOf = (started: Started): Dispatch["state"] => ("held" in started ? "held" : "started");

/** Runs `start` with the id of the session to be, unless `key` has an outcome already: then that is given again. */
export function dispatchOnce(
  herd: Herd,
  key: string | null,
  body: unknown,
  start: (sessionId: string) => Promise<Started>,
): Promise<Started> {
  const sessionId = crypto.randomUUID();
  if (key === null) return start(sessionId);
  if (key === "" || key.length > MAX_KEY_CHARS) {
    throw new Fault(400, "invalid_input", `An Idempotency-Key has 1 to ${MAX_KEY_CHARS} characters.`);
  }
  const { db } = herd.context;
  const bodyHash = new Bun.CryptoHasher("sha256").update(JSON.stringify(body)).digest("hex");
  return herd.serial.run(`dispatch ${key}`, async () => {
    const known = await find(herd, key);
    if (known && known.code !== CANCELED.code && known.bodyHash !== bodyHash) {
      throw new Fault(409, "dispatch_payload_mismatch", "That Idempotency-Key was used for another request.");
    }
    if (known?.state === "failed") {
      const { status, code, reason } = known;
      // The cause may have passed since, so the caller must not take this for a new failure.
      const stale = [CANCELED.code, INTERRUPTED.code].includes(code ?? "") ? "" : ` ${REPEATED}`;
      throw new Fault(status ?? 500, code ?? "internal", `${reason}${stale}`);
    }
    if (known) {
      const started = await findStarted(herd, known.sessionId ?? "");
      const { code, reason } = known.state === "pending" ? INTERRUPTED : GONE;
      if (!started) throw new Fault(409, code, reason);
      return started;
    }

    await db.insertInto("dispatches").values({ id: key, bodyHash, state: "pending", sessionId }).execute();
    const row = db.updateTable("dispatches").where("id", "=", key);
    const started = await start(sessionId).catch(async (error) => {
      const { status, code, message: reason } = toFault(error);
      await row.set({ state: "failed", sessionId: null, status, code, reason }).execute().catch(leavePending);
      throw error;
    });
    await row
      .set({ state: stateOf(started) })
      .execute()
      .catch(leavePending);
    return started;
  });
}

export async function showDispatch(herd: Herd, key: string): Promise<Dispatch> {
  const row = await find(herd, key);
  if (!row) throw new Fault(404, "dispatch_not_found", "No request has used that key.");
  if (row.state === "failed") return { id: key, state: row.state, code: row.code ?? "", reason: row.reason ?? "" };
  if (row.state === "pending") return { id: key, state: row.state };
  const started = await findStarted(herd, row.sessionId ?? "");
  if (!started && row.state === "held") return { id: key, state: "failed", ...GONE };
  if (started && "held" in started) return { id: key, state: "held", heldId: started.id, reason: started.reason };
  return { id: key, state: "started", sessionId: started?.id ?? row.sessionId ?? "" };
}

/** Blocks a key for good, unless its request has arrived. */
export async function cancelDispatch(herd: Herd, key: string): Promise<void> {
  await herd.serial.run(`dispatch ${key}`, async () => {
    const known = await find(herd, key);
    if (known?.code === CANCELED.code) return;
    if (known) throw new Fault(409, "dispatch_arrived", "The request with that key has already arrived.");
    const row = { id: key, bodyHash: "", state: "failed", ...CANCELED } as const;
    await herd.context.db.insertInto("dispatches").values(row).execute();
  });
}

/** After a restart: a pending start either got as far as a session or a held task, or has been undone. */
export async function settleDispatches(herd: Herd): Promise<void> {
  const { db } = herd.context;
  for (const row of await db.selectFrom("dispatches").selectAll().where("state", "=", "pending").execute()) {
    const started = await findStarted(herd, row.sessionId ?? "");
    const outcome = started
      ? { state: stateOf(started) }
      : { state: "failed" as const, sessionId: null, ...INTERRUPTED };
    await db.updateTable("dispatches").set(outcome).where("id", "=", row.id).execute();
  }
}
