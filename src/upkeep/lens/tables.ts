// The facts behind the lens. They name sessions without depending on them, and so outlive pruned ones.
import { sql } from "kysely";
import type { Migration } from "../../base/database";
import type { Signal } from "../wire";

export interface Delivery {
  sessionId: string;
  repoPath: string;
  desig: string;
  title: string;
  createdAt: number;
  mergedAt: number | null;
  firstReviewAt: number | null;
  /** Verdicts, not counting errors, and those of them that asked for changes. */
  reviewRounds: number;
  reworkCycles: number;
  criticErrors: number;
  planRounds: number;
  planReworks: number;
  /** 1 or 0, by the critic's last word on it, and null without one. */
  planDrift: number | null;
  firstHead: string | null;
  /** 1 or 0, and null unless the checks of the first head finished. */
  firstPushGreen: number | null;
  /** The times of the last verdicts that were counted. */
  reviewedAt: number;
  plannedAt: number;
}

declare module "../../base/database" {
  interface Tables {
    signals: Signal;
    deliveries: Delivery;
    /** One for each job of the critic that ran to an end. `errored` is 1 or 0. */
    review_outcomes: { id: string; ts: number; errored: number };
  }
}

export const lensTables: Migration = {
  name: "lens-1",
  async up(db) {
    await sql`CREATE TABLE signals (id TEXT PRIMARY KEY, repoPath TEXT NOT NULL, sessionId TEXT, kind TEXT NOT NULL,
      payload TEXT NOT NULL, ts INTEGER NOT NULL)`.execute(db);
    await sql`CREATE INDEX signals_by_kind ON signals (kind, sessionId, ts)`.execute(db);
    await sql`CREATE TABLE deliveries (sessionId TEXT PRIMARY KEY, repoPath TEXT NOT NULL, desig TEXT NOT NULL,
      title TEXT NOT NULL, createdAt INTEGER NOT NULL, mergedAt INTEGER, firstReviewAt INTEGER,
      reviewRounds INTEGER NOT NULL, reworkCycles INTEGER NOT NULL, criticErrors INTEGER NOT NULL,
      planRounds INTEGER NOT NULL, planReworks INTEGER NOT NULL, planDrift INTEGER, firstHead TEXT,
      firstPushGreen INTEGER, reviewedAt INTEGER NOT NULL, plannedAt INTEGER NOT NULL)`.execute(db);
    await sql`CREATE INDEX deliveries_by_merge ON deliveries (mergedAt)`.execute(db);
    await sql`CREATE TABLE review_outcomes (id TEXT PRIMARY KEY, ts INTEGER NOT NULL, errored INTEGER NOT NULL)`.execute(
      db,
    );
  },
};
