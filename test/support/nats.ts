// A real nats-server on loopback, with the configuration that `shepherd machines broker-config` prints.
import { existsSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { BrokerConfig } from "../../src/fleet/broker-config";
import { findProgram } from "./programs";
import { cleanEnv, scratch } from "./scratch";
import { runCli } from "./server";

const DEBIAN_PATH = "/usr/sbin/nats-server";

export const NATS_SERVER = existsSync(DEBIAN_PATH) ? DEBIAN_PATH : findProgram("nats-server");

/** `flags` go to the command, and `edit` may change what it printed. */
export async function startBroker(names: string[], flags: string[] = [], edit = (config: string) => config) {
  const folder = scratch();
  const args = ["--json", "machines", "broker-config", ...names, "--store", folder.dir, ...flags];
  const made: BrokerConfig = (await runCli(cleanEnv(folder.dir), args)).json;
  const file = join(folder.dir, "nats.conf");
  writeFileSync(file, edit(made.config));
  let child: Bun.Subprocess<"ignore", "ignore", "pipe">;
  let log = "";
  // The server takes a free port, and keeps it through restarts.
  let port = -1;

  async function start() {
    const from = log.length;
    const ready = Promise.withResolvers<void>();
    child = Bun.spawn([NATS_SERVER ?? "", "-c", file, "-p", String(port)], {
      stdout: "ignore",
      stderr: "pipe",
      env: {},
    });
    void (async () => {
      for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
        log += text;
        if (log.includes("Server is ready", from)) ready.resolve();
      }
      ready.reject(new Error(`nats-server exited:\n${log.slice(from)}`));
    })();
    await ready.promise;
    port = Number(/client connections on \S+:(\d+)/.exec(log)?.[1]);
  }

  async function kill9() {
    child.kill("SIGKILL");
    await child.exited;
  }

  async function stop() {
    await kill9();
    folder.remove();
  }

  await start();
  return {
    port,
    /** The variables that join this machine, through `viaPort` if given. */
    env(name: string, viaPort = port) {
      const env = made.machines.find((it) => it.SHEPHERD_MACHINE_NAME === name);
      if (!env) throw new Error(`the broker has no user ${name}`);
      return { ...env, SHEPHERD_NATS_URL: env.SHEPHERD_NATS_URL.replace(/\d+$/, String(viaPort)) };
    },
    get log() {
      return log;
    },
    start,
    kill9,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

/** A TCP relay to a loopback port: a link that a test can cut. */
export async function startRelay(toPort: number) {
  const sockets = new Set<Socket>();
  let isCut = false;
  let trigger: { text: string; fired(): void } | null = null;

  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  }

  function pipe(from: Socket, to: Socket) {
    sockets.add(from.setNoDelay());
    from.on("data", (data) => {
      if (!trigger || !data.includes(trigger.text)) return void to.write(data);
      trigger.fired();
      trigger = null;
      cut();
    });
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      to.destroy();
    });
  }

  const server = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(toPort, "127.0.0.1");
    pipe(near, far);
    pipe(far, near);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    /** Cuts the link in place of passing on the first data that holds `text`. */
    cutAt: (text: string) => new Promise<void>((fired) => (trigger = { text, fired })),
    mend: () => void (isCut = false),
    close() {
      cut();
      server.close();
    },
  };
}
