import { expect, test } from "bun:test";
import fc from "fast-check";
import { EventBus } from "../../src/base/events";
import { announce } from "../../src/herd/sessions/announce";
import { sampleSession } from "../../test/web/herd-samples";
import { arrange } from "../herd/arrange";
import { HerdStore } from "./herd-store";

const change = fc.record({
  n: fc.nat(3),
  archive: fc.integer({ min: 0, max: 5 }).map((roll) => roll === 0),
  name: fc.constantFrom("a", "b"),
  phase: fc.constantFrom("working", "idle"),
  hold: fc.constantFrom(null, { code: "question" }, { code: "stranded" }),
});

test("a snapshot taken at any moment after the socket opened, with the events since, gives the server's state", () => {
  const history = fc.property(
    fc.array(change, { maxLength: 30 }),
    fc.array(fc.nat(30), { minLength: 4, maxLength: 4 }),
    (changes, moments) => {
      const [openedAt, firstRead, secondRead, answeredAt] = moments.toSorted((a, b) => a - b);
      const events = new EventBus();
      const views = new Map();
      const store = new HerdStore((flush) => pending.push(flush));
      const pending = [];
      const backlog = [];
      let receive = () => {};
      let [sessions, holds] = [[], {}];
      events.subscribe((frame) => receive(frame));

      for (let step = 0; step <= 30; step++) {
        if (step === openedAt) receive = (frame) => backlog.push(frame);
        if (step === firstRead) holds = Object.fromEntries([...views].map(([id, view]) => [id, view.hold]));
        if (step === secondRead) sessions = [...views.values()].map((view) => view.session);
        if (step === answeredAt) {
          store.reset({ sessions, holds, blocks: {}, questions: {} }, backlog);
          receive = (frame) => store.apply(frame);
        }
        if (!changes[step]) continue;
        const { n, archive, name, phase, hold } = changes[step];
        const before = views.get(`id-${n}`) ?? null;
        const archivedAt = archive && before ? 1 : null;
        const view = { session: sampleSession(n, { name, phase, archivedAt }), hold, block: null, question: null };
        announce(events, before, view);
        if (archivedAt) views.delete(`id-${n}`);
        else views.set(`id-${n}`, view);
      }

      for (const flush of pending) flush();
      const expected = [...views.keys()].sort().map((id) => views.get(id));
      expect(store.list().map(({ id }) => store.entry(id))).toEqual(expected);
      expect(store.list()).toMatchObject(expected.map(({ session, hold }) => ({ ...session, hold })));
    },
  );
  fc.assert(history, { seed: 1, numRuns: 500 });
});

test("a burst of activity tells that session's subscriber once, and neither the list nor another session", () => {
  const pending = [];
  const store = new HerdStore((flush) => pending.push(flush));
  store.reset({ sessions: [sampleSession(1), sampleSession(2)], holds: {}, blocks: {}, questions: {} }, []);
  const told = [];
  store.subscribeToList(() => told.push("list"));
  for (const id of ["id-1", "id-2"]) store.subscribe(id, () => told.push(id));
  for (const at of [1, 2, 3]) {
    store.apply({
      event: "session:changed",
      data: { id: "id-1", changes: { activity: { tool: "Read", summary: "", at } } },
    });
  }
  for (const flush of pending) flush();
  expect(told).toEqual(["id-1"]);
  expect(store.entry("id-1").session.activity.at).toBe(3);
});

test("an older session that starts to wait takes its place after those that already do", () => {
  const store = new HerdStore(() => {});
  const sessions = [sampleSession(1), sampleSession(2)];
  const hold = { code: "question" };
  store.reset({ sessions, holds: { "id-2": hold }, blocks: {}, questions: {} }, []);
  store.reset({ sessions, holds: { "id-1": hold, "id-2": hold }, blocks: {}, questions: {} }, []);
  expect(arrange(store.list()).waiting.map(({ id }) => id)).toEqual(["id-2", "id-1"]);
});
