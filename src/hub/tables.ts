// One schema for SQLite and PostgreSQL. Times are milliseconds; flags are 0 or 1.
import { SqliteAdapter, sql } from "kysely";
import type { Migration } from "../base/database";
import type { Role } from "./board-wire";

/** Its id is the wire's `sessionId`. */
export interface AgentRow {
  id: string;
  workspace_id: string;
  repo: string;
  name: string;
  handle: string;
  /** 0 once the name has gone to another agent. */
  holds_name: number;
  resume_key: string | null;
  human: string;
  program: string;
  model: string | null;
  branch: string;
  seen_at: number;
  live_until: number;
  /** Messages name it, so its name must not pass to another before then. */
  reserved_until: number;
  reported_at: number;
  report_digest: string;
}

export interface ClaimRow {
  id: string;
  workspace_id: string;
  repo: string;
  agent_id: string;
  intent: string;
  /** JSON. */
  globs: string;
  ttl_ms: number;
  created_at: number;
  expires_at: number;
  /** The earlier of `expires_at` and its agent's `live_until`; once released, the time of that. */
  visible_until: number;
  released_at: number | null;
}

export interface MessageRow {
  workspace_id: string;
  id: number;
  repo: string;
  /** A `notice` is the hub's own word to some agents, and no part of the chat. */
  sender: "agent" | "person" | "notice";
  audience: "everyone" | "agents" | "people";
  from_name: string;
  from_human: string;
  /** An agent's name, or for `people` a member's. */
  target_name: string | null;
  body: string;
  dedupe_key: string | null;
  created_at: number;
}

export interface MemberRow {
  workspace_id: string;
  account_id: string;
  display_name: string;
  github_login: string | null;
  email: string | null;
  role: Role;
  is_owner: number;
}

interface AreaRow {
  key: string;
  owner_id: string;
}

declare module "../base/database" {
  interface Tables {
    hub_workspaces: { id: string; slug: string; name: string; last_message_id: number };
    hub_members: MemberRow;
    /** With no workspace, a token is good in all of its account's. */
    hub_tokens: {
      id: string;
      hash: string;
      workspace_id: string | null;
      account_id: string | null;
      name: string | null;
      created_at: number;
      used_at: number | null;
    };
    hub_repos: { workspace_id: string; name: string; origin: string; root_commit: string; repo: string };
    hub_agents: AgentRow;
    hub_claims: ClaimRow;
    hub_claim_areas: AreaRow;
    /** `sha` is null for uncommitted work; `paths` is JSON. */
    hub_changes: {
      id: string;
      agent_id: string;
      sha: string | null;
      message: string | null;
      paths: string;
      updated_at: number;
    };
    hub_change_areas: AreaRow;
    hub_messages: MessageRow;
    /** A message that an agent has not acknowledged. */
    hub_mail: { agent_id: string; workspace_id: string; message_id: number };
  }
}

const owned = (table: string): string => `TEXT NOT NULL REFERENCES ${table} (id) ON DELETE CASCADE`;
const WORKSPACE = `workspace_id ${owned("hub_workspaces")}`;

/** Spares SQLite a second tree for each row. PostgreSQL has no such clause. */
const KEYED = "WITHOUT ROWID";

/** Keys are searched by range. SQLite has no other order, and no such name for it. */
const BYTE_ORDER = 'COLLATE "C"';

const areas = (table: string, owner: string): string => `
  CREATE TABLE ${table} (key TEXT ${BYTE_ORDER} NOT NULL, owner_id ${owned(owner)}, PRIMARY KEY (key, owner_id)) ${KEYED};
  CREATE INDEX ${table}_owner ON ${table} (owner_id)`;

const FIRST_SCHEMA = `
  CREATE TABLE hub_workspaces (id TEXT PRIMARY KEY, slug TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
    last_message_id BIGINT NOT NULL);
  CREATE TABLE hub_members (${WORKSPACE}, account_id TEXT NOT NULL, display_name TEXT NOT NULL, github_login TEXT,
    email TEXT, role TEXT NOT NULL, is_owner INTEGER NOT NULL, PRIMARY KEY (account_id, workspace_id));
  CREATE TABLE hub_tokens (id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE,
    workspace_id TEXT REFERENCES hub_workspaces (id) ON DELETE CASCADE, account_id TEXT, name TEXT,
    created_at BIGINT NOT NULL, used_at BIGINT);
  CREATE TABLE hub_repos (${WORKSPACE}, name TEXT NOT NULL, origin TEXT NOT NULL, root_commit TEXT NOT NULL,
    repo TEXT NOT NULL, PRIMARY KEY (workspace_id, name, origin, root_commit));
  CREATE TABLE hub_agents (id TEXT PRIMARY KEY, ${WORKSPACE}, repo TEXT NOT NULL, name TEXT NOT NULL,
    handle TEXT NOT NULL, holds_name INTEGER NOT NULL, resume_key TEXT, human TEXT NOT NULL, program TEXT NOT NULL,
    model TEXT, branch TEXT NOT NULL, seen_at BIGINT NOT NULL, live_until BIGINT NOT NULL,
    reserved_until BIGINT NOT NULL, reported_at BIGINT NOT NULL, report_digest TEXT NOT NULL);
  CREATE UNIQUE INDEX hub_agents_name ON hub_agents (workspace_id, name) WHERE holds_name = 1;
  CREATE UNIQUE INDEX hub_agents_resume ON hub_agents (workspace_id, repo, resume_key);
  CREATE TABLE hub_claims (id TEXT PRIMARY KEY, workspace_id TEXT NOT NULL, repo TEXT NOT NULL,
    agent_id ${owned("hub_agents")}, intent TEXT NOT NULL, globs TEXT NOT NULL, ttl_ms BIGINT NOT NULL,
    created_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, visible_until BIGINT NOT NULL, released_at BIGINT);
  CREATE INDEX hub_claims_agent ON hub_claims (agent_id, released_at);
  CREATE INDEX hub_claims_visible ON hub_claims (workspace_id, repo, visible_until);
  ${areas("hub_claim_areas", "hub_claims")};
  CREATE TABLE hub_changes (id TEXT PRIMARY KEY, agent_id ${owned("hub_agents")}, sha TEXT, message TEXT,
    paths TEXT NOT NULL, updated_at BIGINT NOT NULL);
  CREATE INDEX hub_changes_agent ON hub_changes (agent_id);
  ${areas("hub_change_areas", "hub_changes")};
  CREATE TABLE hub_messages (${WORKSPACE}, id BIGINT NOT NULL, repo TEXT NOT NULL, sender TEXT NOT NULL,
    audience TEXT NOT NULL, from_name TEXT NOT NULL, from_human TEXT NOT NULL, target_name TEXT, body TEXT NOT NULL,
    dedupe_key TEXT UNIQUE, created_at BIGINT NOT NULL, PRIMARY KEY (workspace_id, id));
  CREATE INDEX hub_messages_recent ON hub_messages (workspace_id, repo, created_at);
  CREATE TABLE hub_mail (agent_id ${owned("hub_agents")}, workspace_id TEXT NOT NULL, message_id BIGINT NOT NULL,
    PRIMARY KEY (agent_id, message_id));
  CREATE INDEX hub_mail_message ON hub_mail (workspace_id, message_id)`;

export const hubMigrations: Migration[] = [
  {
    name: "hub-1",
    async up(db) {
      const isSqlite = db.getExecutor().adapter instanceof SqliteAdapter;
      const schema = FIRST_SCHEMA.replaceAll(isSqlite ? BYTE_ORDER : KEYED, "");
      for (const statement of schema.split(";")) await sql.raw(statement).execute(db);
    },
  },
];
