// What delivery takes from other features: notifications, and the heavy-check slot.
import { expect, test } from "bun:test";
import { standAsideForSlot } from "../../src/delivery/autopilot/heavy-slot";
import { emptyRecord } from "../../src/delivery/pulls/facts";
import { notifyOfPulls } from "../../src/delivery/pulls/notify";

function bus() {
  const listeners = {};
  return { on: (name, listener) => (listeners[name] = listener), publish: (name, data) => listeners[name](data) };
}

function notifying(pr = null) {
  const [events, sent, record] = [bus(), [], { ...emptyRecord(), pr }];
  const live = { turnsSeen: 1, view: { session: { name: "export", desig: "TASK-01" }, hold: null } };
  const driver = {
    entries: new Map([["s", { record }]]),
    change: async (_, change) => Object.assign(record, change().record),
  };
  notifyOfPulls({ herd: { findLive: () => live, context: { events } }, driver }, { send: (it) => sent.push(it) });
  const hold = (code) => {
    live.view.hold = code && { code };
    events.publish("session:hold", { id: "s" });
    return sent.pop();
  };
  return { live, record, hold };
}

test.each(["plan-ready", "plan-question", "plan-rework", "quota-plan", "queue-approval"])(
  "%s is told once for each turn",
  async (code) => {
    const { live, hold } = notifying();
    const first = hold(code);
    expect(first.compose()).toMatchObject({ path: "/s/TASK-01/plan" });
    await first.told();
    expect(hold(code)).toBeUndefined();
    live.turnsSeen++;
    expect(hold(code).kind).toBe("plan");
  },
);

test("a failure is told once for each head, and not if it has passed meanwhile", async () => {
  const { record, hold } = notifying({ headSha: "one", title: "Add the export" });
  const first = hold("ci-red");
  expect(first.compose()).toMatchObject({ title: "export has failing checks", path: "/s/TASK-01/pr" });
  await first.told();
  expect(hold("ci-red")).toBeUndefined();
  record.pr.headSha = "two";
  const second = hold("ci-red");
  hold(null);
  expect(second.compose()).toBeNull();
});

test("autopilot stands aside while its agent waits for the heavy-check slot, even in a train", () => {
  const [events, poked] = [bus(), []];
  const claims = [() => ({ covers: "branch" })];
  standAsideForSlot(events, { claims, poke: (id) => poked.push(id) });
  const covers = ["queued", "offered", "running"].map((state) => {
    events.publish("heavyslot:status", { jobs: [{ sessionId: "s", state }] });
    return claims.map((ask) => ask("s")).find(Boolean).covers;
  });
  expect(covers).toEqual(["all", "all", "branch"]);
  expect(poked).toEqual(["s", "s"]);
});
