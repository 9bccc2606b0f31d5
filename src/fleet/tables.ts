import { sql } from "kysely";
import type { Migration } from "../base/database";

declare module "../base/database" {
  interface Tables {
    /** One row. With the machine's name it gives the instance id, so that clones of one disk differ. */
    fleet_identity: { seed: string };
    /** Each other machine as last seen, as JSON, so that its sessions stay listed through a restart. */
    fleet_machines: { name: string; facts: string };
    /** The tasks that were sent to other machines, as JSON. */
    fleet_dispatches: { id: string; facts: string; deliveredAt: number | null };
  }
}

const SCHEMA = [
  "CREATE TABLE fleet_identity (seed TEXT NOT NULL)",
  "CREATE TABLE fleet_machines (name TEXT PRIMARY KEY, facts TEXT NOT NULL)",
  "CREATE TABLE fleet_dispatches (id TEXT PRIMARY KEY, facts TEXT NOT NULL, deliveredAt INTEGER)",
];

export const fleetMigrations: Migration[] = [
  {
    name: "fleet-1",
    async up(db) {
      for (const statement of SCHEMA) await sql.raw(statement).execute(db);
      await db.insertInto("fleet_identity").values({ seed: crypto.randomUUID() }).execute();
    },
  },
];
