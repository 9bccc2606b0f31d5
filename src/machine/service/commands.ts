import type { Register } from "../../base/cli/cli";
import { fields, warn, writeRaw } from "../../base/cli/output";

async function load() {
  const actions = await import("./service");
  return { actions, manager: actions.thisManager(process.env) };
}

export const registerService: Register = (program, cli) => {
  const service = program
    .command("service")
    .description("Show whether the server is installed, and running, as a service of this account")
    .action(async () => {
      const { actions, manager } = await load();
      const found = { ...(await actions.status(manager, process.env)), unit: manager.file, logs: manager.logs };
      cli.print(found, () => fields(found));
    });

  service
    .command("install")
    .description("Run the server as a systemd user unit (launchd on macOS), with this shell's PATH")
    .option("--print", "print the unit, and change nothing")
    .action(async ({ print }: { print?: boolean }) => {
      const { actions, manager } = await load();
      if (print) return writeRaw(manager.render(actions.unitFor(process.env)));
      for (const warning of await actions.install(manager, process.env)) warn(warning);
      const { file: unit, logs } = manager;
      cli.print({ unit, logs }, () => `Installed ${unit}, and started it.\nThe log, with the first password: ${logs}`);
    });

  service
    .command("restart")
    .description("Restart the service, as after an upgrade. Agents keep running")
    .action(async () => {
      const { actions, manager } = await load();
      await actions.restart(manager, process.env);
      cli.print({ ok: true }, () => "Restarted the server. Agents kept running.");
    });

  service
    .command("uninstall")
    .description("Stop the service and remove its unit. Agents keep running, and all state stays")
    .action(async () => {
      const { actions, manager } = await load();
      await actions.uninstall(manager, process.env);
      cli.print({ ok: true }, () => `Stopped the server, and removed ${manager.file}.`);
    });
};
