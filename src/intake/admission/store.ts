// The held tasks. They are all in memory too.
import { sql } from "kysely";
import type { Db, Migration } from "../../base/database";
import type { Start } from "../../herd/sessions/start";
import type { HeldTask } from "./wire";

export interface HeldRow {
  /** `origin.id` is the row's id. */
  start: Start;
  createdAt: number;
  reason: HeldTask["reason"];
  /** Null once that task has landed. */
  afterId: string | null;
  failures: number;
  error: string | null;
  retryAt: number;
}

declare module "../../base/database" {
  interface Tables {
    /** `facts` is the JSON of the HeldRow. */
    held_tasks: { id: string; facts: string };
  }
}

export const heldTable: Migration = {
  name: "held-1",
  up: (db) => sql`CREATE TABLE held_tasks (id TEXT PRIMARY KEY, facts TEXT NOT NULL)`.execute(db),
};

export class HeldStore {
  /** By id, oldest first. */
  readonly rows = new Map<string, HeldRow>();

  constructor(private readonly db: Db) {}

  async load(): Promise<void> {
    const rows = await this.db.selectFrom("held_tasks").selectAll().orderBy(sql`rowid`).execute();
    for (const { id, facts } of rows) this.rows.set(id, JSON.parse(facts));
  }

  async save(row: HeldRow): Promise<void> {
    const [id, facts] = [row.start.origin.id, JSON.stringify(row)];
    const insert = this.db.insertInto("held_tasks").values({ id, facts });
    await insert.onConflict((conflict) => conflict.column("id").doUpdateSet({ facts })).execute();
    this.rows.set(id, row);
  }

  async remove(id: string): Promise<void> {
    await this.db.deleteFrom("held_tasks").where("id", "=", id).execute();
    this.rows.delete(id);
  }
}
