// What the hub's parts share.
import type { Clock } from "../base/clock";
import type { Db } from "../base/database";
import { Fault } from "../base/errors";
import type { HubRules } from "./settings";
import type { Signals } from "./signals";

export interface Core {
  db: Db;
  clock: Clock;
  rules: HubRules;
  signals: Signals;
}

/** Claims, changes and messages are seen within one repository of one workspace. */
export interface Scope {
  workspace_id: string;
  repo: string;
}

export const iso = (ms: number): string => new Date(ms).toISOString();

/** Said alike of what does not exist and of what is someone else's. */
export function notFound(what: string): Fault {
  return new Fault(404, `unknown_${what}`, `There is no such ${what}, or it is not yours.`);
}

/**
 * Runs `work` in a transaction that excludes all others of this workspace, in every hub process. Naming an agent and
 * addressing a broadcast both depend on who is there.
 */
export function withWorkspace<T>(core: Core, id: string, work: (core: Core) => Promise<T>): Promise<T> {
  return core.db.transaction().execute(async (db) => {
    const locked = await db
      .updateTable("hub_workspaces")
      .set((eb) => ({ name: eb.ref("name") }))
      .where("id", "=", id)
      .executeTakeFirst();
    if (locked.numUpdatedRows === 0n) throw notFound("workspace");
    return work({ ...core, db });
  });
}

/** Keeps a statement under both databases' limits on parameters. */
const ROWS_PER_STATEMENT = 1000;

export function inChunks<T>(rows: T[]): T[][] {
  const length = Math.ceil(rows.length / ROWS_PER_STATEMENT);
  return Array.from({ length }, (_, n) => rows.slice(n * ROWS_PER_STATEMENT, (n + 1) * ROWS_PER_STATEMENT));
}
