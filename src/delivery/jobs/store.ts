// The record of every job. It is all in memory too, so that rules can read it without waiting.
import { sql } from "kysely";
import type { Conversation } from "../../agents/provider";
import type { Db, Migration } from "../../base/database";
import type { Sent } from "./decide";
import type { Job } from "./role";

export interface JobRecord {
  job: Job;
  launches: number;
  conversation: Conversation | null;
  sent: Sent | null;
}

declare module "../../base/database" {
  interface Tables {
    /** `facts` is the JSON of the JobRecord. The prompt is large, and is dropped when the job ends. */
    jobs: { id: string; prompt: string; facts: string };
  }
}

export const jobTable: Migration = {
  name: "jobs-1",
  up: (db) => sql`CREATE TABLE jobs (id TEXT PRIMARY KEY, prompt TEXT NOT NULL, facts TEXT NOT NULL)`.execute(db),
};

export function isInflight(job: Job): boolean {
  return job.state === "queued" || job.state === "running";
}

export class JobStore {
  /** By id, oldest first. */
  readonly records = new Map<string, JobRecord>();
  private readonly ids = new Map<string, string>();

  constructor(private readonly db: Db) {}

  async load(): Promise<void> {
    const rows = await this.db.selectFrom("jobs").select("facts").orderBy(sql`rowid`).execute();
    for (const { facts } of rows) this.remember(JSON.parse(facts));
  }

  find(role: string, key: string): JobRecord | null {
    return this.records.get(this.ids.get(`${role} ${key}`) ?? "") ?? null;
  }

  async add(record: JobRecord, prompt: string): Promise<void> {
    await this.db
      .insertInto("jobs")
      .values({ id: record.job.id, prompt, facts: JSON.stringify(record) })
      .execute();
    this.remember(record);
  }

  /** Changes `record` itself, once that is stored. */
  async change(record: JobRecord, changes: Partial<JobRecord>): Promise<void> {
    const next = { ...record, ...changes };
    const columns = { facts: JSON.stringify(next), ...(!isInflight(next.job) && { prompt: "" }) };
    await this.db.updateTable("jobs").set(columns).where("id", "=", next.job.id).execute();
    Object.assign(record, changes);
  }

  async prompt(id: string): Promise<string> {
    return (await this.db.selectFrom("jobs").select("prompt").where("id", "=", id).executeTakeFirstOrThrow()).prompt;
  }

  async remove({ job }: JobRecord): Promise<void> {
    await this.db.deleteFrom("jobs").where("id", "=", job.id).execute();
    if (this.find(job.role, job.key)?.job.id === job.id) this.ids.delete(`${job.role} ${job.key}`);
    this.records.delete(job.id);
  }

  private remember(record: JobRecord): void {
    const { id, role, key } = record.job;
    this.records.set(id, record);
    this.ids.set(`${role} ${key}`, id);
  }
}
