import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeClock } from "../../../test/support/clock";
import { scratch } from "../../../test/support/scratch";
import { migrate, openSqlite } from "../../base/database";
import { EventBus } from "../../base/events";
import { expired } from "./folder";
import { BackupSchedule } from "./schedule";

const HOUR_MS = 3600_000;

test("keeps 48 hours, 14 days, 8 weeks and 12 months of two years of backups", () => {
  const newest = Date.UTC(2027, 5, 30, 23);
  const all = Array.from({ length: 2 * 365 * 24 }, (_, hours) => ({ at: newest - hours * HOUR_MS }));
  const gone = new Set(expired(all));
  const kept = all.filter((backup) => !gone.has(backup)).map(({ at }) => new Date(at).toISOString().slice(0, 13));
  expect(kept.slice(47, 49)).toEqual(["2027-06-29T00", "2027-06-28T23"]);
  expect(kept.slice(59, 63)).toEqual(["2027-06-17T23", "2027-06-13T23", "2027-06-06T23", "2027-05-31T23"]);
  expect(kept.at(-1)).toBe("2026-07-31T23");
  expect(kept.length).toBe(48 + 12 + 5 + 11);
});

test("makes one each hour, and warns once after three hours of failures", async () => {
  using folder = scratch();
  const [database, clock] = [join(folder.dir, "shepherd.db"), fakeClock(Date.now())];
  const db = openSqlite(database);
  await migrate(db, []);
  await db.destroy();
  let warnings = 0;
  const context = { clock, events: new EventBus(), env: { SHEPHERD_DB: database } };
  const schedule = new BackupSchedule(context, () => warnings++);
  const countAfter = async (ms: number) => {
    clock.advance(ms);
    await schedule.look();
    return [schedule.list().backups.length, warnings];
  };
  expect(await countAfter(0)).toEqual([1, 0]);
  expect(await countAfter(HOUR_MS / 2)).toEqual([1, 0]);
  expect(await countAfter(HOUR_MS)).toEqual([2, 0]);
  writeFileSync(database, "damaged ".repeat(1000));
  expect(await countAfter(HOUR_MS)).toEqual([2, 0]);
  expect(await countAfter(HOUR_MS)).toEqual([2, 1]);
  expect(await countAfter(HOUR_MS)).toEqual([2, 1]);
  expect(schedule.failure).toContain("not a database");
});
