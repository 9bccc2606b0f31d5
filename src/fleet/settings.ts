import { hostname } from "node:os";
import { z } from "zod";
import { type Setting, setting } from "../base/setting";
import { MACHINE_NAME, NAME_RULE } from "./subjects";

const group = "Fleet";

export const brokerUrl = setting({
  key: "natsUrl",
  level: "env",
  env: "SHEPHERD_NATS_URL",
  schema: z.string().nullable(),
  default: null,
  secret: true,
  group,
  label: "Broker",
  help: "The NATS server of the fleet to join, as tls://user:password@host:4222. Unset, this machine works alone.",
});

export const credentialsFile = setting({
  key: "natsCreds",
  level: "env",
  env: "SHEPHERD_NATS_CREDS",
  schema: z.string().nullable(),
  default: null,
  secret: true,
  group,
  label: "Broker credentials",
  help: "A file that holds user:password, or a NATS .creds file, in place of a user and password in the URL.",
});

export const authorityFile = setting({
  key: "natsCa",
  level: "env",
  env: "SHEPHERD_NATS_CA",
  schema: z.string().nullable(),
  default: null,
  group,
  label: "Broker's certificate authority",
  help: "A PEM file to trust, for a broker whose certificate no public authority has signed.",
});

export const machineName = setting({
  key: "machineName",
  level: "env",
  env: "SHEPHERD_MACHINE_NAME",
  schema: z.string().toLowerCase().regex(MACHINE_NAME, NAME_RULE).nullable(),
  default: null,
  group,
  label: "Machine name",
  help: "This machine's name in the fleet. Unset, it is the first part of the host name.",
});

export const heartbeatMs = setting({
  key: "fleetHeartbeatMs",
  level: "env",
  env: "SHEPHERD_FLEET_HEARTBEAT_MS",
  schema: z.number().int().min(200).max(60_000),
  default: 5000,
  group,
  label: "Heartbeat",
  help: "How often this machine reports its load. The others look for it after two reports are missed.",
});

export const preferredPlatform = setting({
  key: "preferredPlatform",
  level: "global",
  env: "SHEPHERD_PREFERRED_PLATFORM",
  schema: z.enum(["linux", "macos", "any"]),
  default: "linux",
  group,
  label: "Preferred platform",
  help: "Where a task that names no machine runs, when machines of several platforms fit it.",
});

export const fleetSettings: Setting[] = [
  brokerUrl,
  credentialsFile,
  authorityFile,
  machineName,
  heartbeatMs,
  preferredPlatform,
];

export function defaultName(): string {
  const words = (hostname().split(".")[0] ?? "").toLowerCase().match(/[a-z\d]+/g) ?? ["machine"];
  return words.join("-").slice(0, 40);
}
