import { type Generated, sql } from "kysely";
import type { Migration } from "../base/database";
import type { Action } from "./wire";

export interface MessageRow {
  id: string;
  at: number;
  /** Shepherd's own, such as the outcome of an approval, are not shown. */
  source: "operator" | "shepherd";
  text: string;
  /** What the operator was looking at. */
  viewing: string | null;
  state: "waiting" | "typed" | "over";
  error: string | null;
}

declare module "../base/database" {
  interface Tables {
    assistant_messages: MessageRow;
    /** `input` and `pinned` are JSON. */
    assistant_actions: Omit<Action, "id" | "input"> & { id: Generated<number>; input: string; pinned: string };
    browser_revocations: { sessionId: string };
  }
}

export const assistantMigrations: Migration[] = [
  {
    name: "assistant-1",
    async up(db) {
      await sql`CREATE TABLE assistant_messages (id TEXT PRIMARY KEY, at INTEGER NOT NULL, source TEXT NOT NULL,
        text TEXT NOT NULL, viewing TEXT, state TEXT NOT NULL, error TEXT)`.execute(db);
      await sql`CREATE TABLE assistant_actions (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL,
        tool TEXT NOT NULL, input TEXT NOT NULL, pinned TEXT NOT NULL, state TEXT NOT NULL, error TEXT)`.execute(db);
      await sql`CREATE TABLE browser_revocations (sessionId TEXT PRIMARY KEY)`.execute(db);
    },
  },
];
