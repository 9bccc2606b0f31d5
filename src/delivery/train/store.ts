import { sql } from "kysely";
import type { Db, Migration } from "../../base/database";
import type { Line } from "./line";
import type { TrainPorts } from "./ports";

declare module "../../base/database" {
  interface Tables {
    /** `line` is a Line as JSON. */
    trains: { repoPath: string; base: string; line: string };
  }
}

export const trainMigrations: Migration[] = [
  {
    name: "train-1",
    up: (db) =>
      sql`CREATE TABLE trains (repoPath TEXT NOT NULL, base TEXT NOT NULL, line TEXT NOT NULL, PRIMARY KEY (repoPath, base))`.execute(
        db,
      ),
  },
];

export function trainStore(db: Db): TrainPorts["store"] {
  return {
    async all() {
      const rows = await db.selectFrom("trains").selectAll().execute();
      return rows.map((row) => ({ ...row, line: JSON.parse(row.line) as Line }));
    },
    async save(place, state) {
      const line = JSON.stringify(state);
      const insert = db.insertInto("trains").values({ ...place, line });
      await insert.onConflict((conflict) => conflict.columns(["repoPath", "base"]).doUpdateSet({ line })).execute();
    },
  };
}
