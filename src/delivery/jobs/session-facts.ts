// One JSON document of a kind for each session, also held in memory.
import { sql } from "kysely";
import type { Db, Migration } from "../../base/database";

declare module "../../base/database" {
  interface Tables {
    sessionFacts: { sessionId: string; kind: string; facts: string };
  }
}

export const sessionFactsTable: Migration = {
  name: "session-facts-1",
  up: (db) =>
    sql`CREATE TABLE sessionFacts (
      sessionId TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
      kind TEXT NOT NULL, facts TEXT NOT NULL, PRIMARY KEY (sessionId, kind))`.execute(db),
};

/** Those of archived sessions are loaded too: there are few, and a session can be restored at any time. */
export class SessionFacts<T> {
  private readonly known = new Map<string, T>();

  private constructor(
    private readonly db: Db,
    private readonly kind: string,
  ) {}

  static async load<T>(db: Db, kind: string): Promise<SessionFacts<T>> {
    const store = new SessionFacts<T>(db, kind);
    const rows = await db.selectFrom("sessionFacts").selectAll().where("kind", "=", kind).execute();
    for (const { sessionId, facts } of rows) store.known.set(sessionId, JSON.parse(facts));
    return store;
  }

  get(sessionId: string): T | undefined {
    return this.known.get(sessionId);
  }

  async set(sessionId: string, value: T): Promise<void> {
    const facts = JSON.stringify(value);
    await this.db
      .insertInto("sessionFacts")
      .values({ sessionId, kind: this.kind, facts })
      .onConflict((conflict) => conflict.columns(["sessionId", "kind"]).doUpdateSet({ facts }))
      .execute();
    this.known.set(sessionId, value);
  }
}
