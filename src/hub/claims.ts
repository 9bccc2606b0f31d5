import { sql } from "kysely";
import { Fault } from "../base/errors";
import { indexAreas, liesWithin, neighbours } from "./areas";
import type { Overlap } from "./board-wire";
import { type Core, iso, type Scope } from "./core";
import { type Area, areasOverlap, MAX_ALTERNATIVES, parseGlobs } from "./glob";
import type { AgentRow, ClaimRow } from "./tables";
import { type Claim, MAX_TTL_SECONDS, type RequestOf } from "./wire";

export type HeldClaim = Pick<ClaimRow, "id" | "agent_id" | "intent" | "globs" | "expires_at"> &
  Pick<AgentRow, "name" | "human">;

export function toClaim(row: HeldClaim): Claim {
  const { id, name, human, intent, globs, expires_at } = row;
  return { workItemId: id, agentName: name, human, intent, pathGlobs: JSON.parse(globs), expiresAt: iso(expires_at) };
}

const MAX_PARSED = 10_000;
const parsed = new Map<string, Area>();

/** The area of a claim's `globs` column. Every call compares the same few claims again. */
export function areaOf(globs: string): Area {
  let area = parsed.get(globs);
  if (!area) {
    if (parsed.size >= MAX_PARSED) parsed.clear();
    parsed.set(globs, (area = parseGlobs(JSON.parse(globs))));
  }
  return area;
}

/** Keeps the agent's open claims visible, and with `active` starts their lives anew. One that ran out stays ended. */
export function renewClaims({ db }: Core, agent: AgentRow, active: boolean): Promise<ClaimRow[]> {
  const expiry = active ? sql<number>`ttl_ms + ${agent.seen_at}` : sql<number>`expires_at`;
  const visible = sql<number>`CASE WHEN ${expiry} < ${agent.live_until} THEN ${expiry} ELSE ${agent.live_until} END`;
  return db
    .updateTable("hub_claims")
    .set({ expires_at: expiry, visible_until: visible })
    .where("agent_id", "=", agent.id)
    .where("released_at", "is", null)
    .where("expires_at", ">", agent.seen_at)
    .returningAll()
    .execute();
}

/** The claim that `request` asks for, not yet stored. */
export function draftClaim({ rules }: Core, agent: AgentRow, request: RequestOf<"work">): ClaimRow {
  const globs = JSON.stringify([...new Set(request.pathGlobs.map((glob) => fromRoot(glob.trim(), agent.repo)))]);
  if (request.pathGlobs.some((glob) => !glob.trim()))
    throw new Fault(400, "invalid_input", "pathGlobs: a glob is blank.");
  const { include, exclude } = areaOf(globs);
  if (include.length + exclude.length > MAX_ALTERNATIVES) {
    const message = `pathGlobs: these spell out more than ${MAX_ALTERNATIVES} alternatives. Use * or fewer braces.`;
    throw new Fault(400, "invalid_input", message);
  }
  const seconds = Math.max(request.ttlSeconds ?? rules.defaultTtlSeconds, rules.minTtlSeconds);
  const ttl_ms = Math.min(seconds, MAX_TTL_SECONDS) * 1000;
  return {
    // Ordered by time, so that new rows share index pages.
    id: Bun.randomUUIDv7(),
    workspace_id: agent.workspace_id,
    repo: agent.repo,
    agent_id: agent.id,
    intent: request.intent,
    globs,
    ttl_ms,
    created_at: agent.seen_at,
    expires_at: agent.seen_at + ttl_ms,
    visible_until: Math.min(agent.seen_at + ttl_ms, agent.live_until),
    released_at: null,
  };
}

/** Other clients pass on absolute paths. The checkout is taken to be the folder named like the repository. */
function fromRoot(glob: string, repo: string): string {
  if (/^!(\/|[a-z]:)/i.test(glob)) return `!${fromRoot(glob.slice(1), repo)}`;
  if (!/^(\/|[a-z]:[\\/])/i.test(glob)) return glob;
  const names = glob.split(/[\\/]/);
  const root = names.findIndex((name) => name.toLowerCase() === repo);
  return root < 2 ? glob : names.slice(root + 1).join("/") || "**";
}

export function sameClaim(a: ClaimRow, b: ClaimRow): boolean {
  const sorted = (claim: ClaimRow): string => JSON.stringify((JSON.parse(claim.globs) as string[]).sort());
  return a.intent.trim() === b.intent.trim() && (a.globs === b.globs || sorted(a) === sorted(b));
}

export function storeClaim(core: Core, claim: ClaimRow): Promise<void> {
  return core.db.transaction().execute(async (db) => {
    await db.insertInto("hub_claims").values(claim).execute();
    await indexAreas(db, "hub_claim_areas", claim, [[claim.id, [areaOf(claim.globs)]]]);
  });
}

/** Releases one of the agent's claims, or all. Tells whether there was any. */
export async function releaseClaims({ db, clock }: Core, agent: AgentRow, id?: string): Promise<boolean> {
  const now = clock.now();
  const released = await db
    .updateTable("hub_claims")
    .set({ released_at: now, visible_until: now })
    .where("agent_id", "=", agent.id)
    .where("released_at", "is", null)
    .$if(id !== undefined, (query) => query.where("id", "=", id as string))
    .returning("id")
    .execute();
  for (const claim of released) await db.deleteFrom("hub_claim_areas").where("owner_id", "=", claim.id).execute();
  return released.length > 0;
}

/** The claims that others can see, oldest first: all in the scope, or at least those that overlap `near`. */
export async function visibleClaims({ db, clock }: Core, scope: Scope, near?: Area[]): Promise<HeldClaim[]> {
  const within = near
    ? sql`c.id IN ${neighbours("hub_claim_areas", scope, near)}`
    : sql`c.workspace_id = ${scope.workspace_id} AND c.repo = ${scope.repo}`;
  const { rows } = await sql<HeldClaim>`SELECT c.id, c.agent_id, c.intent, c.globs, c.expires_at, a.name, a.human
    FROM hub_claims c JOIN hub_agents a ON a.id = c.agent_id
    WHERE ${within} AND c.visible_until > ${clock.now()} ORDER BY c.created_at, c.id`.execute(db);
  return rows;
}

/** Counting takes time in proportion to the count, so one of this size is reused for a moment. */
const LARGE_COUNT = 500;
const COUNT_LIFE_MS = 250;
const largeCounts = new Map<string, { count: number; at: number }>();

/** How many claims others can see in the scope. */
export async function countClaims({ db, clock }: Core, scope: Scope): Promise<number> {
  const key = `${scope.workspace_id} ${scope.repo}`;
  const known = largeCounts.get(key);
  if (known && clock.now() - known.at < COUNT_LIFE_MS) return known.count;
  const { rows } = await sql<{ count: number }>`SELECT count(*) AS count FROM hub_claims
    WHERE workspace_id = ${scope.workspace_id} AND repo = ${scope.repo} AND visible_until > ${clock.now()}`.execute(db);
  const count = rows[0]?.count ?? 0;
  if (count >= LARGE_COUNT) largeCounts.set(key, { count, at: clock.now() });
  else largeCounts.delete(key);
  return count;
}

export function overlapping(claims: HeldClaim[], areas: Area[]): HeldClaim[] {
  return claims.filter((claim) => areas.some((area) => areasOverlap(area, areaOf(claim.globs))));
}

/** A board shows this many overlaps, and looks at this many neighbours to find them. */
const OVERLAPS_SHOWN = 100;
const NEIGHBOURS_TRIED = 20_000;

export async function overlapsIn({ db, clock }: Core, workspaceId: string): Promise<Overlap[]> {
  const now = clock.now();
  const { rows } = await sql<Record<"one" | "other" | "globs" | "other_globs", string>>`
    SELECT c.id AS one, d.id AS other, c.globs, d.globs AS other_globs FROM hub_claims c
    JOIN hub_claim_areas a ON a.owner_id = c.id
    JOIN hub_claim_areas b ON ${liesWithin("a", "b")}
    JOIN hub_claims d ON d.id = b.owner_id
    WHERE c.workspace_id = ${workspaceId} AND c.visible_until > ${now} AND d.visible_until > ${now}
      AND c.agent_id <> d.agent_id LIMIT ${sql.lit(NEIGHBOURS_TRIED)}`.execute(db);
  const found = new Set<string>();
  for (const { one, other, globs, other_globs } of rows) {
    if (found.size === OVERLAPS_SHOWN) break;
    if (areasOverlap(areaOf(globs), areaOf(other_globs))) found.add([one, other].sort().join(" "));
  }
  return [...found].sort().map((pair) => pair.split(" ") as Overlap);
}
