// An index of claims and changes by the folders that they lie in, so that a call reads only its neighbours.
// Two patterns can meet only if one's literal prefix starts the other's. A key is such a prefix, and ends in a slash.
import { type RawBuilder, sql } from "kysely";
import type { Db } from "../base/database";
import { inChunks, type Scope } from "./core";
import type { Area } from "./glob";

type AreaTable = "hub_claim_areas" | "hub_change_areas";

/** Cutting a prefix short only makes more rows count as neighbours. A change has many more paths than a claim. */
const DEPTH = { hub_claim_areas: 6, hub_change_areas: 3 };
const MAX_KEY_LENGTH = 200;
const TAG_LENGTH = 20;
/** Sorts right after the slash. */
const AFTER_SLASH = "0";

/** The scope is part of each key: with columns of its own, PostgreSQL reads the whole scope until it has statistics. */
function rootKey({ workspace_id, repo }: Scope): string {
  return `${Bun.CryptoHasher.hash("sha256", `${workspace_id} ${repo}`, "base64url").slice(0, TAG_LENGTH)}/`;
}

/** For each pattern, the keys of its prefix's starts, from the root to the whole prefix. */
function trails(table: AreaTable, root: string, areas: Area[]): string[][] {
  return areas
    .flatMap((area) => area.include)
    .map(({ prefix }) => {
      const trail = [root];
      for (const name of prefix.slice(0, DEPTH[table])) trail.push(`${trail.at(-1)}${name.toWellFormed()}/`);
      return trail.filter((key) => key.length <= MAX_KEY_LENGTH);
    });
}

const ends = (found: string[][]): string[] => [...new Set(found.flatMap((trail) => trail.slice(-1)))];

export async function indexAreas(
  db: Db,
  table: AreaTable,
  scope: Scope,
  owners: [id: string, Area[]][],
): Promise<void> {
  const root = rootKey(scope);
  const rows = owners.flatMap(([owner_id, areas]) =>
    ends(trails(table, root, areas)).map((key) => ({ key, owner_id })),
  );
  for (const chunk of inChunks(rows)) await db.insertInto(table).values(chunk).execute();
}

/** Past this many folders, reading the whole repository is cheaper. */
const MAX_SEARCHED = 64;

/** A subquery for the ids of all that may overlap `areas`. */
export function neighbours(table: AreaTable, scope: Scope, areas: Area[]): RawBuilder<string> {
  const root = rootKey(scope);
  const all = trails(table, root, areas);
  const found = ends(all).length > MAX_SEARCHED ? [[root]] : all;
  const above = sql.join([...new Set(found.flat())]);
  const below = ends(found).map((key) => sql` OR (key > ${key} AND key < ${key.slice(0, -1) + AFTER_SLASH})`);
  return sql`(SELECT owner_id FROM ${sql.raw(table)} WHERE key IN (${above})${sql.join(below, sql``)})`;
}

/** Whether the area row `b` lies at or below the row `a`. */
export function liesWithin(a: string, b: string): RawBuilder<boolean> {
  return sql.raw(`${b}.key >= ${a}.key AND ${b}.key < substr(${a}.key, 1, length(${a}.key) - 1) || '${AFTER_SLASH}'`);
}
