// A nats-server configuration for a fleet.
import { usage } from "../base/cli/exit";
import { isLoopback } from "../base/loopback";
import { MACHINE_NAME, MAX_PAYLOAD_BYTES, NAME_RULE, permissions } from "./subjects";

export interface BrokerOptions {
  host: string;
  port: number;
  store: string;
  cert?: string;
  key?: string;
}

export interface BrokerConfig {
  config: string;
  /** The variables that each machine needs. The configuration has only hashes of the passwords. */
  machines: { SHEPHERD_MACHINE_NAME: string; SHEPHERD_NATS_URL: string }[];
}

/** The least that bcrypt allows. The passwords are random, so a slower hash would only slow each login. */
const HASH_COST = 4;

const quoted = (text: string): string => JSON.stringify(text);

export function brokerConfig(given: string[], { host, port, store, cert, key }: BrokerOptions): BrokerConfig {
  const names = [...new Set(given.map((name) => name.toLowerCase()))];
  const bad = names.find((name) => !MACHINE_NAME.test(name));
  if (bad !== undefined) throw usage(`"${bad}" will not do: ${NAME_RULE}.`);
  if (URL.parse(`nats://${host}`)?.hostname !== host)
    throw usage(`--host takes a host name or address, not "${host}".`);
  if (!cert !== !key) throw usage("--cert and --key go together.");
  const isLocal = isLoopback(host);
  if (!isLocal && !cert) throw usage(`A broker that is reached at ${host} needs TLS. Give --cert and --key.`);

  const users = names.map((name) => ({ name, password: crypto.getRandomValues(new Uint8Array(24)).toHex() }));
  const lines = [
    `listen: ${quoted(`${isLocal && host !== "0.0.0.0" ? host : isLocal ? "127.0.0.1" : "0.0.0.0"}:${port}`)}`,
    `max_payload: ${MAX_PAYLOAD_BYTES}`,
    `ping_interval: "20s"`,
    `jetstream { store_dir: ${quoted(store)} }`,
    ...(cert && key ? [`tls { cert_file: ${quoted(cert)}, key_file: ${quoted(key)} }`] : []),
    "authorization {",
    "  users = [",
    ...users.flatMap(userLines).map((line) => `    ${line}`),
    "  ]",
    "}",
  ];
  return {
    config: `${lines.join("\n")}\n`,
    machines: users.map(({ name, password }) => ({
      SHEPHERD_MACHINE_NAME: name,
      SHEPHERD_NATS_URL: `${cert ? "tls" : "nats"}://${name}:${password}@${host}:${port}`,
    })),
  };
}

function userLines({ name, password }: { name: string; password: string }): string[] {
  const hash = Bun.password.hashSync(password, { algorithm: "bcrypt", cost: HASH_COST });
  const allowed = Object.entries(permissions(name)).flatMap(([verb, list]) => [
    `    ${verb}: [`,
    ...list.map((subject) => `      ${quoted(subject)}`),
    "    ]",
  ]);
  return ["{", `  user: ${quoted(name)}`, `  password: ${quoted(hash)}`, "  permissions: {", ...allowed, "  }", "}"];
}
