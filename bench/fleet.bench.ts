// The fleet through three real servers and a real broker. Simulated machines run the real publisher on made-up sessions.
import { EventBus } from "../src/base/events";
import { brokerAddress } from "../src/fleet/address";
import { openLink } from "../src/fleet/broker";
import { serve } from "../src/fleet/calls";
import { Channels } from "../src/fleet/channels";
import { Publisher } from "../src/fleet/publisher";
import type { Session } from "../src/herd/wire";
import { openTerminal, startFleet, type TestFleet, type TestMachine, to } from "../test/fleet/support";
import { notHeld } from "../test/support/herd";
import { until } from "../test/support/until";
import { type Figure, percentile, timeMs } from "./measure";

const MACHINES = 50;
const SESSIONS_EACH = 40;
const KEYSTROKES = 400;
const ROUNDS = 40;
const HEARTBEAT_MS = 5000;

const ms = (samples: number[], fraction = 0.5): string => `${percentile(samples, fraction).toFixed(2)} ms`;

/** Keys alternate between the two terminals, so that load hits both alike. */
async function echo(near: TestMachine, far: TestMachine, id: string): Promise<Figure> {
  const samples: [number[], number[]] = [[], []];
  const other = notHeld(await near.start("echo", to(near)));
  using local = await openTerminal(near, other.id);
  using remote = await openTerminal(far, id);
  await until("both prompts are typed", async () => (await near.sessions()).every((it) => it.pendingSteers === 0));
  for (let key = 0; key < 2 * KEYSTROKES; key++) {
    const { socket } = key % 2 === 0 ? local : remote;
    const echoed = new Promise((resolve) => socket.addEventListener("message", resolve, { once: true }));
    samples[key % 2]?.push(await timeMs(() => (socket.send("x"), echoed)));
  }
  const [direct, relayed] = [percentile(samples[0], 0.5), percentile(samples[1], 0.5)];
  return {
    name: "keystroke echo through another machine, p50",
    value: `${(relayed / direct).toFixed(2)}x (adds ${(relayed - direct).toFixed(2)} ms)`,
    baseline: `on its own machine: ${ms(samples[0])}`,
    target: "adds ≤ 2 ms",
  };
}

async function starts(from: TestMachine, there: TestMachine): Promise<Figure> {
  const [local, remote]: [number[], number[]] = [[], []];
  for (let round = 0; round < 8; round++) {
    local.push(await timeMs(() => there.start("start", to(there))));
    remote.push(await timeMs(() => from.start("start", to(there))));
  }
  return {
    name: "a start on another machine, to its answer",
    value: `${(percentile(remote, 0.5) / percentile(local, 0.5)).toFixed(2)}x (${ms(remote)})`,
    baseline: `asked on that machine: ${ms(local)}`,
  };
}

async function simulate({ broker }: Pick<TestFleet<string>, "broker">, name: string, sample: Session) {
  const link = await openLink(brokerAddress(broker.env(name).SHEPHERD_NATS_URL, null, null), name);
  const sessions = Array.from({ length: SESSIONS_EACH }, (_, index) => ({
    ...sample,
    id: crypto.randomUUID(),
    desig: `TASK-${index + 10}`,
    prompt: "Find out why the import of large files is slow, fix the cause, and add a test. ".repeat(4),
  }));
  const events = new EventBus();
  const profile = { instanceId: name, name, platform: "linux", version: "0", cores: 8, capabilities: [], projects: {} };
  const publisher = new Publisher(link, {
    events,
    heartbeatMs: HEARTBEAT_MS,
    profile: () => profile,
    load: () => ({ loadAverage: 1, usage: {}, leases: [] }),
    sessions: () => sessions,
    facts: async () => ({}),
  });
  const calls = { ping: () => new Response(), snapshot: async () => Response.json(await publisher.snapshot()) };
  const channels = new Channels(link, (channel) => serve(channel, { calls }));
  await publisher.putProfile();
  await publisher.beat();
  const beating = setInterval(() => void publisher.beat(), HEARTBEAT_MS);
  return {
    channels,
    change(name: string, index = 0) {
      events.publish("session:changed", { id: sessions[index % SESSIONS_EACH]?.id ?? "", changes: { name } });
    },
    async [Symbol.asyncDispose]() {
      clearInterval(beating);
      await link.nats.close();
    },
  };
}

export default async function (): Promise<Figure[]> {
  const others = Array.from({ length: MACHINES }, (_, index) => `sim-${index}`);
  await using fleet = await startFleet(["desk", "rack", "lab"], { direct: true, others });
  const { desk, rack } = fleet.on;
  const sample = notHeld(await rack.start("echo", to(rack)));
  const figures = [await echo(rack, desk, sample.id), await starts(desk, rack)];

  await using undo = new AsyncDisposableStack();
  const simulated = await Promise.all(others.map(async (name) => undo.use(await simulate(fleet, name, sample))));
  const total = MACHINES * SESSIONS_EACH;
  for (const machine of fleet.all)
    await until("all are listed", async () => (await machine.sessions()).length >= total);

  const body = await (await desk.api.raw("GET /api/sessions")).bytes();
  const plain = undo.use(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(body) }));
  const [lists, copies]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    lists.push(await timeMs(async () => (await desk.api.raw("GET /api/sessions")).bytes()));
    copies.push(await timeMs(async () => (await fetch(plain.url)).bytes()));
  }

  const sockets = await Promise.all(fleet.all.map(async ({ server }) => undo.use(await server.events()).socket));
  let tick = 0;
  // Each simulated session changes every 4 s meanwhile, as that of a busy agent does.
  const busy = setInterval(() => simulated.forEach((it) => it.change("busy", ++tick)), 100);
  undo.defer(() => clearInterval(busy));
  const changes: number[] = [];
  for (let round = 0; round < 10 * ROUNDS; round++) {
    const name = crypto.randomUUID();
    const heard = new AbortController();
    const hears = (socket: WebSocket) =>
      new Promise((resolve) =>
        socket.addEventListener("message", ({ data }) => data.includes(name) && resolve(null), heard),
      );
    const everywhere = Promise.all(sockets.map(hears));
    changes.push(await timeMs(() => (simulated[round % MACHINES]?.change(name), everywhere)));
    heard.abort();
  }

  const scale = `${MACHINES} simulated machines, ${total} sessions`;
  return [
    ...figures,
    {
      name: `${scale}: the list (${(body.length / 2 ** 20).toFixed(1)} MB), p50`,
      value: `${(percentile(lists, 0.5) / percentile(copies, 0.5)).toFixed(1)}x (${ms(lists)}; p95 ${ms(lists, 0.95)})`,
      baseline: `the same bytes, ready-made, on loopback: ${ms(copies)}`,
      target: "≤ 50 ms",
    },
    {
      name: `${scale}, 500 changes a second: one change, to a client of each of 3 servers, p99`,
      value: `${ms(changes, 0.99)} (p50 ${ms(changes)})`,
      target: "≤ 200 ms",
    },
  ];
}
