import { sql } from "kysely";
import type { Db, Migration } from "../../base/database";
import { emptyRecord, type RepoRecord } from "./facts";

declare module "../../base/database" {
  interface Tables {
    /** `facts` is a RepoRecord as JSON. */
    intake: { repoPath: string; facts: string };
  }
}

export const intakeTable: Migration = {
  name: "intake-1",
  up: (db) => sql`CREATE TABLE intake (repoPath TEXT PRIMARY KEY, facts TEXT NOT NULL)`.execute(db),
};

export async function loadRecords(db: Db): Promise<Map<string, RepoRecord>> {
  const rows = await db.selectFrom("intake").selectAll().execute();
  return new Map(rows.map(({ repoPath, facts }) => [repoPath, { ...emptyRecord(), ...JSON.parse(facts) }]));
}

export async function saveRecord(db: Db, repoPath: string, record: RepoRecord): Promise<void> {
  await db
    .replaceInto("intake")
    .values({ repoPath, facts: JSON.stringify(record) })
    .execute();
}
