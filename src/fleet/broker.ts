// One connection to the broker, with the fleet's stream and buckets. It is never resumed: the next one starts afresh.
import { type JetStreamClient, type JetStreamManager, jetstreamManager, RetentionPolicy } from "@nats-io/jetstream";
import { type KV, Kvm } from "@nats-io/kv";
import { connect, credsAuthenticator, type NatsConnection, nanos } from "@nats-io/transport-node";
import { Fault } from "../base/errors";
import type { BrokerAddress } from "./address";
import { BUCKETS, MAX_PAYLOAD_BYTES, subjects, TASK_STREAM } from "./subjects";

const DAY_MS = 24 * 3600_000;
/** Its sender puts a task in again if it still waits. */
const TASK_LIFE_MS = 7 * DAY_MS;
/** A claim must outlive every copy of its task. */
const RECORD_LIFE_MS = 30 * DAY_MS;
export const LEASE_MS = 15_000;
const CONNECT_TIMEOUT_MS = 10_000;
/** A link that answers no ping for three of these is cut. */
const PING_MS = 4000;

export interface Link extends Record<keyof typeof BUCKETS, KV> {
  name: string;
  run: string;
  nats: NatsConnection;
  stream: JetStreamClient;
  manager: JetStreamManager;
}

export async function openLink({ server, login, tls }: BrokerAddress, name: string): Promise<Link> {
  const nats = await connect({
    servers: server,
    name,
    ...("creds" in login ? { authenticator: credsAuthenticator(Buffer.from(login.creds)) } : login),
    tls: tls ?? undefined,
    inboxPrefix: subjects.inbox(name),
    reconnect: false,
    timeout: CONNECT_TIMEOUT_MS,
    pingInterval: PING_MS,
    noAsyncTraces: true,
  });
  try {
    checkBroker(nats);
    const manager = await jetstreamManager(nats);
    const stream = manager.jetstream();
    const bucket = (which: keyof typeof BUCKETS, ttl: number): Promise<KV> =>
      // A direct read may come from a replica that is behind.
      new Kvm(stream).create(BUCKETS[which], { ttl, allow_direct: false });
    const [machines, claims, leases] = await Promise.all([
      bucket("machines", RECORD_LIFE_MS),
      bucket("claims", RECORD_LIFE_MS),
      bucket("leases", LEASE_MS),
      manager.streams.info(TASK_STREAM).catch(() =>
        manager.streams.add({
          name: TASK_STREAM,
          subjects: [subjects.task("*", "*")],
          retention: RetentionPolicy.Workqueue,
          max_age: nanos(TASK_LIFE_MS),
        }),
      ),
    ]);
    return { name, run: crypto.randomUUID(), nats, stream, manager, machines, claims, leases };
  } catch (error) {
    await nats.close();
    throw error;
  }
}

function checkBroker({ info }: NatsConnection): void {
  const problem = [
    !info?.auth_required && "it lets anyone in without credentials",
    !info?.jetstream && "JetStream is off",
    (info?.max_payload ?? 0) < MAX_PAYLOAD_BYTES && `its max_payload is below ${MAX_PAYLOAD_BYTES}`,
  ].find(Boolean);
  const cure = "`shepherd machines broker-config` prints a configuration.";
  if (problem) throw new Fault(502, "broker_unfit", `The broker is not used, since ${problem}. ${cure}`);
}

/** Creates the key, unless it is there. Gives the value that it then has. */
export async function createOrRead<T>(bucket: KV, key: string, value: T): Promise<T> {
  try {
    await bucket.create(key, JSON.stringify(value));
    return value;
  } catch (error) {
    const found = await read<T>(bucket, key);
    if (found === null) throw error;
    return found;
  }
}

export async function read<T>(bucket: KV, key: string): Promise<T | null> {
  const entry = await bucket.get(key);
  return entry?.operation === "PUT" ? entry.json<T>() : null;
}
