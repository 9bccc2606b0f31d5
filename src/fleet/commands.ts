import type { Command } from "commander";
import { wholeNumber } from "../base/cli/arguments";
import type { Cli, Register } from "../base/cli/cli";
import { usage } from "../base/cli/exit";
import { fields, note, table, timeText, warn, writeRaw } from "../base/cli/output";
import { created } from "../herd/commands/new";
import { type BrokerOptions, brokerConfig } from "./broker-config";
import type { FleetApi } from "./feature";
import type { Machine } from "./wire";

const TASK_ARGUMENT = ["<task>", "an id that `shepherd machines tasks` prints"] as const;

const stateText = ({ local, connection }: Machine): string => (local ? "this machine" : connection.state);

const usageText = (machine: Machine): string =>
  Object.entries(machine.usage)
    .map(([agent, percent]) => `${agent} ${Math.round(percent)}%`)
    .join(", ");

function named(machines: Machine[], reference: string): Machine {
  const found = machines.find(({ name, instanceId }) => [name, instanceId].includes(reference.toLowerCase()));
  if (found) return found;
  throw usage(`There is no machine "${reference}". Known: ${machines.map(({ name }) => name).join(", ")}.`);
}

export const registerFleet: Register = (program, cli) => {
  const machines = program
    .command("machines")
    .description("List the machines of the fleet, or set one up")
    .action(async () => {
      const { api } = await cli.connect<FleetApi>("read");
      const { broker, machines } = await api.call("GET /api/machines");
      if (broker?.state === "disconnected")
        warn(`the broker at ${broker.server} is not connected. ${broker.problem ?? ""}`);
      const headings = ["MACHINE", "STATE", "PLATFORM", "WORKING", "SESSIONS", "LOAD", "PROJECTS", "USAGE"];
      const rows = machines.map((it) => {
        const load = it.connection.state === "connected" ? `${it.loadAverage}/${it.cores}` : null;
        return [it.name, stateText(it), it.platform, it.working, it.sessions, load, it.projects.length, usageText(it)];
      });
      cli.print(machines, () => table(headings, rows));
    });

  machines
    .command("show")
    .description("Show one machine's capabilities, projects and leases")
    .argument("<machine>", "its name or instance id")
    .action(async (reference: string) => {
      const { api } = await cli.connect<FleetApi>("read");
      const it = named((await api.call("GET /api/machines")).machines, reference);
      cli.print(it, () =>
        fields({
          machine: `${it.name} (${it.instanceId})`,
          state: `${stateText(it)} since ${timeText(it.connection.since)}`,
          version: it.version,
          capabilities: it.capabilities.join(", "),
          projects: it.projects.join("\n"),
          leases: it.leases.map(({ kind, project }) => `${kind} of ${project}`).join("\n"),
          usage: usageText(it),
        }),
      );
    });

  machines
    .command("forget")
    .description("Stop listing a disconnected machine and its sessions here")
    .argument("<name>", "its name")
    .action(async (name: string) => {
      const { api } = await cli.connect<FleetApi>("full");
      cli.print(await api.call("DELETE /api/machines/:name", { params: { name } }), () => `forgot ${name}`);
    });

  registerTasks(machines, cli);

  machines
    .command("broker-config")
    .summary("Print a nats-server configuration with fresh credentials")
    .description("Print a nats-server configuration, and on stderr the variables for each machine. It needs no server.")
    .argument("<names...>", "the machines' names")
    .option("--host <host>", "where the machines reach the broker", "127.0.0.1")
    .option("--port <port>", "its port", wholeNumber(1, 65_535), 4222)
    .option("--store <folder>", "where it keeps tasks", "/var/lib/nats")
    .option("--cert <file>", "its TLS certificate; needed unless the host is loopback")
    .option("--key <file>", "that certificate's private key")
    .action((names: string[], options: BrokerOptions) => {
      const made = brokerConfig(names, options);
      if (cli.flags.json) return cli.print(made, () => "");
      writeRaw(made.config);
      for (const env of made.machines) {
        const lines = Object.entries(env).map(([name, value]) => `${name}=${value}`);
        note(`# For ~/.shepherd/env on ${env.SHEPHERD_MACHINE_NAME}; shown only once\n${lines.join("\n")}\n`);
      }
    });
};

function registerTasks(machines: Command, cli: Cli): void {
  machines
    .command("tasks")
    .description("List the tasks that wait for a machine, or that it refused")
    .action(async () => {
      const { api } = await cli.connect<FleetApi>("submit");
      const tasks = await api.call("GET /api/remote-dispatches");
      const rows = tasks.map((it) => [it.id, it.host.name, it.reason ?? it.state, it.prompt.slice(0, 200)]);
      cli.print(tasks, () => table(["TASK", "MACHINE", "STATE", "PROMPT"], rows, "no task waits"));
    });

  machines
    .command("cancel")
    .description("Cancel a task that its machine has not taken")
    .argument(...TASK_ARGUMENT)
    .action(async (id: string) => {
      const { api } = await cli.connect<FleetApi>("submit");
      await api.call("DELETE /api/remote-dispatches/:id", { params: { id } });
      cli.print({ ok: true, id }, () => `cancelled ${id}`);
    });

  machines
    .command("redirect")
    .description("Send a task that its machine has not taken to another")
    .argument(...TASK_ARGUMENT)
    .argument("[machine]", "its name or instance id (default: the server chooses)")
    .option("--wait", "if that machine is offline, wait for it")
    .action(async (id: string, reference: string | undefined, { wait }: { wait?: boolean }) => {
      const { api } = await cli.connect<FleetApi>("submit");
      const machine = reference && named((await api.call("GET /api/machines")).machines, reference);
      const body = machine ? { target: { instanceId: machine.instanceId, wait } } : {};
      const started = await api.call("POST /api/remote-dispatches/:id/redirect", { params: { id }, body });
      cli.print(started, () => created(started));
    });
}
