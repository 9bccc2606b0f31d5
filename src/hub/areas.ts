// An index of claims and changes by the folders that they lie in, so that a call reads only its neighbours.
// Two patterns can meet only if one's literal prefix starts the other's: `=p` marks a prefix, `<p` each start of one.
import { type RawBuilder, sql } from "kysely";
import type { Db } from "../base/database";
import { inChunks, type Scope } from "./core";
import type { Area } from "./glob";

type AreaTable = "hub_claim_areas" | "hub_change_areas";

/** Cutting a prefix short only makes more rows count as neighbours. A change has many more paths than a claim. */
const DEPTH = { hub_claim_areas: 6, hub_change_areas: 3 };
const MAX_KEY_LENGTH = 200;
const TAG_LENGTH = 20;

/** The scope is part of each key: with columns of its own, PostgreSQL reads the whole scope until it has statistics. */
function scopeTag({ workspace_id, repo }: Scope): string {
  return Bun.CryptoHasher.hash("sha256", `${workspace_id} ${repo}`, "base64").slice(0, TAG_LENGTH);
}

function keys(table: AreaTable, areas: Area[], whole: string, start: string): string[] {
  const found = new Set<string>();
  for (const pattern of areas.flatMap((area) => area.include)) {
    const prefix = pattern.prefix.slice(0, DEPTH[table]);
    const key = (length: number): string => prefix.slice(0, length).join("/").slice(0, MAX_KEY_LENGTH).toWellFormed();
    found.add(whole + key(prefix.length));
    for (let length = 0; length <= prefix.length; length++) found.add(start + key(length));
  }
  return [...found];
}

export async function indexAreas(
  db: Db,
  table: AreaTable,
  scope: Scope,
  owners: [id: string, Area[]][],
): Promise<void> {
  const tag = scopeTag(scope);
  const rows = owners.flatMap(([owner_id, areas]) =>
    keys(table, areas, `${tag}=`, `${tag}<`).map((key) => ({ key, owner_id })),
  );
  for (const chunk of inChunks(rows)) await db.insertInto(table).values(chunk).execute();
}

/** Past this many keys, reading the whole repository is cheaper. */
const MAX_SEARCH_KEYS = 400;

/** A subquery for the ids of all that may overlap `areas`. */
export function neighbours(table: AreaTable, scope: Scope, areas: Area[]): RawBuilder<string> {
  const tag = scopeTag(scope);
  const wanted = keys(table, areas, `${tag}<`, `${tag}=`);
  const list = sql.join(wanted.length > MAX_SEARCH_KEYS ? [`${tag}<`] : wanted);
  return sql`(SELECT owner_id FROM ${sql.raw(table)} WHERE key IN (${list}))`;
}

/** Whether the area row `b` lies at or below the whole prefix that the row `a` marks. */
export function liesWithin(a: string, b: string): RawBuilder<boolean> {
  return sql.raw(`substr(${a}.key, ${TAG_LENGTH + 1}, 1) = '='
    AND ${b}.key = substr(${a}.key, 1, ${TAG_LENGTH}) || '<' || substr(${a}.key, ${TAG_LENGTH + 2})`);
}
