// Which hosts are GitHub, where their APIs are, and which token belongs to each.
import { errorCode } from "../../base/errors";
import { type Env, run } from "../../base/subprocess";
import type { ForgeEntry } from "../config";
import type { Server } from "../connection";
import { forgeFault } from "../faults";
import type { Credential } from "../http";
import { canonicalHost } from "../reference";

export const GITHUB_HOST = "github.com";
const CLOUD_VARIABLES = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_VARIABLES = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const LAST_RESORT_VARIABLE = "GITHUB_PERSONAL_ACCESS_TOKEN";
/** Long enough to unlock a keyring. */
const GH_TIMEOUT_MS = 15_000;

/** The host that the environment speaks of. A workflow's job gets GITHUB_SERVER_URL. */
export function hostFromEnv(env: Env): string | null {
  const variable = ["GH_HOST", "GITHUB_SERVER_URL"].find((name) => env[name]?.trim());
  const value = variable && env[variable]?.trim();
  return value ? canonicalHost(checkedUrl(variable, value.includes("://") ? value : `https://${value}`).host) : null;
}

/** Null for a host that the user never named as GitHub: a link in a comment must not be able to fetch a token. */
export async function githubServer(named: string, env: Env, entry?: ForgeEntry): Promise<Server | null> {
  const host = entry ? canonicalHost(new URL(entry.baseUrl).host).replace(/^api\./, "") : named;
  const webUrl = entry && !isCloud(host) ? entry.baseUrl : `https://${host}`;
  const envHost = hostFromEnv(env) ?? GITHUB_HOST;
  const custom = urlsFromEnv(env);
  const isCustom = custom !== null && (host === envHost || host === new URL(custom.apiUrl).host);
  const urls = isCustom ? custom : standardUrls(host, webUrl);

  const ownsCloudToken =
    isCustom || (host === envHost && isCloud(host)) || (host === GITHUB_HOST && !isCloudTokenTaken(env));
  const ownsEnterpriseToken = !isCloud(host) && (isCustom || host === envHost || (!!entry && envHost === GITHUB_HOST));
  const variables = [...(ownsEnterpriseToken ? ENTERPRISE_VARIABLES : []), ...(ownsCloudToken ? CLOUD_VARIABLES : [])];
  const find = async (): Promise<Credential | null> =>
    (entry?.token ? { token: entry.token, source: "forges.json" } : null) ??
    fromVariables(env, variables) ??
    (await fromGh(host, env)) ??
    fromVariables(env, ownsCloudToken ? [LAST_RESORT_VARIABLE] : []);

  const isNamed = entry || isCustom || host === envHost || host === GITHUB_HOST;
  if (!isNamed && !(await find())) return null;
  const credential = async (): Promise<Credential> => {
    const found = await find();
    if (found) return found;
    const cure = variables[0] ? `Set ${variables[0]}` : "Put one in forges.json";
    throw forgeFault(
      "forge_auth",
      `There is no token for ${host}. ${cure}, or run \`gh auth login --hostname ${host}\`.`,
    );
  };
  return { kind: "github", webUrl, ...urls, credential, mergeMethod: entry?.mergeMethod };
}

function isCloud(host: string): boolean {
  return host === GITHUB_HOST || host.endsWith(".ghe.com");
}

/** Whether GH_TOKEN and GITHUB_TOKEN were issued by another host than github.com. */
function isCloudTokenTaken(env: Env): boolean {
  const host = hostFromEnv(env) ?? GITHUB_HOST;
  return host !== GITHUB_HOST && (isCloud(host) || urlsFromEnv(env) !== null);
}

type ApiUrls = { apiUrl: string; graphqlUrl: string };

function standardUrls(host: string, webUrl: string): ApiUrls {
  return isCloud(host)
    ? { apiUrl: `https://api.${host}`, graphqlUrl: `https://api.${host}/graphql` }
    : { apiUrl: `${webUrl}/api/v3`, graphqlUrl: `${webUrl}/api/graphql` };
}

/** Either variable alone implies the other, so that half of the requests never go to another server. */
function urlsFromEnv(env: Env): ApiUrls | null {
  const [api, graphql] = ["GITHUB_API_URL", "GITHUB_GRAPHQL_URL"].map((name) => {
    const value = env[name]?.trim();
    return value ? checkedUrl(name, value).href.replace(/\/+$/, "") : undefined;
  });
  const apiUrl = api ?? graphql?.replace(/\/api\/graphql$/, "/api/v3").replace(/\/graphql$/, "");
  return apiUrl ? { apiUrl, graphqlUrl: graphql ?? `${apiUrl.replace(/\/v3$/, "")}/graphql` } : null;
}

function checkedUrl(variable: string, value: string): URL {
  if (/^https?:\/\/[^@]*$/i.test(value) && URL.canParse(value)) return new URL(value);
  throw forgeFault("forge_config", `${variable} must be an http or https address with no login in it.`);
}

function fromVariables(env: Env, names: string[]): Credential | null {
  return names.map((source) => ({ source, token: env[source]?.trim() ?? "" })).find(({ token }) => token) ?? null;
}

async function fromGh(host: string, env: Env): Promise<Credential | null> {
  // gh would answer with these for any host.
  const hidden = Object.fromEntries([...CLOUD_VARIABLES, ...ENTERPRISE_VARIABLES].map((name) => [name, undefined]));
  try {
    const result = await run(["gh", "auth", "token", "--hostname", host], {
      env: { ...env, ...hidden },
      timeoutMs: GH_TIMEOUT_MS,
    });
    const token = result.stdout.trim();
    return result.code === 0 && token ? { token, source: "gh auth token" } : null;
  } catch (error) {
    if (errorCode(error) === "program_missing") return null;
    throw error;
  }
}
