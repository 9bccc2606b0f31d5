// For the server's own chores, which run once for each local day.
import { sql } from "kysely";
import type { Context } from "../../base/context";
import type { Migration } from "../../base/database";
import type { Stop } from "../../base/feature";
import { log } from "../../base/log";
import { Serial } from "../../base/serial";
import { alarm } from "./alarm";
import { EVERY_DAY } from "./cadence";
import { lastSlot, nextSlot } from "./slots";

declare module "../../base/database" {
  interface Tables {
    /** `day` is the newest local day whose run has begun. */
    daily_runs: { name: string; day: string };
  }
}

export const dailyTable: Migration = {
  name: "daily-1",
  up: (db) => sql`CREATE TABLE daily_runs (name TEXT PRIMARY KEY, day TEXT NOT NULL)`.execute(db),
};

/**
 * Calls `run` with the local day (`2027-01-31`) at `hour` of each day. After downtime it catches up with the newest
 * missed day alone. A day is claimed before its run, so one that a crash cuts off is not repeated. The hour that had
 * passed when `name` was first seen does not count as missed.
 */
export function everyDayAt(
  { db, clock, events }: Pick<Context, "db" | "clock" | "events">,
  chore: { name: string; hour(): number; run(day: string): unknown },
): Stop {
  const { name } = chore;
  const serial = new Serial();
  let cancel = (): void => {};
  let stopped = false;

  async function pass(): Promise<void> {
    if (stopped) return;
    const now = clock.now();
    const cadence = { days: EVERY_DAY, times: [`${String(chore.hour()).padStart(2, "0")}:00`] };
    cancel();
    cancel = alarm(clock, nextSlot(cadence, now)?.at ?? Infinity, poke);
    const day = lastSlot(cadence, now)?.key.slice(0, 10) ?? "";
    const done = await db.selectFrom("daily_runs").select("day").where("name", "=", name).executeTakeFirst();
    if (done && done.day >= day) return;
    await db.replaceInto("daily_runs").values({ name, day }).execute();
    if (done) await chore.run(day);
  }

  const poke = (): void => void serial.run("", pass).catch((error) => log.warn(`The daily ${name} run failed`, error));
  const release = events.on("settings:changed", poke);
  poke();
  return () => {
    stopped = true;
    release();
    cancel();
    return serial.idle();
  };
}
