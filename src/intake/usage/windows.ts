// How much of each provider's 5-hour and weekly allowance is used.
import { sql } from "kysely";
import type { Context } from "../../base/context";
import type { Migration } from "../../base/database";
import type { Stop } from "../../base/feature";
import { Serial } from "../../base/serial";
import { defaultAgentProvider } from "../../herd/settings";
import { alarm } from "../schedules/alarm";
import { WINDOW_MS } from "./labels";
import type { Limits, Projection, ProviderLimits, Reading } from "./wire";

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

/** A pace measured over less of a window than this says little. */
const MIN_ELAPSED_SHARE = 0.05;
/** The reset times of one window differ by rounding. */
const SAME_WINDOW_MS = 60_000;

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

  projections(): Projection[] {
    const now = this.context.clock.now();
    return [...this.latest.values()].flatMap(({ provider, name, pct, resetAt }) => {
      const elapsed = now - (resetAt - WINDOW_MS[name]);
      if (resetAt <= now || elapsed < WINDOW_MS[name] * MIN_ELAPSED_SHARE) return [];
      const pctAtReset = Math.round((pct * WINDOW_MS[name]) / elapsed);
      const spentAt = pctAtReset > 100 && pct < 100 ? Math.round(now + ((100 - pct) * elapsed) / pct) : null;
      return { provider, window: name, pctAtReset, spentAt };
    });
  }

  /** When the windows that were used up at `at` have all reset. Null if none was. */
  async spentUntil(provider: string, at: number): Promise<number | null> {
    const query = sql<{ until: number | null }>`SELECT max(resetAt) AS until FROM usage_readings
      WHERE provider = ${provider} AND pct >= 100 AND resetAt > ${at} AND at < ${at + SAME_WINDOW_MS}`;
    return (await query.execute(this.context.db)).rows[0]?.until ?? null;
  }

  /** The last week's, oldest first. */
  history(): Promise<Reading[]> {
    const rows = this.context.db.selectFrom("usage_readings").selectAll();
    return rows
      .where("resetAt", ">", this.context.clock.now() - WINDOW_MS.week)
      .orderBy("at")
      .execute();
  }

  /**
   * The newest figure wins, even if it is lower: a provider may reset a window early. One that `mayBeOld`, whatever its
   * time says, counts only if it shows more use.
   */
  record(given: Reading, mayBeOld = false): Promise<void> {
    const { db, clock } = this.context;
    const { provider, name } = given;
    const key = `${provider} ${name}`;
    // An agent can write the files that figures come from. It must not hold work for longer than a window lasts.
    const at = Math.min(given.at, clock.now());
    const reading = { ...given, at, resetAt: Math.min(given.resetAt, at + WINDOW_MS[name] + SAME_WINDOW_MS) };
    return this.writes.run("", async () => {
      const known = this.latest.get(key);
      if (known && (at < known.at || (mayBeOld && !showsMoreUse(reading, known)))) return;
      if (known?.pct === reading.pct && known.resetAt === reading.resetAt) return;
      await db.replaceInto("usage_readings").values(reading).execute();
      this.latest.set(key, reading);
      this.announce();
      const own = db.deleteFrom("usage_readings").where("provider", "=", provider).where("name", "=", name);
      await own.where("at", "<", at - 2 * WINDOW_MS.week).execute();
    });
  }

  private announce(): void {
    const { clock, events } = this.context;
    const now = clock.now();
    const limits = this.limits();
    const next = Math.min(...[...this.latest.values()].map(({ resetAt }) => resetAt).filter((at) => at > now));
    this.cancelWait();
    if (next < Infinity) this.cancelWait = alarm(clock, next, () => this.announce());
    if (Bun.deepEquals(limits, this.announced)) return;
    this.announced = limits;
    events.publish("usage:limits", limits);
  }
}

function showsMoreUse(reading: Reading, known: Reading): boolean {
  const later = reading.resetAt - known.resetAt;
  return Math.abs(later) < SAME_WINDOW_MS ? reading.pct > known.pct : later > 0;
}
