// The stored jobs of the heavy-check slot.
import { sql } from "kysely";
import type { Db, Migration } from "../../base/database";
import type { JobState } from "../wire";

export interface Job {
  id: string;
  sessionId: string | null;
  command: string;
  /** Shared by the runs of one command in one repository and directory. */
  kind: string;
  state: JobState;
  /** When it entered that state. */
  since: number;
  /** The steer that offers it the slot. */
  steerId: string | null;
  pgid: number | null;
  estimateMs: number | null;
  tookMs: number | null;
}

declare module "../../base/database" {
  interface Tables {
    heavy_jobs: Job;
  }
}

export const slotMigrations: Migration[] = [
  {
    name: "heavy-jobs-1",
    async up(db) {
      await sql`CREATE TABLE heavy_jobs (id TEXT PRIMARY KEY, sessionId TEXT, command TEXT NOT NULL, kind TEXT NOT NULL,
        state TEXT NOT NULL, since INTEGER NOT NULL, steerId TEXT, pgid INTEGER, estimateMs INTEGER, tookMs INTEGER)`.execute(
        db,
      );
      await sql`CREATE INDEX heavy_jobs_kind ON heavy_jobs (kind, since)`.execute(db);
    },
  },
];

const ENDED: JobState[] = ["done", "dropped"];
const RUNS_FOR_ESTIMATE = 20;
const KEEP_MS = 30 * 24 * 3600_000;

export function hasEnded({ state }: Job): boolean {
  return ENDED.includes(state);
}

/** The jobs that have not ended, in the order of their arrival. Old ones that have are forgotten. */
export async function loadJobs(db: Db, now: number): Promise<Job[]> {
  await db
    .deleteFrom("heavy_jobs")
    .where("state", "in", ENDED)
    .where("since", "<", now - KEEP_MS)
    .execute();
  return db.selectFrom("heavy_jobs").selectAll().where("state", "not in", ENDED).orderBy(sql`rowid`).execute();
}

export async function saveJob(db: Db, job: Job): Promise<void> {
  await db
    .insertInto("heavy_jobs")
    .values(job)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(job))
    .execute();
}

export async function medianDuration(db: Db, kind: string): Promise<number | null> {
  const runs = db.selectFrom("heavy_jobs").select("tookMs").where("kind", "=", kind).where("tookMs", "is not", null);
  const rows = await runs.orderBy("since", "desc").limit(RUNS_FOR_ESTIMATE).execute();
  return rows.map((row) => row.tookMs ?? 0).sort((a, b) => a - b)[Math.floor(rows.length / 2)] ?? null;
}
