// Small records of one kind, stored as JSON and all kept in memory, so that rules can read them without waiting.
import { sql } from "kysely";
import type { Db, Migration } from "../base/database";

declare module "../base/database" {
  interface Tables {
    upkeep_records: { kind: string; id: string; facts: string };
  }
}

export const shelfTable: Migration = {
  name: "upkeep-1",
  up: (db) =>
    sql`CREATE TABLE upkeep_records (kind TEXT NOT NULL, id TEXT NOT NULL, facts TEXT NOT NULL, PRIMARY KEY (kind, id))`.execute(
      db,
    ),
};

export class Shelf<Item extends { id: string }> {
  private constructor(
    private readonly db: Db,
    private readonly kind: string,
    private readonly items: Map<string, Item>,
  ) {}

  static async open<Item extends { id: string }>(db: Db, kind: string): Promise<Shelf<Item>> {
    const rows = await db
      .selectFrom("upkeep_records")
      .selectAll()
      .where("kind", "=", kind)
      .orderBy(sql`rowid`)
      .execute();
    return new Shelf(db, kind, new Map(rows.map(({ id, facts }) => [id, JSON.parse(facts)])));
  }

  get(id: string): Item | undefined {
    return this.items.get(id);
  }

  /** Oldest first. */
  all(): Item[] {
    return [...this.items.values()];
  }

  /** A read sees it at once, so that two changes in a row build on each other. */
  async put(item: Item): Promise<Item> {
    const facts = JSON.stringify(item);
    this.items.set(item.id, item);
    await this.db
      .insertInto("upkeep_records")
      .values({ kind: this.kind, id: item.id, facts })
      .onConflict((conflict) => conflict.doUpdateSet({ facts }))
      .execute();
    return item;
  }

  async remove(id: string): Promise<void> {
    this.items.delete(id);
    await this.db.deleteFrom("upkeep_records").where("kind", "=", this.kind).where("id", "=", id).execute();
  }
}
