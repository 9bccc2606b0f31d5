// Which server a command talks to, and which credential may go there.
import { readOptionalFile, withEnvFile } from "../env-file";
import { Fault } from "../errors";
import { readLocalLogin } from "../local-login";
import type { Env } from "../subprocess";
import { usage } from "./exit";
import { configPath, type Profile, readConfig } from "./profiles";

const DEFAULT_URL = "http://127.0.0.1:7330";

export interface TargetFlags {
  url?: string;
  profile?: string;
}

export interface Target {
  url: string;
  source: "session" | "env" | "profile" | "local" | "none";
  headers: Record<string, string>;
  /** Says that a stored token was kept back, and why. */
  warning?: string;
}

export interface Destination {
  url: string;
  /** Whether `--url` or SHEPHERD_URL gave the URL. */
  isExplicit: boolean;
  profileName: string;
  profile: Profile | undefined;
  /** The only URL that the profile's token may go to. */
  profileUrl: string;
  /** Set when the URL is that of this account's own server. */
  localToken: string | undefined;
}

export async function findDestination(flags: TargetFlags, env: Env): Promise<Destination> {
  const [config, local] = await Promise.all([readConfig(env), withEnvFile(env).then(readLocalLogin)]);
  const profileName = flags.profile ?? config.default_profile ?? "default";
  const profile = Object.hasOwn(config.profiles ?? {}, profileName) ? config.profiles?.[profileName] : undefined;
  const profileUrl = baseUrl(profile?.url ?? local?.url ?? DEFAULT_URL);
  const explicit = flags.url ?? (env.SHEPHERD_URL || undefined);
  const url = explicit === undefined ? profileUrl : baseUrl(explicit);
  const localToken = local && isSameServer(url, local.url) ? local.token : undefined;
  return { url, isExplicit: explicit !== undefined, profileName, profile, profileUrl, localToken };
}

/** With `asOwner`, the local token goes first, since no other can manage access. */
export async function findTarget(flags: TargetFlags, env: Env, asOwner: boolean): Promise<Target> {
  const { SHEPHERD_SESSION_ID: session, SHEPHERD_AGENT_API_URL: ingress, SHEPHERD_INGRESS_HEADER_FILE: keyFile } = env;
  const inSession = session && ingress && keyFile;
  if (inSession && !(flags.url ?? flags.profile ?? env.SHEPHERD_URL)) return sessionTarget(ingress, keyFile);

  const { url, profileName, profile, profileUrl, ...destination } = await findDestination(flags, env);
  if (profileName !== "default" && !profile) {
    throw usage(`There is no profile "${profileName}" in ${configPath(env)}. \`shepherd login\` makes one.`);
  }
  // An agent never acts as the operator merely because it runs on the operator's account.
  const localToken = inSession ? undefined : destination.localToken;
  if (inSession && destination.localToken && !flags.profile) return sessionTarget(ingress, keyFile);
  if (asOwner && localToken) return tokenTarget(url, "local", localToken);
  if (env.SHEPHERD_TOKEN?.trim()) return tokenTarget(url, "env", env.SHEPHERD_TOKEN);
  if (profile?.token && isSameServer(url, profileUrl)) return tokenTarget(url, "profile", profile.token);
  if (localToken) return tokenTarget(url, "local", localToken);
  const warning = `withholding the token of profile "${profileName}": it is for ${profileUrl}, not ${url}. Set SHEPHERD_TOKEN to authenticate there.`;
  return { url, source: "none", headers: {}, warning: profile?.token ? warning : undefined };
}

export function tokenTarget(url: string, source: Target["source"], token: string): Target {
  if (!/^[ -~]+$/.test(token.trim())) throw usage("The token is empty, or holds characters that no token has.");
  return { url, source, headers: { authorization: `Bearer ${token.trim()}` } };
}

async function sessionTarget(ingressUrl: string, keyFile: string): Promise<Target> {
  const [, name, value] = /^([\w-]+):\s*(\S+)/.exec((await readOptionalFile(keyFile)) ?? "") ?? [];
  if (!name || !value) {
    throw new Fault(401, "no_session_key", `This session's key is gone from ${keyFile}. Was the session archived?`);
  }
  return { url: new URL(baseUrl(ingressUrl)).origin, source: "session", headers: { [name]: value } };
}

function baseUrl(text: string): string {
  const url = URL.parse(text.trim());
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.search) {
    throw usage(`"${text}" is not a server's URL. Write it like ${DEFAULT_URL}.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function isSameServer(a: string, b: string): boolean {
  const canonical = (text: string): string => {
    const url = new URL(text);
    if (url.hostname === "localhost") url.hostname = "127.0.0.1";
    return url.href;
  };
  return canonical(a) === canonical(b);
}
