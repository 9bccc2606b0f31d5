import { expect, test } from "bun:test";
import fc from "fast-check";
import { fakeClock } from "../../../test/support/clock";
import { migrate, openSqlite } from "../../base/database";
import { EventBus } from "../../base/events";
import { slotMigrations } from "./jobs";
import { memoryBrake } from "./memory";
import { SlotQueue, type World } from "./queue";

const GIB = 2 ** 30;

async function setUp(slots = 1) {
  const context = { db: openSqlite(":memory:"), clock: fakeClock(), events: new EventBus() };
  await migrate(context.db, slotMigrations);
  const real = { carried: new Set<string>(), gone: new Set<string | null>(), unreadable: false, freeGib: 50 };
  const offers: (string | null)[] = [];
  const memory = () => ({ totalBytes: 64 * GIB, availableBytes: real.freeGib * GIB, stalledPct: 0 });
  const world: World = {
    slots,
    isPressed: memoryBrake(context.clock, memory),
    isCarried: async ({ id }) => (real.unreadable ? Promise.reject(new Error("no table")) : real.carried.has(id)),
    canWait: async ({ sessionId }) => !real.gone.has(sessionId),
    offer: async ({ sessionId }) => String(offers.push(sessionId)),
    withdraw() {},
  };
  let queue = new SlotQueue(context, world);
  let stop = await queue.start();
  const jobOf = (who: string | null) =>
    queue.status().jobs.find((job) => job.sessionId === who && job.state === "running")?.id ?? "";
  return {
    real,
    offers,
    jobOf,
    release: (who: string) => queue.release(jobOf(who)),
    states: () => queue.status().jobs.map((job) => `${job.sessionId} ${job.state}`),
    async ask(sessionId: string | null) {
      const answer = await queue.acquire({ sessionId, command: "npm test", kind: "tests" });
      if (answer.decision === "run") real.carried.add(jobOf(sessionId));
      return answer;
    },
    async finish(who: string, leavesDaemon = false) {
      if (!leavesDaemon) real.carried.delete(jobOf(who));
      await queue.finished(who, jobOf(who), 0);
    },
    async wait(ms: number) {
      context.clock.advance(ms);
      await queue.look();
    },
    async restart() {
      await stop();
      queue = new SlotQueue(context, world);
      stop = await queue.start();
    },
  };
}

test("serves in order across a restart, with one place each, and estimates from earlier runs", async () => {
  const slot = await setUp();
  await slot.ask("a");
  await slot.wait(120_000);
  await slot.finish("a");
  await slot.ask("a");
  await slot.wait(20_000);
  expect(await slot.ask("b")).toMatchObject({ decision: "queued", position: 1, etaMs: 100_000, reason: "slot" });
  expect(await slot.ask("c")).toMatchObject({ position: 2, total: 2, etaMs: 220_000 });
  expect(await slot.ask("b")).toMatchObject({ position: 1, total: 2 });
  expect(await slot.ask(null)).toMatchObject({ position: 3, jobId: null });
  await slot.restart();
  await slot.finish("a");
  await slot.wait(1000);
  expect(slot.states()).toEqual(["b offered", "c queued"]);
  expect(await slot.ask("c")).toMatchObject({ decision: "queued" });
  await slot.wait(5 * 60_000);
  expect(slot.offers).toEqual(["b", "c"]);
  expect(await slot.ask("c")).toMatchObject({ decision: "run" });
});

test("the second command of one line keeps the slot", async () => {
  const slot = await setUp();
  await slot.ask("a");
  await slot.ask("b");
  await slot.finish("a");
  expect(await slot.ask("a")).toMatchObject({ decision: "run" });
  expect(slot.states()).toEqual(["b queued", "a running"]);
});

test("a slot frees only on proof, by hand, or after a daemon has lingered long", async () => {
  const slot = await setUp();
  await slot.ask("a");
  slot.real.carried.clear();
  slot.real.unreadable = true;
  await slot.wait(60_000);
  expect(slot.states()).toEqual(["a running"]);
  slot.real.unreadable = false;
  await slot.wait(1000);
  await slot.ask("b");
  await slot.finish("b", true);
  await slot.wait(60_000);
  expect(slot.states()).toEqual(["b lingering"]);
  await slot.wait(10 * 60_000);
  await slot.ask("c");
  await slot.ask("d");
  await slot.ask("e");
  slot.real.gone.add("d");
  await slot.release("c");
  expect(slot.states()).toEqual(["e offered"]);
});

test("the memory brake lifts after 30 calm seconds", async () => {
  const slot = await setUp();
  slot.real.freeGib = 3;
  expect(await slot.ask("a")).toMatchObject({ decision: "queued", reason: "pressure" });
  slot.real.freeGib = 5;
  await slot.wait(29_000);
  expect(slot.offers).toEqual([]);
  await slot.wait(1000);
  expect(slot.offers).toEqual(["a"]);
});

test("never more holders than slots, nor two places for one session, nor a wait beside a free slot", async () => {
  const step = fc.tuple(fc.constantFrom("ask", "ask", "finish", "wait", "restart"), fc.constantFrom(..."abcd"));
  const holds = fc.asyncProperty(
    fc.integer({ min: 1, max: 2 }),
    fc.array(step, { size: "medium" }),
    async (slots, steps) => {
      const slot = await setUp(slots);
      for (const [action, who] of steps) {
        await (action === "wait" ? slot.wait(100_000) : slot[action](who));
        const holders = slot.states().filter((state) => !state.endsWith("queued"));
        const places = slot.states().filter((state) => /queued|offered/.test(state));
        expect(holders.length).toBe(Math.min(slots, slot.states().length));
        expect(new Set(places.map((state) => state[0])).size).toBe(places.length);
      }
    },
  );
  await fc.assert(holds, { seed: 6, numRuns: 30 });
});
