// The hosts that an autonomous sandbox may reach. Its proxy runs without the server, so the two talk through files.
import { join } from "node:path";
import type { Context } from "../../base/context";
import { makePrivateDir, writePrivateFile } from "../../base/files";
import { findEntry, forgesPath, readForges } from "../../forge/config";
import { readRemotes } from "../../forge/remotes";
import { urlEntry } from "../../sandbox/hosts";
import type { ProxyPolicy } from "../../sandbox/proxy";
import { repoHosts, serverHosts } from "./settings";

export function extraHosts({ settings }: Context, repoPath: string): string[] {
  return [...settings.get(serverHosts), ...settings.get(repoHosts, repoPath)];
}

/** Writes the file from which the proxies of a repository's sandboxes read its extra hosts, and gives its path. */
export function publishHosts(context: Context, repoPath: string): string {
  const path = join(context.stateDir, "egress", "allowed", Bun.CryptoHasher.hash("sha256", repoPath, "hex"));
  writePrivateFile(path, [...extraHosts(context, repoPath), ""].join("\n"));
  return path;
}

/** It holds a file for each session, named by its id. */
export function blockedDir({ stateDir }: Context): string {
  return makePrivateDir(join(stateDir, "egress", "blocked"));
}

export async function forgeEndpoints({ env }: Context, repoPath: string): Promise<string[]> {
  const entries = readForges(forgesPath(env));
  const { repos } = await readRemotes(repoPath, env);
  return repos.flatMap(({ host }) => urlEntry(findEntry(entries, host)?.baseUrl ?? `https://${host}`) ?? []);
}

export function upstreamProxy({ env }: Context): ProxyPolicy["upstream"] {
  const url = env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY;
  if (!url) return undefined;
  return { url: url.includes("://") ? url : `http://${url}`, except: env.no_proxy || env.NO_PROXY || "" };
}
