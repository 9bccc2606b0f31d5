import { type Generated, sql } from "kysely";
import type { Migration } from "../base/database";
import type { Checkpoint, Dispatch, Steer } from "./wire";

export interface SteerRow {
  id: string;
  sessionId: string;
  /** The order of delivery. */
  position: number;
  text: string;
  source: string;
  asCommand: 0 | 1;
  dedupeKey: string | null;
  state: Steer["state"];
  attempts: number;
  /** JSON of the Attempt that is under way. */
  attempt: string | null;
  error: string | null;
  createdAt: number;
  settledAt: number | null;
}

declare module "../base/database" {
  interface Tables {
    /** `facts` is the JSON of the SessionRecord's other fields. The prompt is apart because it is large and fixed. */
    sessions: { number: Generated<number>; id: string; prompt: string; archivedAt: number | null; facts: string };
    steers: SteerRow;
    dispatches: {
      id: string;
      bodyHash: string;
      state: Dispatch["state"];
      sessionId: string | null;
      status: number | null;
      code: string | null;
      reason: string | null;
    };
    timeline: { id: Generated<number>; sessionId: string; at: number; kind: string; text: string };
    checkpoints: Pick<Checkpoint, "n" | "kind" | "label" | "at"> & {
      sessionId: string;
      snapshot: string;
      tree: string;
      /** JSON, as is `skipped`. */
      size: string;
      skipped: string;
    };
    message_index: { text: string; sessionId: string; role: "user" | "assistant"; ts: number };
  }
}

const OF_SESSION = "sessionId TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE";

const FIRST_SCHEMA = [
  // AUTOINCREMENT: a designation is never used again, even after pruning.
  `CREATE TABLE sessions (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, archivedAt INTEGER,
     facts TEXT NOT NULL, prompt TEXT NOT NULL)`,
  "CREATE INDEX sessions_archived ON sessions (archivedAt)",
  `CREATE TABLE steers (id TEXT PRIMARY KEY, ${OF_SESSION}, position INTEGER NOT NULL, source TEXT NOT NULL,
     asCommand INTEGER NOT NULL, dedupeKey TEXT, state TEXT NOT NULL, attempts INTEGER NOT NULL, attempt TEXT,
     error TEXT, createdAt INTEGER NOT NULL, settledAt INTEGER, text TEXT NOT NULL, UNIQUE (sessionId, dedupeKey))`,
  `CREATE TABLE dispatches (id TEXT PRIMARY KEY, bodyHash TEXT NOT NULL, state TEXT NOT NULL, sessionId TEXT,
     status INTEGER, code TEXT, reason TEXT)`,
  `CREATE TABLE timeline (id INTEGER PRIMARY KEY, ${OF_SESSION}, at INTEGER NOT NULL, kind TEXT NOT NULL,
     text TEXT NOT NULL)`,
  "CREATE INDEX timeline_session ON timeline (sessionId)",
  "CREATE INDEX timeline_at ON timeline (at)",
  `CREATE TABLE checkpoints (${OF_SESSION}, n INTEGER NOT NULL, kind TEXT NOT NULL, label TEXT NOT NULL,
     at INTEGER NOT NULL, snapshot TEXT NOT NULL, tree TEXT NOT NULL, size TEXT NOT NULL, skipped TEXT NOT NULL,
     PRIMARY KEY (sessionId, n))`,
  // Trigrams find parts of identifiers, and text in scripts that have no spaces.
  "CREATE VIRTUAL TABLE message_index USING fts5 (text, sessionId UNINDEXED, role UNINDEXED, ts UNINDEXED, tokenize = 'trigram')",
];

export const herdMigrations: Migration[] = [
  {
    name: "herd-1",
    async up(db) {
      for (const statement of FIRST_SCHEMA) await sql.raw(statement).execute(db);
    },
  },
];
