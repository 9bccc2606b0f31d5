import { expect, test } from "bun:test";
import { fakeClock } from "../../../test/support/clock";
import { migrate, openSqlite } from "../../base/database";
import { EventBus } from "../../base/events";
import { bookTokens, tokenReport, tokenTables } from "./tokens";
import { warnOfLimits } from "./warning";
import { Windows, windowsTable } from "./windows";

const HOUR_MS = 3600_000;

async function setUp() {
  const context = {
    db: openSqlite(":memory:"),
    clock: fakeClock(),
    events: new EventBus(),
    settings: { get: () => "claude" },
  };
  await migrate(context.db, [windowsTable, tokenTables]);
  const windows = new Windows(context);
  await windows.start();
  const resetAt = context.clock.now() + HOUR_MS;
  const report = (pct, more = {}, mayBeOld = false) =>
    windows.record({ provider: "claude", name: "session5h", pct, resetAt, at: context.clock.now(), ...more }, mayBeOld);
  return { ...context, context, windows, report };
}

test("the newest figure wins, an old one never lowers it, and a window resets, also after a restart", async () => {
  const { context, clock, windows, report } = await setUp();
  await report(85);
  await report(10, { at: clock.now() - 1 });
  await report(10, {}, true);
  expect([windows.percent("claude"), windows.percent("codex")]).toEqual([85, null]);
  expect(windows.projections()).toMatchObject([{ pctAtReset: 106, spentAt: clock.now() + 2_541_176 }]);
  await report(20, { resetAt: clock.now() + 1000 * HOUR_MS });
  const restarted = new Windows(context);
  await restarted.start();
  expect(restarted.percent("claude")).toBe(20);
  clock.advance(5.1 * HOUR_MS);
  expect(restarted.of("claude").session5h).toEqual({ pct: 0, resetAt: null });
});

test("one push for each crossing of 80%", async () => {
  const { context, clock, windows, report } = await setUp();
  const sent = [];
  warnOfLimits({ context }, windows, { send: (notification) => sent.push(notification) });
  for (const pct of [79, 80, 95]) await report(pct);
  expect(sent.map((it) => [it.kind, it.compose().body])).toEqual([
    ["usage_limit", expect.stringContaining("claude 5-hour: 95%")],
  ]);
  clock.advance(HOUR_MS);
  expect(sent[0].compose()).toBeNull();
  await report(81, { resetAt: clock.now() + HOUR_MS });
  expect(sent).toHaveLength(2);
});

test("tokens are booked on the day that they were gained, once", async () => {
  const { db, clock } = await setUp();
  const spender = { id: "a", role: "task", repoPath: "/r", sessionId: "a" };
  const book = (input) => bookTokens(db, spender, { input, output: 0, cacheRead: 0, cacheWrite: 0 }, clock.now());
  for (const total of [5, 7, 7]) await book(total);
  clock.advance(48 * HOUR_MS);
  for (const total of [3, 10]) await book(total);
  expect((await tokenReport(db, clock.now(), 3)).days.map(({ total }) => total)).toEqual([7, 0, 3]);
  expect((await tokenReport(db, clock.now(), 1)).sessions).toMatchObject([{ sessionId: "a", total: 3 }]);
});
