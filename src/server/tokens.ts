import { sql } from "kysely";
import { z } from "zod";
import type { Context } from "../base/context";
import type { Migration } from "../base/database";
import { inBackground } from "../base/log";
import { digest, randomSecret } from "./secrets";

export const TokenEntry = z.object({
  id: z.string(),
  name: z.string(),
  /** The token's last characters, by which a person recognises it. */
  hint: z.string(),
  scope: z.enum(["read", "submit", "full", "coordinate"]),
  createdAt: z.number(),
  lastUsedAt: z.number().nullable(),
  expiresAt: z.number().nullable(),
});
export type TokenEntry = z.infer<typeof TokenEntry>;

declare module "../base/database" {
  interface Tables {
    accessTokens: TokenEntry & { hash: string };
  }
}

export const tokenMigrations: Migration[] = [
  {
    name: "access-tokens-1",
    up: (db) =>
      sql`CREATE TABLE accessTokens (id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
        hint TEXT NOT NULL, scope TEXT NOT NULL, createdAt INTEGER NOT NULL, lastUsedAt INTEGER, expiresAt INTEGER)`.execute(
        db,
      ),
  },
];

const DAY_MS = 24 * 3600_000;

/** Spares a busy client one database write for each request. */
const LAST_USED_PRECISION_MS = 60_000;

/** Named bearer tokens. */
export class Tokens {
  private constructor(
    private readonly context: Pick<Context, "db" | "clock">,
    private readonly byHash: Map<string, TokenEntry>,
  ) {}

  static async load(context: Pick<Context, "db" | "clock">): Promise<Tokens> {
    const rows = await context.db.selectFrom("accessTokens").selectAll().orderBy("createdAt").execute();
    return new Tokens(context, new Map(rows.map(({ hash, ...entry }) => [hash, entry])));
  }

  list(): TokenEntry[] {
    return [...this.byHash.values()].reverse();
  }

  async mint(
    name: string,
    scope: TokenEntry["scope"],
    expiresInDays: number | null,
  ): Promise<{ token: string; entry: TokenEntry }> {
    const token = `shp_${randomSecret()}`;
    const createdAt = this.context.clock.now();
    const expiresAt = expiresInDays === null ? null : createdAt + expiresInDays * DAY_MS;
    const entry = {
      id: crypto.randomUUID(),
      name,
      hint: token.slice(-4),
      scope,
      createdAt,
      lastUsedAt: null,
      expiresAt,
    };
    const hash = digest(token);
    await this.context.db
      .insertInto("accessTokens")
      .values({ ...entry, hash })
      .execute();
    this.byHash.set(hash, entry);
    return { token, entry };
  }

  /** False when there is no such token. */
  async revoke(id: string): Promise<boolean> {
    const [hash] = [...this.byHash].find(([, entry]) => entry.id === id) ?? [];
    if (!hash) return false;
    await this.context.db.deleteFrom("accessTokens").where("id", "=", id).execute();
    return this.byHash.delete(hash);
  }

  /** The live token that has this digest. Its use is recorded. */
  use(hash: string): TokenEntry | null {
    const entry = this.byHash.get(hash);
    const now = this.context.clock.now();
    if (!entry || (entry.expiresAt !== null && entry.expiresAt <= now)) return null;
    if (now - (entry.lastUsedAt ?? 0) >= LAST_USED_PRECISION_MS) {
      entry.lastUsedAt = now;
      const update = this.context.db.updateTable("accessTokens").set({ lastUsedAt: now }).where("id", "=", entry.id);
      inBackground("recording a token's use", update.execute());
    }
    return entry;
  }
}
