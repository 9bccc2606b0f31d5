// A message is stored once, with one row of mail for each recipient that stays until the recipient acknowledges it.
import { sql } from "kysely";
import { type Core, inChunks, iso, type Scope, withWorkspace } from "./core";
import { NOTICE_SENDER } from "./names";
import type { AgentRow, MessageRow } from "./tables";
import { type Announcement, MAIL_PAGE } from "./wire";

/** How far back a new agent hears broadcasts, and how long a name that a message mentions stays reserved. */
const RECENT_MS = 48 * 3600_000;

export interface Letter extends Pick<MessageRow, "sender" | "audience" | "from_name" | "from_human" | "body"> {
  target_name?: string | null;
  /** Unique across the hub. */
  dedupe_key?: string;
  fromAgentId?: string;
  /** The recipients, when the audience is `agents`. */
  agentIds?: string[];
}

export async function findSent({ db }: Core, dedupeKey: string | undefined): Promise<number | undefined> {
  if (!dedupeKey) return undefined;
  return (await db.selectFrom("hub_messages").select("id").where("dedupe_key", "=", dedupeKey).executeTakeFirst())?.id;
}

export async function send(outer: Core, { workspace_id, repo }: Scope, letter: Letter): Promise<number> {
  const { fromAgentId = "", agentIds = [], ...fields } = letter;
  const messageId = await withWorkspace(outer, workspace_id, async (core) => {
    const { db } = core;
    const sent = await findSent(core, letter.dedupe_key);
    if (sent) return sent;
    const now = core.clock.now();
    const { last_message_id: id } = await db
      .updateTable("hub_workspaces")
      .set((eb) => ({ last_message_id: eb("last_message_id", "+", 1) }))
      .where("id", "=", workspace_id)
      .returning("last_message_id")
      .executeTakeFirstOrThrow();
    await db
      .insertInto("hub_messages")
      .values({ ...fields, workspace_id, repo, id, created_at: now })
      .execute();
    if (letter.audience === "everyone") {
      await sql`INSERT INTO hub_mail (agent_id, workspace_id, message_id)
        SELECT id, workspace_id, CAST(${id} AS BIGINT) FROM hub_agents WHERE workspace_id = ${workspace_id}
          AND repo = ${repo} AND id <> ${fromAgentId} AND seen_at > ${now - RECENT_MS}`.execute(db);
    }
    for (const chunk of inChunks(agentIds)) {
      await db
        .insertInto("hub_mail")
        .values(chunk.map((agent_id) => ({ agent_id, workspace_id, message_id: id })))
        .execute();
    }
    if (letter.sender !== "notice") {
      await db
        .updateTable("hub_agents")
        .set({ reserved_until: now + RECENT_MS })
        .where("id", "in", [fromAgentId, ...agentIds])
        .execute();
    }
    return id;
  });
  const agentId = agentIds.length === 1 ? agentIds[0] : undefined;
  outer.signals.publish({ kind: "mail", workspaceId: workspace_id, repo, agentId });
  return messageId;
}

export function sendNotice(
  core: Core,
  scope: Scope,
  agentIds: string[],
  body: string,
  dedupe_key?: string,
): Promise<number> {
  const from = { sender: "notice", from_name: NOTICE_SENDER, from_human: NOTICE_SENDER } as const;
  return send(core, scope, { ...from, audience: "agents", agentIds, body, dedupe_key });
}

/** Gives a new agent the recent broadcasts. Needs the workspace's lock. */
export async function queueBacklog({ db }: Core, agent: AgentRow, limit = Number.MAX_SAFE_INTEGER): Promise<void> {
  await sql`INSERT INTO hub_mail (agent_id, workspace_id, message_id)
    SELECT CAST(${agent.id} AS TEXT), workspace_id, id FROM hub_messages WHERE workspace_id = ${agent.workspace_id}
      AND repo = ${agent.repo} AND audience = 'everyone' AND created_at > ${agent.seen_at - RECENT_MS}
    ORDER BY id DESC LIMIT ${limit}`.execute(db);
}

/** The oldest messages that the agent has not acknowledged. */
export async function pendingMail({ db }: Core, agent: AgentRow): Promise<Announcement[]> {
  const { rows } =
    await sql<MessageRow>`SELECT m.id, m.sender, m.audience, m.from_name, m.from_human, m.body, m.created_at
    FROM hub_mail p JOIN hub_messages m ON m.workspace_id = p.workspace_id AND m.id = p.message_id
    WHERE p.agent_id = ${agent.id} ORDER BY p.message_id LIMIT ${sql.lit(MAIL_PAGE)}`.execute(db);
  return rows.map((row) => ({
    id: row.id,
    fromAgentName: row.from_name,
    fromHuman: row.from_human,
    body: row.body,
    targetAgentName: row.audience === "everyone" ? null : agent.name,
    createdAt: iso(row.created_at),
    ...(row.sender === "person" && { fromPerson: true }),
  }));
}

export async function acknowledge({ db, signals }: Core, agent: AgentRow, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  for (const chunk of inChunks(ids)) {
    await db.deleteFrom("hub_mail").where("agent_id", "=", agent.id).where("message_id", "in", chunk).execute();
  }
  // The next page of mail is now due, and the board shows what is still undelivered.
  signals.publish({ kind: "mail", workspaceId: agent.workspace_id, repo: agent.repo, agentId: agent.id });
}
