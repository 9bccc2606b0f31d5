import { describe, expect, test } from "bun:test";
import { migrate, openSqlite } from "../../src/base/database";
import { EventBus } from "../../src/base/events";
import { Presence } from "../../src/base/presence";
import { Settings, settingsMigrations } from "../../src/base/settings";
import { Devices } from "../../src/herd/notifications/devices";
import { notificationMigrations, notificationSettings } from "../../src/herd/notifications/feature";
import { type Notification, Notifier } from "../../src/herd/notifications/notifier";
import { NewSubscription } from "../../src/herd/notifications/wire";
import { fakeClock } from "../support/clock";
import { startHerd } from "../support/herd";
import { until } from "../support/until";
import { startPushService } from "./push-service";

async function notifierWithPhone() {
  const service = startPushService();
  const [db, clock] = [openSqlite(":memory:"), fakeClock()];
  await migrate(db, [...settingsMigrations, ...notificationMigrations]);
  const settings = await Settings.load(notificationSettings, {}, db, new EventBus());
  const presence = new Presence(clock);
  const devices = new Devices({ db, clock });
  await devices.prepare();
  const notifier = new Notifier({ clock, presence, settings }, devices);
  const subscribe = (name: string, categories?: string[], origin: string | null = null) =>
    devices.subscribe(NewSubscription.parse({ ...service.subscription(name), categories }), origin);
  await subscribe("phone");
  return {
    ...service,
    settings,
    presence,
    devices,
    subscribe,
    send: (body: string, rest: Partial<Notification> = {}) =>
      notifier.send({
        kind: "blocked",
        category: "agent",
        sessionId: "a",
        compose: () => ({ title: "T", body, path: "/" }),
        ...rest,
      }),
    /** Lets time pass, and gives all that has arrived. */
    async after(seconds: number, eachSecond = () => {}) {
      for (let second = 0; second < seconds; second++) {
        eachSecond();
        clock.advance(1000);
        await notifier.idle();
      }
      return service.received.map(({ device, body }) => `${device}: ${body}`).sort();
    },
  };
}

describe("the notifier", () => {
  test("sends once after a suspended phone's presence lapses, unless it was dealt with", async () => {
    using it = await notifierWithPhone();
    let answered = false;
    it.presence.report({}, true);
    it.send("open");
    it.send("", { sessionId: "b", compose: () => (answered ? null : { title: "T", body: "answered", path: "/" }) });
    expect(await it.after(40)).toEqual([]);
    answered = true;
    expect(await it.after(300)).toEqual(["phone: open"]);
  });

  test("drops news that a present operator has seen, and keeps a question until they leave", async () => {
    using it = await notifierWithPhone();
    const desktop = {};
    it.send("news", { kind: "done" });
    it.send("question", { lasting: true });
    expect(await it.after(200, () => it.presence.report(desktop, true))).toEqual([]);
    it.presence.report(desktop, false);
    expect(await it.after(6)).toEqual(["phone: question"]);
  });

  test("holds the next of a kind and session for two minutes, and then sends the newest", async () => {
    using it = await notifierWithPhone();
    it.send("1");
    await it.after(1);
    it.send("2");
    it.send("3");
    it.send("other", { sessionId: "b" });
    expect(await it.after(110)).toEqual(["phone: 1", "phone: other"]);
    expect(await it.after(15)).toEqual(["phone: 1", "phone: 3", "phone: other"]);
  });

  test("keeps to each device's categories, and to reduced mode", async () => {
    using it = await notifierWithPhone();
    await it.subscribe("tablet", ["ci"]);
    it.send("agent");
    await it.after(1);
    await it.settings.update(null, { reducedPushMode: true });
    it.send("checks", { kind: "ci", category: "ci" });
    it.send("ready", { kind: "ready", category: null });
    expect(await it.after(1)).toEqual(["phone: agent", "phone: ready", "tablet: ready"]);
  });

  test("drops a subscription that has ended, and tries a failing service again without a duplicate", async () => {
    using it = await notifierWithPhone();
    for (const [name, status] of Object.entries({ gone: 410, unknown: 404, flaky: 503 })) {
      await it.subscribe(name);
      it.statuses[name] = status;
    }
    it.send("x");
    expect(await it.after(1)).toEqual(["phone: x"]);
    expect((await it.devices.list()).map(({ endpoint }) => endpoint.split("/").at(-1)).sort()).toEqual([
      "flaky",
      "phone",
    ]);
    delete it.statuses.flaky;
    expect(await it.after(200)).toEqual(["flaky: x", "phone: x"]);
  });

  test("fits any text into a message, and names the HUD's own address as the sender", async () => {
    using it = await notifierWithPhone();
    await it.subscribe("phone", undefined, "https://herd.example.org");
    it.send(`\x1b[31m${"語".repeat(9000)}`);
    expect(await it.after(1)).toEqual([`phone: ${"語".repeat(299)}…`]);
    const claims = JSON.parse(Buffer.from(it.received[0].authorization.split(".")[1], "base64url").toString());
    expect(claims.sub).toBe("https://herd.example.org");
  });
});

test("a real agent's turn, question and menu each notify once, and a restart repeats none", async () => {
  using service = startPushService();
  await using herd = await startHerd();
  const { api } = herd;
  const subscribe = (body: NewSubscription | object) => api.call("POST /api/push/subscriptions", { body } as never);
  await expect(subscribe({ ...service.subscription("x"), endpoint: "not a url" })).rejects.toThrow("https address");
  const { id: device } = await subscribe(service.subscription("phone"));
  const { publicKey } = await api.call("GET /api/push");
  const arrived = (count: number) =>
    until(`${count} notifications have arrived`, () => service.received.length >= count);

  const task = await herd.start("RUN: sleep 60 >/dev/null 2>&1 &\nSAY: The server runs.", { name: "serve" });
  await arrived(1);
  await herd.steer(task.id, "ASK: Which port? | 80 | 8080");
  await arrived(2);
  expect(service.received[1]).toMatchObject({ kind: "blocked", sessionId: task.id, path: `/s/${task.desig}` });
  expect(service.received[1].authorization).toEndWith(`k=${publicKey}`);

  await herd.server.restart();
  await herd.start("SAY: Shall I use tabs or spaces?", { name: "format", agentProvider: "codex" });
  await arrived(3);
  await api.call("POST /api/push/subscriptions/:id/test", { params: { id: device } });
  expect(service.received.map(({ title, body }) => `${title}: ${body}`)).toEqual([
    "serve finished its turn: The server runs.",
    "serve needs a choice: Which port?",
    "format has a question: Shall I use tabs or spaces?",
    "Shepherd: Notifications reach this device.",
  ]);
  expect((await api.call("GET /api/push")).publicKey).toBe(publicKey);
});
