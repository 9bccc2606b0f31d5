// The home of a confined agent: its own folder, with copies of the user's settings and links to their skills.
import { lstatSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { AgentProvider, PrivateHome } from "../../agents/provider";
import { makePrivateDir, readTextFile, writePrivateFile } from "../../base/files";
import { AGENT_WRITABLE } from "../../sandbox/agent-files";
import type { Mount } from "../../sandbox/bwrap";
import { type SharedLogin, syncLogin } from "../../sandbox/login";
import { readOnly } from "../../sandbox/tools";

type Env = Record<string, string>;

export interface AgentHome extends Pick<PrivateHome, "env" | "alias" | "hosts" | "endpoints"> {
  path: string;
  mounts: Mount[];
  login?: SharedLogin;
}

/** `dir` is the private folder of a session or a job. */
export function agentHomePath(dir: string, providerId: string): string {
  return join(dir, AGENT_WRITABLE, `agent-${encodeURIComponent(providerId)}`);
}

export function homeVariables(dir: string, { id, homeVariable }: AgentProvider): Env {
  return homeVariable ? { [homeVariable]: agentHomePath(dir, id) } : {};
}

const choiceFile = (dir: string, id: string): string => join(dir, `login-folder-${encodeURIComponent(id)}`);

/** Makes `folder` stand in for the user's own agent home, for the session or job that has `dir`. */
export function chooseLogin(dir: string, { id }: AgentProvider, folder: string): void {
  writePrivateFile(choiceFile(dir, id), folder);
}

export function chosenLogin(dir: string, { id, homeVariable }: AgentProvider): Env {
  const folder = readTextFile(choiceFile(dir, id));
  return homeVariable && folder ? { [homeVariable]: folder } : {};
}

/** No sandbox that has this home may be running. Whatever an earlier one left under these names is replaced. */
export function prepareAgentHome(dir: string, provider: AgentProvider, userEnv: Env, trimsContext = false): AgentHome {
  const path = makePrivateDir(agentHomePath(dir, provider.id));
  const needs = provider.confine(path, userEnv, trimsContext);
  const cleared = (name: string): string => {
    rmSync(join(path, name), { recursive: true, force: true });
    return join(path, name);
  };
  for (const [name, content] of Object.entries(needs.files)) writePrivateFile(cleared(name), content);
  const mounts = needs.readOnly.flatMap((original) => {
    const found = readOnly([original]);
    if (found.length === 0) return [];
    symlinkSync(original, cleared(basename(original)));
    return [...found, ...linkTargets(found.at(-1)?.path ?? original)];
  });
  const login = loginOf(dir, path, needs);
  if (login) {
    if (!lstatSync(login.copy, { throwIfNoEntry: false })?.isFile()) cleared(basename(login.copy));
    syncLogin(login);
  }
  return {
    ...needs,
    path,
    env: { ...needs.env, ...homeVariables(dir, provider) },
    mounts: [{ path, writable: true }, ...mounts],
    login,
  };
}

/** People link single skills in from a repository of dotfiles. */
function linkTargets(folder: string): Mount[] {
  if (!lstatSync(folder).isDirectory()) return [];
  const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
  return readOnly(links.map(({ name }) => join(folder, name)));
}

/** Carries a last refresh over to the user, then removes the copy of their login. */
export function withdrawLogin(dir: string, provider: AgentProvider, userEnv: Env): void {
  const path = agentHomePath(dir, provider.id);
  const login = loginOf(dir, path, provider.confine(path, { ...userEnv, ...chosenLogin(dir, provider) }));
  if (!login || !lstatSync(login.agreed, { throwIfNoEntry: false })) return;
  if (lstatSync(login.copy, { throwIfNoEntry: false })?.isFile()) syncLogin(login);
  for (const file of [login.copy, login.agreed]) rmSync(file, { recursive: true, force: true });
}

function loginOf(dir: string, path: string, { login }: PrivateHome): SharedLogin | undefined {
  if (!login) return undefined;
  return { ...login, copy: join(path, basename(login.original)), agreed: join(dir, "logins", basename(path)) };
}
