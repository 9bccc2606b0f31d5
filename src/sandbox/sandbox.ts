// Turns a program into the same program in a sandbox.
import type { Socket } from "node:net";
import { dirname, join } from "node:path";
import { programBundle } from "../base/bundles";
import { errorMessage, Fault } from "../base/errors";
import { makePrivateDir } from "../base/files";
import { isLoopback } from "../base/loopback";
import { bunCommand } from "../base/programs";
import { bwrapCommand, type Mount, type Walls } from "./bwrap";
import { parseEndpoint } from "./hosts";
import type { SharedLogin } from "./login";
import { type Egress, INNER_SOCKETS, PLAN_VARIABLE, type Plan, SOCKETS } from "./plan";
import { programMounts } from "./tools";

export interface Program {
  argv: string[];
  /** The whole environment. */
  env: Record<string, string>;
}

export interface Sandbox extends Walls {
  /** With it, the sandbox has no network but a proxy; without, it shares the host's. */
  egress?: Egress;
  login?: SharedLogin;
}

/** Gives the program the signals that the warden hid from bubblewrap. `env` alone would misread a path with `=`. */
const WITH_SIGNALS = ["/usr/bin/env", "--default-signal=INT,QUIT,HUP", "/bin/sh", "-c", 'exec "$@"', "sh"];

/** The result runs on a terminal or without one, ends as the program does, and leaves nothing running. */
export async function inSandbox({ egress, login, ...walls }: Sandbox, { argv, env }: Program): Promise<Program> {
  const [warden, bridge] = await Promise.all([
    programBundle("src/sandbox/warden-main.ts"),
    egress && bridgeFor(egress),
  ]);
  const mounts = [...walls.mounts, ...programMounts(argv[0] ?? ""), ...(bridge?.mounts ?? [])];
  const bwrap = [
    ...bwrapCommand({ ...walls, mounts }, egress ? "own" : "host"),
    ...(bridge?.argv ?? []),
    ...WITH_SIGNALS,
  ];
  const plan: Plan = { bwrap, env, egress, login };
  return { argv: bunCommand("--smol", warden, ...argv), env: { [PLAN_VARIABLE]: JSON.stringify(plan) } };
}

async function bridgeFor({ socketDir, services }: Egress): Promise<{ argv: string[]; mounts: Mount[] }> {
  const bundle = await programBundle("src/sandbox/bridge-main.ts");
  const local = services.map(parseEndpoint).filter((endpoint) => endpoint?.port && isLoopback(endpoint.host));
  const sockets = Object.values(SOCKETS).map((name) => ({
    path: join(INNER_SOCKETS, dirname(name)),
    source: makePrivateDir(join(socketDir, dirname(name))),
    writable: name === SOCKETS.ports,
  }));
  return {
    argv: bunCommand("--smol", bundle, JSON.stringify(local)),
    mounts: [...sockets, { path: dirname(bundle) }, { path: process.execPath }],
  };
}

/** A connection, paused, to a loopback port in the running sandbox whose `egress` has this `socketDir`. */
export async function dialSandbox(socketDir: string, port: number): Promise<Socket> {
  const { dialFile, tunnel } = await import("./streams");
  try {
    return await tunnel(await dialFile(join(socketDir, SOCKETS.ports)), `127.0.0.1:${port}`);
  } catch (cause) {
    const message = `Nothing answers on port ${port} in the sandbox: ${errorMessage(cause)}`;
    throw new Fault(502, "port_closed", message, { cause });
  }
}
