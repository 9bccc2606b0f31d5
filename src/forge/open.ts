import { createHash } from "node:crypto";
import { systemClock } from "../base/clock";
import { type ForgeEntry, findEntry, forgesPath, readForges } from "./config";
import type { Connection, Server } from "./connection";
import { forgeFault } from "./faults";
import { GITHUB_HOST, githubServer, hostFromEnv } from "./github/server";
import { type Remotes, readRemotes } from "./remotes";
import type { Forge, OpenOptions, RepoName } from "./types";

/** Finds the repository and its forge. It sends no request, and looks for a token only when one is needed. */
export async function openForge(options: OpenOptions): Promise<Forge> {
  const { cwd, env, repo: named, cacheDir, trace, clock = systemClock } = options;
  const path = forgesPath(env);
  const entries = readForges(path);
  let reading: Promise<Remotes> | undefined;
  const remotes = (): Promise<Remotes> => (reading ??= readRemotes(cwd, env));

  const candidates = await listCandidates(named, hostFromEnv(env), remotes);
  for (const { host, owner, name } of candidates) {
    const entry = findEntry(entries, host);
    const server = entry && entry.type !== "github" ? giteaServer(entry, path) : await githubServer(host, env, entry);
    if (!server) continue;
    return connect({
      ...server,
      repo: { host: new URL(server.webUrl).host, owner, name },
      account: accountOf(server, entry?.token),
      pushOwners: async (branch) => (await remotes()).pushOwners(branch),
      cacheDir,
      trace,
      clock,
    });
  }
  const [first] = candidates;
  throw forgeFault(
    "forge_unknown",
    first
      ? `${first.host} is not a known forge. Add it to ${path}, or set GH_HOST if it is GitHub Enterprise.`
      : `No git remote of ${cwd} is on a forge. Name the PR as owner/repo#N or by its URL.`,
  );
}

async function listCandidates(
  named: RepoName | undefined,
  envHost: string | null,
  remotes: () => Promise<Remotes>,
): Promise<Required<RepoName>[]> {
  if (!named) return (await remotes()).repos;
  const host = named.host ?? envHost;
  const hosts = host ? [host] : [...(await remotes()).repos.map((repo) => repo.host), GITHUB_HOST];
  return hosts.map((host) => ({ ...named, host }));
}

function giteaServer({ host, baseUrl, token, mergeMethod }: ForgeEntry, path: string): Server {
  const credential: Server["credential"] = async () => {
    if (!token) throw forgeFault("forge_auth", `There is no token for ${host}. Add "token" to its entry in ${path}.`);
    return { token, source: "forges.json" };
  };
  return { kind: "gitea", webUrl: baseUrl, apiUrl: `${baseUrl}/api/v1`, credential, mergeMethod };
}

function accountOf(server: Server, token = ""): string {
  return `${server.apiUrl} ${createHash("sha256").update(token).digest("hex").slice(0, 12)}`;
}

/** Loaded late, so that a command which never reaches a forge does not pay for Octokit. */
async function connect(connection: Connection): Promise<Forge> {
  if (connection.kind === "gitea") return new (await import("./gitea/forge")).GiteaForge(connection);
  return new (await import("./github/forge")).GitHubForge(connection);
}
