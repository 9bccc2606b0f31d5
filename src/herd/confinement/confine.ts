// Puts a program, or an agent, under a profile.
import { closeSync, existsSync, lstatSync, openSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { conversationFile, statusFile } from "../../agents/launch";
import type { AgentProvider, Launch, LaunchSpec } from "../../agents/provider";
import { makePrivateDir } from "../../base/files";
import { AGENT_WRITABLE } from "../../sandbox/agent-files";
import type { Mount } from "../../sandbox/bwrap";
import { urlEntry } from "../../sandbox/hosts";
import type { Egress } from "../../sandbox/plan";
import type { Profile } from "../../sandbox/profiles";
import { inSandbox, type Program } from "../../sandbox/sandbox";
import { packageMounts } from "../../sandbox/tools";
import type { Herd } from "../herd";
import { agentEnvironment } from "../sessions/environment";
import { SESSION_MARKER } from "../sessions/terminal";
import { type AgentHome, prepareAgentHome } from "./agent-home";
import { blockedDir, forgeEndpoints, publishHosts, upstreamProxy } from "./allowlist";
import { requireProfile } from "./profile";
import { surroundings } from "./surroundings";

export interface Cell {
  profile: Profile;
  repoPath: string;
  cwd: string;
  /** A private folder, for the sandbox's HOME and sockets. */
  dir: string;
  /** Tells apart sandboxes that use `dir` at the same time. */
  name: string;
  /** `cwd`, its git directory, and whatever else the program needs. */
  mounts: Mount[];
  /** Further hosts, such as those of `shepherd.toml`. */
  hosts?: string[];
  /** The session under which blocked hosts are listed. */
  sessionId?: string;
}

export function socketDir({ dir, name }: Pick<Cell, "dir" | "name">): string {
  return join(dir, "network", name);
}

export function homeDir(dir: string): string {
  return join(dir, AGENT_WRITABLE, "home");
}

/** Of `program.env`, the sandbox gets what holds no secret and what the caller added to `agentEnvironment`. */
export async function confineProgram(herd: Herd, cell: Cell, program: Program, agent?: AgentHome): Promise<Program> {
  if (cell.profile === "trusted") return program;
  await requireProfile(herd, cell.profile);
  const inherited = agentEnvironment(herd.context);
  const added = Object.entries(program.env).filter(([name, value]) => inherited[name] !== value);
  const around = surroundings(herd.context, cell.repoPath, program.env);
  const home = makePrivateDir(homeDir(cell.dir));
  if (agent?.alias && !lstatSync(join(home, agent.alias), { throwIfNoEntry: false })) {
    symlinkSync(agent.path, join(home, agent.alias));
  }
  const env: Program["env"] = { ...around.env, ...agent?.env, ...Object.fromEntries(added), HOME: home };
  const keyFile = env.SHEPHERD_INGRESS_HEADER_FILE;
  const own = [{ path: home, writable: true }, ...(keyFile ? [{ path: keyFile }] : []), ...(agent?.mounts ?? [])];
  const sandbox = {
    cwd: cell.cwd,
    hidden: around.hidden,
    mounts: [...around.mounts, ...packageMounts(), ...own, ...cell.mounts],
    login: agent?.login,
    egress: cell.profile === "autonomous" ? await egressOf(herd, cell, agent) : undefined,
  };
  const confined = await inSandbox(sandbox, { argv: program.argv, env });
  const marker = env[SESSION_MARKER];
  return { argv: confined.argv, env: { ...confined.env, ...(marker && { [SESSION_MARKER]: marker }) } };
}

async function egressOf({ context, addresses }: Herd, cell: Cell, agent?: AgentHome): Promise<Egress> {
  const urls = [addresses.ingressUrl, ...(agent?.endpoints ?? [])];
  return {
    socketDir: socketDir(cell),
    services: [...urls.flatMap((url) => urlEntry(url) ?? []), ...(await forgeEndpoints(context, cell.repoPath))],
    hosts: [...(agent?.hosts ?? []), ...(cell.hosts ?? [])],
    hostsFile: publishHosts(context, cell.repoPath),
    blockedFile: cell.sessionId && join(blockedDir(context), cell.sessionId),
    upstream: upstreamProxy(context),
  };
}

/** `provider.launch` under a profile, with a private home in the cell's `dir`. No earlier agent may still run there. */
export async function confineAgent(herd: Herd, cell: Cell, provider: AgentProvider, spec: LaunchSpec): Promise<Launch> {
  if (cell.profile === "trusted") return provider.launch(spec);
  await requireProfile(herd, cell.profile, provider);
  const home = prepareAgentHome(cell.dir, provider, spec.env, spec.trimsContext);
  const launch = await provider.launch({ ...spec, env: { ...spec.env, ...home.env } });
  // Of the files there, the agent's hook and its status line each write one.
  const note = conversationFile(makePrivateDir(spec.dir));
  if (!existsSync(note)) closeSync(openSync(note, "a", 0o600));
  const mounts = [...cell.mounts, { path: spec.dir }, { path: spec.headerFile }, { path: note, writable: true }];
  if (existsSync(statusFile(spec.dir))) mounts.push({ path: statusFile(spec.dir), writable: true });
  return { ...launch, ...(await confineProgram(herd, { ...cell, mounts }, launch, home)) };
}
