// Where the broker is and how to log in to it. No message here quotes the URL, which holds a password.
import { realpathSync } from "node:fs";
import { Fault } from "../base/errors";
import { expandHome, isWithin, readTextFile } from "../base/files";
import { isLoopback } from "../base/loopback";
import { isSystemPath } from "../sandbox/bwrap";

export interface BrokerAddress {
  /** `host:port`. */
  server: string;
  login: { user: string; pass: string } | { creds: string };
  /** Null only on loopback. */
  tls: { ca?: string } | null;
}

const DEFAULT_PORT = 4222;

const refuse = (message: string): Fault => new Fault(400, "invalid_input", message);

export function brokerAddress(text: string, credsPath: string | null, caPath: string | null): BrokerAddress {
  const url = URL.parse(text.trim());
  if (
    !url?.hostname ||
    !["nats:", "tls:"].includes(url.protocol) ||
    url.search ||
    url.hash ||
    url.pathname.length > 1
  ) {
    throw refuse(
      "SHEPHERD_NATS_URL is not tls://user:password@host:4222. Percent-encode any / ? # or % in a password.",
    );
  }
  if (url.protocol === "nats:" && !isLoopback(url.hostname)) {
    throw refuse(`The broker at ${url.hostname} is not on loopback, so SHEPHERD_NATS_URL must start with tls://.`);
  }
  return {
    server: `${url.hostname}:${url.port || DEFAULT_PORT}`,
    login: credsPath ? loginFrom(readCredentials(credsPath)) : loginIn(url),
    tls: url.protocol === "tls:" ? { ca: caPath ? read("SHEPHERD_NATS_CA", caPath) : undefined } : null,
  };
}

function read(variable: string, path: string): string {
  const text = readTextFile(expandHome(path.trim()));
  if (text === null) throw refuse(`${variable} names a file that does not exist.`);
  return text;
}

/** With them, a confined agent could have any machine of the fleet run its code outside a sandbox. */
function readCredentials(given: string): string {
  const text = read("SHEPHERD_NATS_CREDS", given);
  const path = realpathSync(expandHome(given.trim()));
  const isShown = (isSystemPath(path) || isWithin("/opt", path)) && !isWithin(expandHome("~"), path);
  if (!isShown || process.platform !== "linux") return text;
  throw refuse(`SHEPHERD_NATS_CREDS names ${path}, which agents can read from a sandbox. Move it to ~/.shepherd.`);
}

function loginIn({ username, password }: URL): BrokerAddress["login"] {
  if (!username || !password) {
    throw refuse("A broker needs credentials. Put user:password@ into SHEPHERD_NATS_URL, or set SHEPHERD_NATS_CREDS.");
  }
  try {
    return { user: decodeURIComponent(username), pass: decodeURIComponent(password) };
  } catch {
    throw refuse("Write a % in the password of SHEPHERD_NATS_URL as %25.");
  }
}

function loginFrom(text: string): BrokerAddress["login"] {
  if (text.includes("BEGIN NATS USER JWT")) return { creds: text };
  const [, user, pass] = /^([^:\s]+):(.+)$/.exec(text.trim()) ?? [];
  if (user && pass) return { user, pass };
  throw refuse("The file of SHEPHERD_NATS_CREDS holds neither one line of user:password nor NATS credentials.");
}
