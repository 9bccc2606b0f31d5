// What every command that talks to a forge starts from.
import { homedir } from "node:os";
import type { Clock } from "../base/clock";
import { errorMessage } from "../base/errors";
import { tryGit } from "../base/git";
import type { Env } from "../base/subprocess";
import { openForge } from "../forge/open";
import { parsePrReference } from "../forge/reference";
import type { Forge, RepoName } from "../forge/types";
import type { PrReference } from "./api";
import type { PrConfig } from "./config/defaults";
import { loadConfig } from "./config/load";
import { dataFault, preconditionFault, usageFault } from "./exit";
import { StateDir } from "./local/state";

/** The process that a command runs in. */
export interface Host {
  cwd: string;
  env: Env;
  clock: Clock;
  warn(message: string): void;
}

export interface Session extends Host {
  home: string;
  config: PrConfig;
  state: StateDir;
  forge: Forge;
  /** Fixed when the session opens, so that a poll still notices the merge of the current branch's PR. */
  numbers: [number, ...number[]];
  qualified: boolean;
}

export function readReference(reference: PrReference): { repo?: RepoName; number: number } {
  try {
    return parsePrReference(String(reference));
  } catch (error) {
    throw (/.#\d+$/.test(String(reference)) ? dataFault : usageFault)(errorMessage(error));
  }
}

export async function currentBranch(cwd: string): Promise<string> {
  const { code, stdout } = await tryGit(cwd, ["branch", "--show-current"]);
  if (code !== 0 || !stdout.trim()) throw preconditionFault(`No branch is checked out in ${cwd}. Name the PR.`);
  return stdout.trim();
}

/** With no reference, the session is about the current branch's open PR. */
export async function openSession(host: Host, references: PrReference[]): Promise<Session> {
  const { cwd, env, clock } = host;
  const parsed = references.map(readReference);
  const named = parsed.flatMap(({ repo }) => repo ?? []);
  const repo = named.find((it) => it.host) ?? named[0];
  const home = env.HOME ?? homedir();
  const warned = new Set<string>();
  const warn = (message: string): void => {
    if (!warned.has(message)) host.warn(message);
    warned.add(message);
  };
  const state = new StateDir(cwd, env);
  state.verify();
  const [config, forge] = await Promise.all([
    loadConfig(cwd, home, warn),
    openForge({ cwd, env, repo, clock, cacheDir: state.folders.jobs, trace: (line) => state.log(line) }),
  ]);

  // A bare number means the working directory's repository, also beside a reference to another.
  if (repo && named.length < parsed.length) named.push((await openForge({ cwd, env })).repo);
  const key = ({ host: site = forge.repo.host, owner, name }: RepoName): string =>
    `${site}/${owner}/${name}`.toLowerCase();
  const repos = new Set(named.map(key));
  if (repos.size > 1) throw usageFault(`The PRs must be in one repository, not in ${[...repos].join(" and ")}.`);

  const [first = await branchPr(cwd, forge), ...rest] = new Set(parsed.map(({ number }) => number));
  return { ...host, warn, home, config, state, forge, numbers: [first, ...rest], qualified: repo !== undefined };
}

async function branchPr(cwd: string, forge: Forge): Promise<number> {
  const branch = await currentBranch(cwd);
  const pr = await forge.findOpenPr(branch);
  if (!pr) throw preconditionFault(`The branch ${branch} has no open PR in ${forge.repo.owner}/${forge.repo.name}.`);
  return pr.number;
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}
