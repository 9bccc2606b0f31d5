import { z } from "zod";
import { DEFAULT_DATABASE } from "../base/local-login";
import { type Setting, setting } from "../base/setting";

const row = { level: "env", group: "Server" } as const;
const secret = { ...row, schema: z.string().nullable(), default: null, secret: true };
const portNumber = z.int("expected a port number from 0 to 65535").min(0).max(65_535);

export const port = setting({
  ...row,
  key: "port",
  env: "SHEPHERD_PORT",
  schema: portNumber,
  default: 7330,
  label: "Port",
  help: "The port of the HUD and the API. 0 picks a free one.",
});

export const host = setting({
  ...row,
  key: "host",
  env: "SHEPHERD_HOST",
  schema: z.union([z.ipv4(), z.ipv6(), z.hostname()], "expected an IP address or a host name, without a port"),
  default: "127.0.0.1",
  label: "Bind address",
  help: "The address to listen on. 0.0.0.0 opens the server to every network that the machine is on.",
});

export const ingressPort = setting({
  ...row,
  key: "agentIngressPort",
  env: "SHEPHERD_AGENT_INGRESS_PORT",
  schema: portNumber.nullable(),
  default: null,
  label: "Agent ingress port",
  help: "The loopback port that agents call: the main port + 1 unless set. 0 picks a free one, which running agents lose at a restart.",
});

const database = setting({
  ...row,
  key: "database",
  env: "SHEPHERD_DB",
  schema: z.string(),
  default: DEFAULT_DATABASE,
  label: "Database",
  help: "The SQLite file. Its folder holds all other state too.",
});

export const allowedHosts = setting({
  ...row,
  key: "allowedHosts",
  env: "SHEPHERD_ALLOWED_HOSTS",
  schema: z.array(
    z.string().regex(/^(https?:\/\/)?[\w.:[\]-]+\/?$/, "expected a host name such as shepherd.example.com"),
  ),
  default: ["localhost", "127.0.0.1", "::1", "[::1]"],
  label: "Allowed hosts",
  help: "The names under which the server accepts writes and sockets. Add that of a reverse proxy.",
});

export const password = setting<string | null>({
  ...secret,
  key: "password",
  env: "SHEPHERD_PASSWORD",
  label: "Password",
  help: "The HUD's password. Without it, the first start makes one and prints it once.",
});

export const cookieSecret = setting<string | null>({
  ...secret,
  key: "cookieSecret",
  env: "SHEPHERD_COOKIE_SECRET",
  label: "Cookie secret",
  help: "Signs the login cookie; made and stored unless set. Changing it logs every browser out.",
});

export const envToken = setting<string | null>({
  ...secret,
  key: "token",
  env: "SHEPHERD_TOKEN",
  label: "Operator token",
  help: "A bearer token with the full scope, for deployments. Prefer tokens from `shepherd tokens create`, which can be revoked.",
});

export const serverSettings: Setting[] = [
  port,
  host,
  ingressPort,
  database,
  allowedHosts,
  password,
  cookieSecret,
  envToken,
];
