// Real servers in one fleet. Each has a clone of one project, at a path of its own, and reaches the broker by a relay.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../src/base/subprocess";
import type { NewTask } from "../../src/herd/wire";
import { prepareAgentHome } from "../support/agent-home";
import { startBroker, startRelay } from "../support/nats";
import { gitSync, makeRepo, scratch, writeFiles } from "../support/scratch";
import { startServer } from "../support/server";
import { until } from "../support/until";

export type TestFleet<Name extends string> = Awaited<ReturnType<typeof startFleet<Name>>>;
export type TestMachine = TestFleet<string>["all"][number];

interface Options<Name extends string> {
  /** Gives each machine the real CLIs, on this scripted model. */
  modelUrl?: string;
  env?(name: Name, home: string): Env;
  files?: Record<string, string>;
  /** Leaves out the relays, which would be part of what a benchmark times. */
  direct?: boolean;
  /** Further users of the broker. */
  others?: string[];
}

export async function startFleet<Name extends string>(names: Name[], options: Options<Name> = {}) {
  const folder = scratch();
  const origin = join(folder.dir, "sample.git");
  gitSync(folder.dir, "clone", "-q", "--bare", makeRepo(join(folder.dir, "seed"), options.files), origin);
  /** Each line that a `note` agent reads is added to this file, after its machine's name. */
  const notes = join(folder.dir, "notes");
  writeFiles(folder.dir, { notes: "" });
  const broker = await startBroker([...names, ...(options.others ?? [])]);

  async function startMachine(name: Name) {
    const relay = await startRelay(broker.port);
    const noting = `echo ready; while read -r line; do echo "${name} $line" >> ${notes}; done`;
    const server = await startServer((home) => {
      writeFiles(home, { ".shepherd/agents.toml": `[note]\ncommand = ${JSON.stringify(["sh", "-c", noting])}\n` });
      mkdirSync(join(home, "code"));
      gitSync(home, "clone", "-q", origin, "code/sample");
      return {
        ...(options.modelUrl && prepareAgentHome({ home, modelUrl: options.modelUrl })),
        ...broker.env(name, options.direct ? broker.port : relay.port),
        SHEPHERD_FLEET_HEARTBEAT_MS: "300",
        ...options.env?.(name, home),
      };
    });
    const { api } = server;
    const repo = join(server.home, "code/sample");
    const { instanceId } = await api.call("GET /api/instance");
    const machines = async () => (await api.call("GET /api/machines")).machines;
    const sessions = () => api.call("GET /api/sessions");
    return {
      name,
      server,
      api,
      relay,
      repo,
      instanceId,
      sessions,
      machines,
      /** Starts a task of the `note` agent, unless `task` names another. */
      start: (prompt: string, task: Partial<NewTask> = {}, headers?: Record<string, string>) =>
        api.call("POST /api/sessions", { body: { repoPath: repo, prompt, agentProvider: "note", ...task }, headers }),
      sees: (other: string, state: string) =>
        until(`${name} sees ${other} ${state}`, async () =>
          (await machines()).some((it) => it.name === other && it.connection.state === state),
        ),
    };
  }

  const all = await Promise.all(names.map(startMachine));
  const connected = () =>
    Promise.all(all.flatMap((machine) => names.map((name) => machine.sees(name, "connected")))).catch((error) => {
      throw new Error(`${error}\n${all.map(({ server }) => server.log).join("\n")}\n${broker.log}`);
    });

  async function stop() {
    await Promise.all(all.map(({ server }) => server.stop()));
    for (const { relay } of all) relay.close();
    await broker.stop();
    folder.remove();
  }

  await connected().catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    on: Object.fromEntries(all.map((machine) => [machine.name, machine])) as Record<Name, (typeof all)[number]>,
    all,
    broker,
    origin,
    connected,
    notes: async () => (await Bun.file(notes).text()).split("\n").filter(Boolean),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

export const to = ({ instanceId }: { instanceId: string }, wait = false) => ({ target: { instanceId, wait } });

/** A person's terminal on a session, through this machine. */
export async function openTerminal({ server }: TestMachine, id: string, token = server.token) {
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${server.url.replace("http", "ws")}/pty/${id}?cols=100&rows=30`, { headers });
  const closed = new Promise<number>((resolve) => socket.addEventListener("close", ({ code }) => resolve(code)));
  const terminal = { socket, closed, text: "", [Symbol.dispose]: () => socket.close() };
  await new Promise((resolve, reject) => {
    socket.addEventListener("message", ({ data }) => resolve((terminal.text += data)));
    void closed.then((code) => reject(new Error(`closed with ${code}`)));
  });
  return terminal;
}
