// How much of each provider's 5-hour and weekly allowance is used.
import { sql } from "kysely";
import type { Context } from "../../base/context";
import type { Migration } from "../../base/database";
import type { Stop } from "../../base/feature";
import { Serial } from "../../base/serial";
import { defaultAgentProvider } from "../../herd/settings";
import type { Limits, ProviderLimits, WindowName } from "./wire";

export interface Reading {
  provider: string;
  name: WindowName;
  pct: number;
  resetAt: number;
  /** When the provider gave the figure. */
  at: number;
}

declare module "../../base/database" {
  interface Tables {
    /** One row for each change of a figure. */
    usage_readings: Reading;
  }
}

export const windowsTable: Migration = {
  name: "usage-windows-1",
  up: (db) =>
    sql`CREATE TABLE usage_readings (provider TEXT NOT NULL, name TEXT NOT NULL, at INTEGER NOT NULL,
      pct REAL NOT NULL, resetAt INTEGER NOT NULL, PRIMARY KEY (provider, name, at)) WITHOUT ROWID`.execute(db),
};

export const WINDOW_MS: Record<WindowName, number> = { session5h: 5 * 3600_000, week: 7 * 24 * 3600_000 };
/** Timers stand still while a machine sleeps, so the wait for a reset is made in steps. */
const MAX_WAIT_MS = 60_000;

export class Windows {
  private readonly latest = new Map<string, Reading>();
  private readonly writes = new Serial();
  private announced: Limits | null = null;
  private cancelWait = (): void => {};

  constructor(private readonly context: Pick<Context, "db" | "clock" | "events" | "settings">) {}

  async start(): Promise<Stop> {
    const newest = sql<Reading>`SELECT provider, name, max(at) AS at, pct, resetAt FROM usage_readings GROUP BY 1, 2`;
    for (const row of (await newest.execute(this.context.db)).rows) this.latest.set(`${row.provider} ${row.name}`, row);
    this.announce();
    return () => this.writes.idle().then(() => this.cancelWait());
  }

  of(provider: string): ProviderLimits {
    const readings = [this.latest.get(`${provider} session5h`), this.latest.get(`${provider} week`)];
    const [session5h = null, week = null] = readings.map((reading) => {
      if (!reading) return null;
      const { pct, resetAt } = reading;
      return resetAt > this.context.clock.now() ? { pct, resetAt } : { pct: 0, resetAt: null };
    });
    return { provider, session5h, week, readAt: Math.max(...readings.map((reading) => reading?.at ?? 0)) || null };
  }

  /** The higher of the two windows. Null is unknown, which must hold nothing back. */
  percent(provider: string): number | null {
    const { session5h, week } = this.of(provider);
    return session5h || week ? Math.max(session5h?.pct ?? 0, week?.pct ?? 0) : null;
  }

  limits(): Limits {
    const ids = new Set([...this.latest.values()].map((reading) => reading.provider).sort());
    const { session5h, week } = this.of(this.context.settings.get(defaultAgentProvider));
    return { session5h, week, providers: [...ids].map((id) => this.of(id)) };
  }

  /** The newest figure wins, even if it is lower: a provider may reset a window early. */
  record(reading: Reading): Promise<void> {
    const key = `${reading.provider} ${reading.name}`;
    return this.writes.run("", async () => {
      const known = this.latest.get(key);
      if (known && reading.at < known.at) return;
      if (known?.pct === reading.pct && known.resetAt === reading.resetAt) return;
      await this.context.db.replaceInto("usage_readings").values(reading).execute();
      this.latest.set(key, reading);
      this.announce();
    });
  }

  private announce(): void {
    const { clock, events } = this.context;
    const now = clock.now();
    const limits = this.limits();
    const next = Math.min(...[...this.latest.values()].map(({ resetAt }) => resetAt).filter((at) => at > now));
    this.cancelWait();
    if (next < Infinity) this.cancelWait = clock.after(Math.min(next - now, MAX_WAIT_MS), () => this.announce());
    if (Bun.deepEquals(limits, this.announced)) return;
    this.announced = limits;
    events.publish("usage:limits", limits);
  }
}
