import { type SelectQueryBuilder, sql } from "kysely";
import type { Db, Migration, Tables } from "../../base/database";
import type { Run, Schedule } from "./wire";

export interface ScheduleRow extends Omit<Schedule, "nextAt" | "lastRun"> {
  /** No slot up to this moment fires. */
  settledUntil: number;
}

declare module "../../base/database" {
  interface Tables {
    /** `facts` is the JSON of the ScheduleRow. */
    schedules: { id: string; facts: string };
    /** `closing`: its agent has reported nothing to do, and the session is yet to be archived. */
    schedule_runs: Run & { closing: 0 | 1 };
  }
}

export const scheduleTables: Migration = {
  name: "schedules-1",
  async up(db) {
    await sql`CREATE TABLE schedules (id TEXT PRIMARY KEY, facts TEXT NOT NULL)`.execute(db);
    await sql`CREATE TABLE schedule_runs (id TEXT PRIMARY KEY,
      scheduleId TEXT NOT NULL REFERENCES schedules (id) ON DELETE CASCADE, slotKey TEXT NOT NULL,
      outcome TEXT NOT NULL, sessionId TEXT, reason TEXT, at INTEGER NOT NULL, closing INTEGER NOT NULL,
      UNIQUE (scheduleId, slotKey))`.execute(db);
    await sql`CREATE INDEX schedule_runs_schedule ON schedule_runs (scheduleId)`.execute(db);
  },
};

export async function loadSchedules(db: Db): Promise<ScheduleRow[]> {
  const rows = await db.selectFrom("schedules").select("facts").orderBy(sql`rowid`).execute();
  return rows.map(({ facts }) => JSON.parse(facts));
}

export async function saveSchedule(db: Db, row: ScheduleRow): Promise<void> {
  const facts = JSON.stringify(row);
  const insert = db.insertInto("schedules").values({ id: row.id, facts });
  await insert.onConflict((conflict) => conflict.column("id").doUpdateSet({ facts })).execute();
}

/** Newest first. */
export function selectRuns(db: Db): SelectQueryBuilder<Tables, "schedule_runs", Run> {
  const columns = ["id", "scheduleId", "slotKey", "outcome", "sessionId", "reason", "at"] as const;
  return db.selectFrom("schedule_runs").select(columns).orderBy(sql`rowid`, "desc");
}
