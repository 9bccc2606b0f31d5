import { sql } from "kysely";
import type { Migration } from "../../base/database";

export interface SubscriptionRow {
  id: string;
  endpoint: string;
  p256dh: string;
  auth: string;
  label: string;
  /** JSON. */
  categories: string;
  /** How the push service can tell who sends. */
  subject: string;
  createdAt: number;
}

declare module "../../base/database" {
  interface Tables {
    /** One row. It is here so that a backup holds the subscriptions together with the keys that they need. */
    push_keys: { publicKey: string; privateKey: string };
    push_subscriptions: SubscriptionRow;
    /** The last prompt or halt of each session that has been announced. */
    push_told: { sessionId: string; occasion: string };
  }
}

const SCHEMA = [
  "CREATE TABLE push_keys (publicKey TEXT NOT NULL, privateKey TEXT NOT NULL)",
  `CREATE TABLE push_subscriptions (id TEXT PRIMARY KEY, endpoint TEXT NOT NULL UNIQUE, p256dh TEXT NOT NULL,
     auth TEXT NOT NULL, label TEXT NOT NULL, categories TEXT NOT NULL, subject TEXT NOT NULL,
     createdAt INTEGER NOT NULL)`,
  `CREATE TABLE push_told (sessionId TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
     occasion TEXT NOT NULL)`,
];

export const notificationMigrations: Migration[] = [
  {
    name: "notifications-1",
    async up(db) {
      for (const statement of SCHEMA) await sql.raw(statement).execute(db);
    },
  },
];
