// The paths that each agent has changed and not yet landed.
import { sql } from "kysely";
import { indexAreas, neighbours } from "./areas";
import { type Core, inChunks, iso } from "./core";
import { type Area, areasOverlap, parsePath } from "./glob";
import type { AgentRow } from "./tables";
import type { ChangeRecord, ChangeReport } from "./wire";

const MAX_CONSIDERED = 500;

/** Replaces the agent's records. Tells whether the report differs from its last. */
export async function storeReport(core: Core, agent: AgentRow, report: ChangeReport): Promise<boolean> {
  const now = core.clock.now();
  const report_digest = Bun.hash(JSON.stringify(report)).toString(36);
  if (report_digest === agent.report_digest) {
    await core.db.updateTable("hub_agents").set({ reported_at: now }).where("id", "=", agent.id).execute();
    return false;
  }
  const dirty = new Set(report.entries.flatMap((entry) => (entry.kind === "uncommitted" ? entry.paths : [])));
  const commits = new Map(
    report.entries.flatMap((entry) => (entry.kind === "committed" && entry.sha ? [[entry.sha, entry]] : [])),
  );
  await core.db.transaction().execute(async (db) => {
    const facts = { reported_at: now, report_digest, branch: report.branch || agent.branch };
    await db.updateTable("hub_agents").set(facts).where("id", "=", agent.id).execute();
    const stored = await db.selectFrom("hub_changes").select(["id", "sha"]).where("agent_id", "=", agent.id).execute();
    // What stays in `commits` is new.
    const gone = stored.filter((row) => row.sha === null || !commits.delete(row.sha)).map((row) => row.id);
    for (const ids of inChunks(gone)) await db.deleteFrom("hub_changes").where("id", "in", ids).execute();
    const added = [
      ...(dirty.size > 0 ? [{ sha: null, message: null, paths: [...dirty] }] : []),
      ...commits.values(),
    ].map(({ sha, message, paths }) => ({
      id: crypto.randomUUID(),
      agent_id: agent.id,
      sha,
      message,
      paths,
      updated_at: now,
    }));
    if (added.length === 0) return;
    await db
      .insertInto("hub_changes")
      .values(added.map((row) => ({ ...row, paths: JSON.stringify(row.paths) })))
      .execute();
    await indexAreas(
      db,
      "hub_change_areas",
      agent,
      added.map((row) => [row.id, row.paths.map(parsePath)]),
    );
  });
  return true;
}

type Row = Pick<AgentRow, "name" | "human" | "branch" | "seen_at" | "live_until"> & {
  agent_id: string;
  sha: string | null;
  message: string | null;
  paths: string;
  updated_at: number;
};

/** Others' records that touch `areas`, newest first. With `narrow`, each lists only the paths that do. */
export async function changesIn(core: Core, agent: AgentRow, areas: Area[], narrow: boolean): Promise<ChangeRecord[]> {
  if (areas.length === 0) return [];
  const now = core.clock.now();
  const { rows } = await sql<Row>`SELECT c.agent_id, c.sha, c.message, c.paths, c.updated_at,
      a.name, a.human, a.branch, a.seen_at, a.live_until
    FROM hub_changes c JOIN hub_agents a ON a.id = c.agent_id
    WHERE c.id IN ${neighbours("hub_change_areas", agent, areas)} AND CASE WHEN c.sha IS NULL
      THEN a.seen_at > ${now - core.rules.uncommittedGraceSeconds * 1000}
      ELSE a.reported_at > ${now - core.rules.commitTtlSeconds * 1000} END
    ORDER BY c.updated_at DESC LIMIT ${sql.lit(MAX_CONSIDERED)}`.execute(core.db);
  // A commit is credited to the first who reported it, who comes last here.
  const unique = new Map(rows.map((row) => [row.sha ?? row.agent_id, row]));
  const concerns = (path: string): boolean => areas.some((area) => areasOverlap(area, parsePath(path)));
  return [...unique.values()].flatMap((row): ChangeRecord[] => {
    if (row.agent_id === agent.id) return [];
    const paths: string[] = JSON.parse(row.paths);
    if (!paths.some(concerns)) return [];
    return [
      {
        agentName: row.name,
        human: row.human,
        branch: row.branch,
        kind: row.sha === null ? "uncommitted" : "committed",
        commitSha: row.sha,
        message: row.message,
        paths: narrow ? paths.filter(concerns) : paths,
        authorIsLive: row.live_until > now,
        authorLastActiveAt: iso(row.seen_at),
        updatedAt: iso(row.updated_at),
      },
    ];
  });
}
