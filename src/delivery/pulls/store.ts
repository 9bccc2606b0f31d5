import { sql } from "kysely";
import type { Db, Migration } from "../../base/database";
import type { PullRecord } from "./facts";
import type { Ports } from "./ports";

declare module "../../base/database" {
  interface Tables {
    /** `id` is a session's, or `ownerlessId` of a PR. `facts` is a PullRecord as JSON. */
    pulls: { id: string; facts: string };
  }
}

export const pullMigrations: Migration[] = [
  { name: "pulls-1", up: (db) => sql`CREATE TABLE pulls (id TEXT PRIMARY KEY, facts TEXT NOT NULL)`.execute(db) },
];

export function ownerlessId(repoPath: string, number: number): string {
  return `${repoPath}#${number}`;
}

export function pullStore(db: Db): Ports["store"] {
  return {
    async load(id) {
      const row = await db.selectFrom("pulls").select("facts").where("id", "=", id).executeTakeFirst();
      return row ? (JSON.parse(row.facts) as PullRecord) : null;
    },
    async save(id, record) {
      const facts = JSON.stringify(record);
      const insert = db.insertInto("pulls").values({ id, facts });
      await insert.onConflict((conflict) => conflict.column("id").doUpdateSet({ facts })).execute();
    },
  };
}

/** Forgets the records of pruned sessions, and of ended PRs that had none. */
export async function prunePulls(db: Db): Promise<void> {
  await sql`DELETE FROM pulls WHERE id NOT IN (SELECT id FROM sessions)
    AND (id NOT LIKE '%#%' OR facts ->> '$.pr.state' <> 'open')`.execute(db);
}
