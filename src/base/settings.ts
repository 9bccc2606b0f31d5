import { sql } from "kysely";
import type { Db, Migration } from "./database";
import { Fault } from "./errors";
import type { EventBus } from "./events";
import { fromEnvText, type Setting } from "./setting";
import type { Env } from "./subprocess";
import { validate } from "./validate";

declare module "./database" {
  interface Tables {
    /** `repo` is empty for a global setting; `value` is JSON. */
    settings: { repo: string; key: string; value: string };
  }
}

declare module "./events" {
  interface Events {
    "settings:changed": { repoPath: string | null; keys: string[] };
  }
}

export const settingsMigrations: Migration[] = [
  {
    name: "settings-1",
    up: (db) =>
      sql`CREATE TABLE settings (repo TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (repo, key))`.execute(
        db,
      ),
  },
];

/** A setting as the environment gives it, else its default. An empty variable counts as unset. */
export function envValue<T>(row: Setting<T>, env: Env): T {
  const text = row.env && env[row.env];
  if (!text?.trim()) return row.default;
  return validate(row.schema, fromEnvText(row, text), row.secret ? `${row.env}` : `${row.env}=${text}`);
}

/** Current values: the stored one, else the environment's, else the default. */
export class Settings {
  private readonly stored = new Map<string, unknown>();
  private readonly seeds: Map<Setting, unknown>;

  private constructor(
    readonly table: Setting[],
    env: Env,
    private readonly db: Db,
    private readonly events: EventBus,
  ) {
    this.seeds = new Map(table.map((row) => [row, envValue(row, env)]));
  }

  static async load(table: Setting[], env: Env, db: Db, events: EventBus): Promise<Settings> {
    const settings = new Settings(table, env, db, events);
    for (const { repo, key, value } of await db.selectFrom("settings").selectAll().execute()) {
      settings.stored.set(`${key} ${repo}`, JSON.parse(value));
    }
    return settings;
  }

  get<T>(row: Setting<T>, repoPath = ""): T {
    if (!this.seeds.has(row)) throw new Error(`the setting ${row.key} is not in the settings table`);
    const stored = this.stored.get(`${row.key} ${row.level === "repo" ? repoPath : ""}`);
    return (stored ?? this.unstored(row)) as T;
  }

  /** The global settings, or those of one repository, as the API reports them. */
  report(repoPath: string | null): Record<string, unknown> {
    const entries = this.rows(repoPath).map((row) => {
      const value = this.get(row, repoPath ?? "");
      return row.secret ? [row.reportedAs ?? row.key, Boolean(value)] : [row.key, value];
    });
    return Object.fromEntries(entries);
  }

  /** Stores all of `patch` or none of it. Null clears a key. */
  async update(repoPath: string | null, patch: Record<string, unknown>): Promise<void> {
    const rows = this.rows(repoPath);
    const changes = Object.entries(patch).map(([key, value]) => {
      const row = rows.find((candidate) => candidate.key === key);
      if (!row) {
        const known = rows.map((candidate) => candidate.key).join(", ");
        throw new Fault(400, "unknown_setting", `There is no setting "${key}". Known: ${known}.`);
      }
      return { key, value: value === null ? null : validate(row.schema, value, key) };
    });
    const repo = repoPath ?? "";
    const after = (key: string): unknown => {
      const row = rows.find((candidate) => candidate.key === key);
      const change = changes.find((candidate) => candidate.key === key);
      return row && (change ? (change.value ?? this.unstored(row)) : this.get(row, repo));
    };
    const clash = rows.map((row) => row.clash?.(after)).find(Boolean);
    if (clash) throw new Fault(400, "invalid_input", clash);
    await this.db.transaction().execute(async (db) => {
      for (const { key, value } of changes) {
        await db.deleteFrom("settings").where("repo", "=", repo).where("key", "=", key).execute();
        if (value === null) continue;
        await db
          .insertInto("settings")
          .values({ repo, key, value: JSON.stringify(value) })
          .execute();
      }
    });
    for (const { key, value } of changes) this.stored.set(`${key} ${repo}`, value);
    this.events.publish("settings:changed", { repoPath, keys: changes.map((change) => change.key) });
  }

  private unstored(row: Setting): unknown {
    return row.inherits ? this.get(row.inherits) : this.seeds.get(row);
  }

  private rows(repoPath: string | null): Setting[] {
    return this.table.filter((row) => row.level === (repoPath === null ? "global" : "repo"));
  }
}
