import { sql } from "kysely";
import type { Conversation, Tokens, TranscriptSummary } from "../../agents/provider";
import type { Db } from "../../base/database";
import { type Automation, NO_AUTOMATION } from "../automation";
import type { Session } from "../wire";

export interface Halt {
  reason: NonNullable<Session["haltReason"]>;
  at: number;
  message: string | null;
  resetAt?: number | null;
  /** For the operator's halt: the terminal's count of keystrokes then. */
  inputs?: number;
}

/** The stored facts of a session. All else about it is derived, or read from its terminal. */
export interface SessionRecord
  extends Automation,
    Pick<
      Session,
      | "id"
      | "name"
      | "prompt"
      | "repoPath"
      | "baseBranch"
      | "baseCommit"
      | "branch"
      | "worktreePath"
      | "terminal"
      | "plain"
      | "parentId"
      | "variantGroup"
      | "sandboxProfile"
      | "agentProvider"
      | "model"
      | "effort"
      | "stage"
      | "terminalId"
      | "diffSize"
      | "createdAt"
      | "updatedAt"
      | "archivedAt"
      | "archiveReason"
    > {
  number: number;
  /** Work on the worktree that a crash may have cut off, and that the next start undoes or completes. */
  unfinished: "creating" | "removing" | null;
  createsBranch: boolean;
  /** The agent's process in the current terminal. */
  process: { pid: number; startedAt: number } | null;
  bypassesPermissions: boolean;
  conversation: Conversation | null;
  /** Whether the agent has taken a prompt, so that there is a conversation to resume. */
  prompted: boolean;
  transcript: TranscriptSummary | null;
  /** Tokens of the session's earlier conversations. */
  earlierTokens: Tokens | null;
  /** The terminal's count of turns when we last dealt with the end of one. */
  turnsSeen: number;
  /** The time of the newest message in the search index. */
  indexedUntil: number;
  halt: Halt | null;
  /** The terminal's count of keystrokes when we last knew its composer to be empty. While it stands, no draft is a person's. */
  emptyAtInput: number;
  /** What to tell the agent in its next hook context. */
  notes: string[];
  /** When a steer last failed, unless a later one was sent. */
  steerFailedAt: number | null;
}

type Given = "id" | "name" | "prompt" | "repoPath" | "baseBranch" | "worktreePath" | "agentProvider" | "createdAt";
export type NewRecord = Pick<SessionRecord, Given> & Partial<SessionRecord>;

/** Stored records are read over these, so that adding a fact needs no migration. */
const DEFAULTS: Omit<SessionRecord, Given | "number" | "updatedAt"> = {
  ...NO_AUTOMATION,
  baseCommit: null,
  branch: null,
  terminal: false,
  plain: false,
  parentId: null,
  variantGroup: null,
  sandboxProfile: "trusted",
  model: null,
  effort: null,
  stage: "setup",
  terminalId: 0,
  diffSize: null,
  archivedAt: null,
  archiveReason: null,
  unfinished: null,
  createsBranch: false,
  process: null,
  bypassesPermissions: false,
  conversation: null,
  prompted: false,
  transcript: null,
  earlierTokens: null,
  turnsSeen: 0,
  indexedUntil: 0,
  halt: null,
  emptyAtInput: 0,
  notes: [],
  steerFailedAt: null,
};

export function blankRecord(given: NewRecord): SessionRecord {
  return { ...DEFAULTS, number: 0, updatedAt: given.createdAt, ...given };
}

export function designation(record: Pick<SessionRecord, "number">): string {
  return `TASK-${String(record.number).padStart(2, "0")}`;
}

/** The number in `TASK-07`, `task-7` or `7`. */
export function designationNumber(reference: string): number | null {
  const digits = /^(?:task-)?(\d{1,15})$/i.exec(reference)?.[1];
  return digits ? Number(digits) : null;
}

function toRow({ number: _number, id, prompt, archivedAt, ...facts }: SessionRecord) {
  return { id, prompt, archivedAt, facts: JSON.stringify(facts) };
}

function fromRow({ facts, ...columns }: { facts: string }): SessionRecord {
  return { ...DEFAULTS, ...JSON.parse(facts), ...columns };
}

export class Records {
  constructor(private readonly db: Db) {}

  async insert(given: NewRecord): Promise<SessionRecord> {
    const record = blankRecord(given);
    const row = this.db.insertInto("sessions").values(toRow(record)).returning("number");
    return { ...record, ...(await row.executeTakeFirstOrThrow()) };
  }

  async save(record: SessionRecord): Promise<void> {
    const { id, archivedAt, facts } = toRow(record);
    await this.db.updateTable("sessions").set({ archivedAt, facts }).where("id", "=", id).execute();
  }

  async remove(id: string): Promise<void> {
    await this.db.deleteFrom("sessions").where("id", "=", id).execute();
  }

  /** By id or designation. */
  async find(reference: string): Promise<SessionRecord | null> {
    const number = designationNumber(reference);
    const all = this.db.selectFrom("sessions").selectAll();
    const query = number === null ? all.where("id", "=", reference) : all.where("number", "=", number);
    const row = await query.executeTakeFirst();
    return row ? fromRow(row) : null;
  }

  /** Those that are active, or whose archiving was cut off. */
  async open(): Promise<SessionRecord[]> {
    const rows = this.db
      .selectFrom("sessions")
      .selectAll()
      .where((is) => is.or([is("archivedAt", "is", null), is("facts", "like", '%"unfinished":"removing"%')]));
    return (await rows.orderBy("number").execute()).map(fromRow);
  }

  async lastUseByRepo(): Promise<Map<string, number>> {
    const query = sql<{ repo: string; at: number }>`
      SELECT facts ->> 'repoPath' AS repo, max(facts ->> 'createdAt') AS at FROM sessions GROUP BY repo`;
    return new Map((await query.execute(this.db)).rows.map(({ repo, at }) => [repo, at]));
  }

  /** Newest first. */
  async archived(since = 0): Promise<SessionRecord[]> {
    const rows = this.db.selectFrom("sessions").selectAll().where("archivedAt", ">=", since);
    return (await rows.orderBy("archivedAt", "desc").execute()).map(fromRow);
  }
}
