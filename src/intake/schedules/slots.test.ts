import { expect, test } from "bun:test";
import fc from "fast-check";
import { fakeClock } from "../../../test/support/clock";
import { until } from "../../../test/support/until";
import { migrate, openSqlite } from "../../base/database";
import { EventBus } from "../../base/events";
import { cadenceText, parseDays } from "./cadence";
import { dailyTable, everyDayAt } from "./daily";
import { lastSlot, nextSlot } from "./slots";

const DAY_MS = 24 * 3600_000;
const STEP_MS = 15 * 60_000;
/** Gaps and repeats at night, at midnight, of half an hour, and of a whole day. */
const CHANGES = [
  ["Europe/Berlin", "2027-03-28"],
  ["Europe/Berlin", "2027-10-31"],
  ["America/Santiago", "2027-04-04"],
  ["America/Santiago", "2027-09-05"],
  ["America/Havana", "2027-11-07"],
  ["Australia/Lord_Howe", "2027-04-03"],
  ["Australia/Lord_Howe", "2027-10-02"],
  ["Pacific/Apia", "2011-12-30"],
];
const time = fc.tuple(fc.constantFrom("00", "01", "02", "03", "12", "23"), fc.constantFrom("00", "15", "30", "45"));
const cadence = fc.record({
  days: fc.integer({ min: 1, max: 127 }),
  times: fc.uniqueArray(
    time.map((parts) => parts.join(":")),
    { minLength: 1, maxLength: 4 },
  ),
});

test.each(CHANGES)("in %s around %s, a slot is the first moment at which the clocks have reached it", (zone, date) => {
  const from = Date.parse(date) - 2 * DAY_MS;
  const format = new Intl.DateTimeFormat("sv", { timeZone: zone, dateStyle: "short", timeStyle: "short" });
  const ticks = Array.from({ length: (4 * DAY_MS) / STEP_MS }, (_, index) => from + index * STEP_MS);
  const wall = ticks.map((at) => format.format(at).replace(" ", "T"));
  const dates = Array.from({ length: 7 }, (_, index) => new Date(from + (index - 1) * DAY_MS));
  fc.assert(
    fc.property(cadence, (given) => {
      const keys = dates
        .filter((day) => given.days & (1 << ((day.getUTCDay() + 6) % 7)))
        .flatMap((day) => given.times.map((at) => `${day.toISOString().slice(0, 11)}${at}`));
      const reached = keys.map((key) => wall.findIndex((shown) => shown >= key)).filter((index) => index > 0);
      const expected = [...new Set(reached.map((index) => ticks[index]))].sort();
      const fired = [];
      for (let slot = nextSlot(given, from, zone); slot.at <= ticks.at(-1); slot = nextSlot(given, slot.at, zone)) {
        fired.push(slot.at);
        expect(lastSlot(given, slot.at + STEP_MS - 1, zone).at).toBe(slot.at);
        expect(lastSlot(given, slot.at - 1, zone).at).toBeLessThan(slot.at);
      }
      expect(fired).toEqual(expected);
    }),
    { seed: 8, numRuns: 60 },
  );
});

test("every set of days reads back from its text", () => {
  for (let days = 1; days <= 127; days++)
    expect(parseDays(cadenceText({ days, times: [] }).split(" at")[0])).toBe(days);
  expect(["", "mo", "constructor"].map(parseDays)).toEqual([null, null, null]);
});

test("a daily chore runs once a day, and catches up with the newest day after downtime", async () => {
  const db = openSqlite(":memory:");
  await migrate(db, [dailyTable]);
  const clock = fakeClock(new Date(2027, 0, 1, 12).getTime());
  const days = [];
  const start = () =>
    everyDayAt({ db, clock, events: new EventBus() }, { name: "docs", hour: () => 3, run: (day) => days.push(day) });
  let stop = start();
  await until("it has looked", () => db.selectFrom("daily_runs").selectAll().executeTakeFirst());
  clock.advance(DAY_MS);
  await until("it runs", () => days.length);
  await stop();
  clock.advance(3 * DAY_MS);
  stop = start();
  await until("it catches up", () => days[1]);
  await stop();
  expect(days).toEqual(["2027-01-02", "2027-01-05"]);
});
