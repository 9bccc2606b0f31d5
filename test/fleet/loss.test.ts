// Machines that go without a word, on a real broker.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { Kvm } from "@nats-io/kv";
import { connect } from "@nats-io/transport-node";
import { EventBus } from "../../src/base/events";
import { brokerAddress } from "../../src/fleet/address";
import { openLink } from "../../src/fleet/broker";
import { serve } from "../../src/fleet/calls";
import { Channels } from "../../src/fleet/channels";
import { Follower } from "../../src/fleet/follower";
import { Leases } from "../../src/fleet/leases";
import { Publisher } from "../../src/fleet/publisher";
import { Roster } from "../../src/fleet/roster";
import { BUCKETS, subjects } from "../../src/fleet/subjects";
import { fakeClock } from "../support/clock";
import { NATS_SERVER, startBroker } from "../support/nats";
import { until } from "../support/until";

const HEARTBEAT_MS = 5000;
const SHORT_LEASE_MS = 500;

let broker: Awaited<ReturnType<typeof startBroker>>;
const addressOf = (name: string) => brokerAddress(broker.env(name).SHEPHERD_NATS_URL, null, null);

async function join(name: string) {
  const link = await openLink(addressOf(name), name);
  return { ...link, [Symbol.asyncDispose]: () => link.nats.close() };
}

describe.skipIf(!NATS_SERVER)("a machine that is lost", () => {
  beforeAll(async () => {
    broker = await startBroker(["desk", "rack"]);
    // A bucket that is there keeps its lifetime.
    const { server, login } = addressOf("desk");
    const nats = await connect({ servers: server, ...login, inboxPrefix: subjects.inbox("desk") });
    await new Kvm(nats).create(BUCKETS.leases, { ttl: SHORT_LEASE_MS, allow_direct: false });
    await nats.close();
  });
  afterAll(() => broker?.stop());

  test("its lease lapses, and another machine takes it", async () => {
    await using desk = await join("desk");
    await using rack = await join("rack");
    const ports = { projectOf: async () => "github.com/owner/leased", now: Date.now, keeps: () => true };
    const [here, there] = [desk, rack].map((link) => new Leases({ ...ports, link: () => link }));
    const askedAt = Date.now();
    expect(await there.ask("train", "")).toBeNull();
    await rack.nats.close();
    await until("the lease is free", async () => (await here.ask("train", "")) === null);
    expect(Date.now() - askedAt).toBeGreaterThanOrEqual(SHORT_LEASE_MS);
    expect(here.list()).toEqual([{ kind: "train", project: "github.com/owner/leased" }]);
  });

  test("it reads as disconnected when it goes silent, and again if its last word was an update", async () => {
    await using desk = await join("desk");
    await using rack = await join("rack");
    const events = new EventBus();
    const profile = {
      instanceId: "1",
      name: "rack",
      platform: "linux",
      version: "0",
      cores: 1,
      capabilities: [],
      projects: {},
    };
    const publisher = new Publisher(rack, {
      events,
      heartbeatMs: HEARTBEAT_MS,
      profile: () => profile,
      load: () => ({ loadAverage: 0, usage: {}, leases: [] }),
      sessions: () => [],
      facts: async () => ({}),
    });
    // It stays subscribed, as behind a link that drops everything, so the broker reports no absence.
    const calls = {
      ping: () => new Promise(() => {}),
      snapshot: async () => Response.json(await publisher.snapshot()),
    };
    void new Channels(rack, (channel) => serve(channel, { calls }));
    await publisher.beat();

    const clock = fakeClock();
    const roster = new Roster({ clock, events: new EventBus() }, () => undefined);
    roster.save = async () => {};
    void new Follower(desk, new Channels(desk, () => {}), roster, clock).run();
    const reads = (state: string) => until(state, () => roster.mirrors.get("rack")?.connection.state === state);

    await reads("connected");
    clock.advance(2 * HEARTBEAT_MS + 10_000);
    await reads("disconnected");

    events.publish("session:timeline", { id: "one" });
    await reads("connected");
    await rack.nats.close();
    clock.advance(2 * HEARTBEAT_MS + 10_000);
    await reads("disconnected");
  });
});
