import { withEnvFile } from "../../base/env-file";
import { Fault } from "../../base/errors";
import { readLocalLogin } from "../../base/local-login";
import { isLoopback } from "../../base/loopback";
import type { Env } from "../../base/subprocess";

export interface HubAddress {
  url: string;
  token: string;
  /** The shared TEAM_TOKEN, which names no workspace itself. */
  isTeamToken: boolean;
  /** The token travels unencrypted, because the user allowed that. */
  isInsecure: boolean;
}

export interface ClientConfig extends HubAddress {
  /** WORKSPACE, which counts only with the team token. */
  workspace: string | undefined;
  heartbeatMs: number;
  env: Env;
}

const DEFAULT_HEARTBEAT_SECONDS = 60;

/** An empty variable counts as unset. */
export const given = (value: string | undefined): string | undefined => value?.trim() || undefined;

export const isOn = (value: string | undefined): boolean => /^(1|true|yes)$/i.test(value?.trim() ?? "");

/**
 * SHEPHERD_TOKEN is also the name of the server's operator token. One that this machine's server is known to accept
 * goes only to that server, and one that no hub minted never leaves the machine.
 */
async function isOperatorTokenForElsewhere(token: string, url: URL, env: Env): Promise<boolean> {
  const stored = await withEnvFile({ HOME: env.HOME, SHEPHERD_DB: env.SHEPHERD_DB });
  const login = await readLocalLogin(stored);
  if (token !== login?.token && token !== stored.SHEPHERD_TOKEN)
    return !token.startsWith("shp_") && !isLoopback(url.hostname);
  return url.origin.replace("//localhost", "//127.0.0.1") !== login?.url;
}

function refuse(problems: string[]): Fault {
  return new Fault(
    400,
    "invalid_input",
    `Configuration error — missing or invalid env vars:\n  ${problems.join("\n  ")}`,
  );
}

/** HUB_URL and the credential for it. A refusal names every variable that is wrong. */
export async function readHubAddress(env: Env): Promise<HubAddress> {
  const url = URL.parse(given(env.HUB_URL) ?? "");
  if (!given(env.HUB_URL)) throw refuse(["HUB_URL: HUB_URL is required"]);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.search) {
    throw refuse(["HUB_URL: must be a full URL, such as https://hub.example.com"]);
  }
  const problems: string[] = [];
  const isInsecure = url.protocol === "http:" && !isLoopback(url.hostname);
  if (isInsecure && !isOn(env.SHEPHERD_ALLOW_INSECURE_HTTP)) {
    problems.push(
      `HUB_URL: plain http would send the token to ${url.hostname} unencrypted. Use https, or set SHEPHERD_ALLOW_INSECURE_HTTP=1`,
    );
  }
  const [forHub, shared] = [given(env.SHEPHERD_HUB_TOKEN), given(env.SHEPHERD_TOKEN)];
  const withheld = !forHub && shared !== undefined && (await isOperatorTokenForElsewhere(shared, url, env));
  const own = forHub ?? (withheld ? undefined : shared);
  const token = own ?? given(env.TEAM_TOKEN) ?? "";
  if (!token && withheld) {
    problems.push(
      `SHEPHERD_TOKEN: this is a server's operator token, and is not sent to ${url.origin}. Put the hub's token in SHEPHERD_HUB_TOKEN`,
    );
  } else if (!token) problems.push("SHEPHERD_TOKEN: Either SHEPHERD_TOKEN or TEAM_TOKEN is required");
  else if (!/^[ -~]+$/.test(token))
    problems.push(`${own ? "SHEPHERD_TOKEN" : "TEAM_TOKEN"}: holds characters that no token has`);
  if (problems.length > 0) throw refuse(problems);
  return { url: url.origin + url.pathname.replace(/\/+$/, ""), token, isTeamToken: !own, isInsecure };
}

export async function readConfig(env: Env, warn: (message: string) => void): Promise<ClientConfig> {
  const address = await readHubAddress(env);
  if (address.isInsecure) warn(`the token travels to ${address.url} unencrypted.`);
  let seconds = Number(given(env.HEARTBEAT_INTERVAL_SECONDS) ?? DEFAULT_HEARTBEAT_SECONDS);
  if (!(seconds >= 0.05 && seconds <= 86_400)) {
    warn(`HEARTBEAT_INTERVAL_SECONDS is not a number of seconds up to a day; using ${DEFAULT_HEARTBEAT_SECONDS}.`);
    seconds = DEFAULT_HEARTBEAT_SECONDS;
  }
  return {
    ...address,
    workspace: address.isTeamToken ? given(env.WORKSPACE) : undefined,
    heartbeatMs: seconds * 1000,
    env,
  };
}
