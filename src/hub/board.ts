// What people see of a workspace, and what they say to its agents.
import { sql } from "kysely";
import type { z } from "zod";
import { Fault } from "../base/errors";
import type { Board, BoardMessage, BoardTask, Say } from "./board-wire";
import { overlapsIn } from "./claims";
import { type Core, iso } from "./core";
import { send } from "./messages";
import { mentionsIn, repoName } from "./names";

const OFFLINE_AGENTS_SHOWN = 500;
const ENDED_TASKS_SHOWN = 100;
const MESSAGES_PER_PAGE = 50;

/** The chat, newest first. `before` is the id of the oldest message that the caller already has. */
export async function readChat(
  { db }: Core,
  workspaceId: string,
  before = Number.MAX_SAFE_INTEGER,
): Promise<BoardMessage[]> {
  const rows = await db
    .selectFrom("hub_messages as m")
    .selectAll()
    .select(
      sql<number>`(SELECT count(*) FROM hub_mail p WHERE p.workspace_id = m.workspace_id AND p.message_id = m.id)`.as(
        "undelivered",
      ),
    )
    .where("workspace_id", "=", workspaceId)
    .where("id", "<", before)
    .where("sender", "!=", "notice")
    .orderBy("id", "desc")
    .limit(MESSAGES_PER_PAGE)
    .execute();
  return rows.map((row) => ({
    id: row.id,
    fromAgentName: row.from_name,
    fromHuman: row.from_human,
    body: row.body,
    targetAgentName: row.audience === "agents" ? row.target_name : null,
    repo: row.repo,
    fromAdmin: row.sender === "person",
    toAdmin: row.audience === "people",
    targetMemberName: row.audience === "people" ? row.target_name : null,
    createdAt: iso(row.created_at),
    undelivered: row.undelivered,
  }));
}

async function readTasks({ db }: Core, workspaceId: string, now: number): Promise<BoardTask[]> {
  const claims = db
    .selectFrom("hub_claims as c")
    .innerJoin("hub_agents as a", "a.id", "c.agent_id")
    .selectAll("c")
    .select(["a.name", "a.program", "a.model"])
    .where("c.workspace_id", "=", workspaceId);
  const active = await claims.where("visible_until", ">", now).orderBy("created_at", "desc").orderBy("c.id").execute();
  const ended = await claims
    .where("visible_until", "<=", now)
    .orderBy("visible_until", "desc")
    .orderBy("c.id")
    .limit(ENDED_TASKS_SHOWN)
    .execute();
  return [...active, ...ended].map((row) => ({
    id: row.id,
    agentName: row.name,
    program: row.program,
    model: row.model,
    repo: row.repo,
    intent: row.intent,
    pathGlobs: JSON.parse(row.globs),
    status: row.visible_until > now ? "active" : row.released_at === null ? "dropped" : "done",
    createdAt: iso(row.created_at),
    endedAt: row.visible_until > now ? null : iso(row.visible_until),
  }));
}

export async function readBoard(core: Core, workspaceId: string): Promise<Board> {
  const now = core.clock.now();
  const agents = core.db
    .selectFrom("hub_agents")
    .selectAll()
    .where("workspace_id", "=", workspaceId)
    .where("holds_name", "=", 1)
    .orderBy("seen_at", "desc")
    .orderBy("name");
  const live = await agents.where("live_until", ">", now).execute();
  const offline = await agents.where("live_until", "<=", now).limit(OFFLINE_AGENTS_SHOWN).execute();
  return {
    agents: [...live, ...offline].map(({ name, human, program, model, repo, branch, seen_at, live_until }) => ({
      name,
      human,
      program,
      model,
      repo,
      branch,
      lastHeartbeatAt: iso(seen_at),
      presence: live_until > now ? "live" : "offline",
    })),
    tasks: await readTasks(core, workspaceId, now),
    overlaps: await overlapsIn(core, workspaceId),
    announcements: await readChat(core, workspaceId),
    serverTime: iso(now),
  };
}

/** Sends a person's message to the agent that it names (the first known `@name` counts), one repository or all. */
export async function say(
  core: Core,
  workspace_id: string,
  from: string,
  input: z.infer<typeof Say>,
): Promise<number[]> {
  const agents = await core.db
    .selectFrom("hub_agents")
    .select(["id", "name", "repo"])
    .where("workspace_id", "=", workspace_id)
    .where("holds_name", "=", 1)
    .execute();
  const byName = new Map(agents.map((agent) => [agent.name.toLowerCase(), agent]));
  const mentions = mentionsIn(input.body);
  // An explicit null asks for a broadcast, whatever the text mentions.
  const names = input.targetAgentName ? [input.targetAgentName] : input.targetAgentName === null ? [] : mentions;
  const target = names.map((name) => byName.get(name.toLowerCase())).find(Boolean);
  const letter = { sender: "person", from_name: from, from_human: from, body: input.body } as const;
  if (target) {
    const address = { audience: "agents" as const, target_name: target.name, agentIds: [target.id] };
    return [await send(core, { workspace_id, repo: target.repo }, { ...letter, ...address })];
  }
  if (input.targetAgentName) {
    throw new Fault(400, "bad_recipient", `There is no agent called "${input.targetAgentName}", so nothing was sent.`);
  }
  const known = new Set(agents.map((agent) => agent.repo));
  const repos = input.repo ? [known.has(input.repo) ? input.repo : repoName(input.repo)] : [...known];
  if (repos.length === 0) {
    throw new Fault(
      400,
      "bad_recipient",
      "No agent has joined this workspace yet, so nothing was sent. Name a repository to leave the message there.",
    );
  }
  const ids: number[] = [];
  for (const repo of repos) ids.push(await send(core, { workspace_id, repo }, { ...letter, audience: "everyone" }));
  return ids;
}
