import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { programBundle } from "../base/bundles";
import { Fault } from "../base/errors";
import { makePrivateDir } from "../base/files";
import { bunCommand } from "../base/programs";
import { Serial } from "../base/serial";
import { HostConnection } from "./connection";
import { dial, unreachable } from "./dial";
import type { StartResult } from "./protocol";
import type { Terminal, TerminalSpec } from "./types";

const HOST_ENTRY = "src/terminal/host-main.ts";
/** A host starts within a tenth of a second; this is for a machine that is swapping. */
const START_TIMEOUT_MS = 60_000;
const CONNECT_ATTEMPTS = 3;

/** A socket that is bound but not yet listening looks stale, so nothing connects to a path while its host starts. */
const perSocket = new Serial();
let bundling: Promise<string> | null = null;

/** Starts `spec.argv` in a new host, which outlives this process. */
export function startTerminal(spec: TerminalSpec): Promise<Terminal> {
  return perSocket.run(spec.socketPath, async () => {
    const running = await connect(spec.socketPath);
    if (running) {
      running.disconnect();
      throw new Fault(409, "terminal_exists", `A terminal is already running at ${spec.socketPath}.`);
    }
    await startHost(spec);
    const terminal = await connect(spec.socketPath);
    if (!terminal) throw unreachable(spec.socketPath, "its host ended as it started.");
    return terminal;
  });
}

/** Null only on proof that no host is there. Throws when that is unknown, or the host speaks another version. */
export function connectTerminal(socketPath: string): Promise<Terminal | null> {
  return perSocket.run(socketPath, () => connect(socketPath));
}

async function connect(socketPath: string): Promise<Terminal | null> {
  // A host that hangs up without a word was ending just then, which the next try proves.
  for (let attempt = 0; attempt < CONNECT_ATTEMPTS; attempt++) {
    const connection = new HostConnection(socketPath);
    if (!(await dial(socketPath, connection.link))) {
      rmSync(socketPath, { force: true });
      return null;
    }
    if (await connection.greet()) return connection;
  }
  throw unreachable(socketPath, "it hangs up at once.");
}

async function startHost(spec: TerminalSpec): Promise<void> {
  // Sessions that start together share one build.
  bundling ??= programBundle(HOST_ENTRY).finally(() => (bundling = null));
  const bundle = await bundling;
  makePrivateDir(dirname(spec.socketPath));
  const host = Bun.spawn(bunCommand("--smol", bundle), {
    cwd: "/",
    // The host collects its garbage as it comes to rest, so Bun need not wake it every second to look.
    env: { BUN_GC_TIMER_DISABLE: "1" },
    // Arguments are open to every user of the machine, so the spec, with its secrets, goes through stdin.
    stdio: [Buffer.from(JSON.stringify(spec)), "pipe", "ignore"],
    detached: true,
  });
  const timer = setTimeout(() => host.kill("SIGKILL"), START_TIMEOUT_MS);
  let line = "";
  const decoder = new TextDecoder();
  for await (const chunk of host.stdout) {
    line += decoder.decode(chunk, { stream: true });
    if (line.endsWith("\n")) break;
  }
  clearTimeout(timer);
  const result: StartResult | null = line.endsWith("\n") ? JSON.parse(line) : null;
  if (result?.ok) return host.unref();
  const code = await host.exited;
  if (result) throw new Fault(result.status, result.code, result.message);
  throw new Fault(500, "host_failed", `The terminal host ended as it started, with code ${code}.`);
}
