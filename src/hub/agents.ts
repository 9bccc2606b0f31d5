// Who is there: joining, names and presence.
import { sql } from "kysely";
import { type Core, notFound, type Scope, withWorkspace } from "./core";
import { queueBacklog } from "./messages";
import { dashed, NOTICE_SENDER, randomName, repoName } from "./names";
import type { AgentRow } from "./tables";
import type { RequestOf } from "./wire";

/** How long an agent that can resume keeps its name, and can be written to, after it was last seen. */
export const RESUME_MS = 3600_000;

/** The ids of the workspaces that a caller may act in; null for all. */
export type Reach = string[] | null;

/** Same-named repositories stay one unless both their owner and their first commit differ. */
async function resolveRepo({ db }: Core, workspace_id: string, request: RequestOf<"join">): Promise<string> {
  const name = repoName(request.repo);
  if (!request.lineage) return name;
  const { origin, rootCommit: root_commit } = request.lineage;
  const known = await db
    .selectFrom("hub_repos")
    .selectAll()
    .where("workspace_id", "=", workspace_id)
    .where("name", "=", name)
    .execute();
  const kin = known.find((row) => row.origin === origin) ?? known.find((row) => row.root_commit === root_commit);
  const repo = kin?.repo ?? (known.length === 0 ? name : origin);
  await db
    .insertInto("hub_repos")
    .values({ workspace_id, name, origin, root_commit, repo })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return repo;
}

/** Takes the first free name from its last holder. Needs the workspace's lock. */
async function takeName(core: Core, workspaceId: string, handle: string, preferred?: string): Promise<string> {
  const { db, rules } = core;
  const now = core.clock.now();
  const reserved = await db
    .selectFrom("hub_agents as a")
    .select("name")
    .where("workspace_id", "=", workspaceId)
    .where(sql<boolean>`holds_name = 1 AND (live_until > ${now} OR reserved_until > ${now}
      OR (resume_key IS NOT NULL AND seen_at > ${now - RESUME_MS})
      OR EXISTS (SELECT 1 FROM hub_claims c WHERE c.agent_id = a.id AND released_at IS NULL AND expires_at > ${now})
      OR EXISTS (SELECT 1 FROM hub_changes c WHERE c.agent_id = a.id AND CASE WHEN sha IS NULL
        THEN seen_at > ${now - rules.uncommittedGraceSeconds * 1000}
        ELSE reported_at > ${now - rules.commitTtlSeconds * 1000} END))`)
    .execute();
  const taken = new Set(
    [NOTICE_SENDER, rules.adminLabel, ...reserved.map((row) => row.name)].map((name) => name.toLowerCase()),
  );
  let name = preferred ?? `${handle}-1`;
  for (let n = 1; taken.has(name.toLowerCase()); n++) name = `${handle}-${n}`;
  await db
    .updateTable("hub_agents")
    .set({ holds_name: 0 })
    .where("workspace_id", "=", workspaceId)
    .where("name", "=", name)
    .where(sql<boolean>`holds_name = 1`)
    .execute();
  return name;
}

function seen({ clock, rules }: Core): Pick<AgentRow, "seen_at" | "live_until"> {
  const now = clock.now();
  return { seen_at: now, live_until: now + rules.staleAfterSeconds * 1000 };
}

export function join(outer: Core, workspace_id: string, request: RequestOf<"join">): Promise<AgentRow> {
  return withWorkspace(outer, workspace_id, async (core) => {
    const { human, program, branch, model = null, resumeKey = null, preferredName } = request;
    const scope: Scope = { workspace_id, repo: await resolveRepo(core, workspace_id, request) };
    const facts = { human, program, branch, model, ...seen(core) };
    const resumed =
      resumeKey &&
      (await core.db
        .updateTable("hub_agents")
        .set(facts)
        .where("workspace_id", "=", workspace_id)
        .where("repo", "=", scope.repo)
        .where("resume_key", "=", resumeKey)
        .returningAll()
        .executeTakeFirst());
    if (resumed) return named(core, resumed, preferredName);
    const handle = preferredName ?? (dashed(human.split("@")[0] ?? "", /\s+/g) || randomName());
    const agent: AgentRow = {
      ...scope,
      ...facts,
      id: crypto.randomUUID(),
      handle,
      name: await takeName(core, workspace_id, handle, preferredName),
      holds_name: 1,
      resume_key: resumeKey,
      reserved_until: 0,
      reported_at: 0,
      report_digest: "",
    };
    await core.db.insertInto("hub_agents").values(agent).execute();
    await queueBacklog(core, agent, request.backlog);
    return agent;
  });
}

/** An agent that comes back after its name went to another gets a new one. */
async function named(core: Core, agent: AgentRow, preferred?: string): Promise<AgentRow> {
  if (agent.holds_name) return agent;
  const renamed = { name: await takeName(core, agent.workspace_id, agent.handle, preferred), holds_name: 1 };
  await core.db.updateTable("hub_agents").set(renamed).where("id", "=", agent.id).execute();
  return { ...agent, ...renamed };
}

export async function findAgent({ db }: Core, reach: Reach, id: string): Promise<AgentRow> {
  const agent = await db.selectFrom("hub_agents").selectAll().where("id", "=", id).executeTakeFirst();
  if (!agent || (reach && !reach.includes(agent.workspace_id))) throw notFound("session");
  return agent;
}

/** Records a sign of life. `returned` says that the agent was offline until now. */
export async function touch(core: Core, reach: Reach, id: string): Promise<{ agent: AgentRow; returned: boolean }> {
  const facts = seen(core);
  const update = core.db.updateTable("hub_agents").set(facts).where("id", "=", id).returningAll();
  const live = await update
    .where("live_until", ">", facts.seen_at)
    .$if(reach !== null, (query) => query.where("workspace_id", "in", reach?.length ? reach : [""]))
    .executeTakeFirst();
  if (live) return { agent: live, returned: false };
  const { workspace_id } = await findAgent(core, reach, id);
  const agent = await withWorkspace(core, workspace_id, async (locked) =>
    named(
      locked,
      await locked.db
        .updateTable("hub_agents")
        .set(facts)
        .where("id", "=", id)
        .returningAll()
        .executeTakeFirstOrThrow(),
    ),
  );
  return { agent, returned: true };
}

/** Hides the agent and its claims until it is back. */
export function leave(core: Core, agent: AgentRow, forGood: boolean): Promise<void> {
  const now = core.clock.now();
  return core.db.transaction().execute(async (db) => {
    await db
      .updateTable("hub_agents")
      .set({ live_until: 0, seen_at: now })
      .where("id", "=", agent.id)
      .where("live_until", ">", now)
      .execute();
    await db
      .updateTable("hub_claims")
      .set({ visible_until: now })
      .where("agent_id", "=", agent.id)
      .where("visible_until", ">", now)
      .execute();
    if (!forGood) return;
    await db.updateTable("hub_agents").set({ holds_name: 0, report_digest: "" }).where("id", "=", agent.id).execute();
    await db.deleteFrom("hub_changes").where("agent_id", "=", agent.id).execute();
  });
}
