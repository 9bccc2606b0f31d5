// The task that another one waits for.
import { Fault } from "../../base/errors";
import type { Herd } from "../../herd/herd";
import { designation } from "../../herd/sessions/record";
import { findStarted } from "../../herd/sessions/start";
import type { Predecessor } from "./decide";

/** Whether the session's pull request is merged, into whatever base: an epic's branch counts. */
export type IsMerged = (sessionId: string) => Promise<boolean>;

export async function readPredecessor(herd: Herd, isMerged: IsMerged, id: string): Promise<Predecessor> {
  const started = await findStarted(herd, id);
  if (!started) return { name: "The task before it", state: "abandoned" };
  if ("held" in started) return { name: `the held task ${id.slice(0, 8)}`, state: "open" };
  if (started.archiveReason === "merged" || (await isMerged(id))) return { name: started.desig, state: "landed" };
  return { name: started.desig, state: started.archivedAt === null ? "open" : "abandoned" };
}

/** The id of the session or held task that `reference` names. It refuses one that can never land. */
export async function findPredecessor(herd: Herd, isMerged: IsMerged, reference: string): Promise<string> {
  const started = await findStarted(herd, reference);
  if (started && "held" in started) return started.id;
  const record = await herd.record(reference);
  const refuse = (why: string): Fault => new Fault(409, "after_unlanded", `${designation(record)} ${why}.`);
  const { state } = await readPredecessor(herd, isMerged, record.id);
  if (state === "abandoned") throw refuse("was archived without landing. Restore it, or start without waiting for it");
  if (record.terminal || record.research) throw refuse("opens no pull request, so it will never land");
  return record.id;
}
