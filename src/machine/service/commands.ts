import type { Register } from "../../base/cli/cli";
import { fields, warn, writeRaw } from "../../base/cli/output";

const { env } = process;

export const registerService: Register = (program, cli) => {
  const service = program
    .command("service")
    .description("Show whether the server is installed, and running, as a service of this account")
    .action(async () => {
      const { thisManager, status } = await import("./service");
      const manager = thisManager(env);
      const found = { ...(await status(manager, env)), unit: manager.file, logs: manager.logs };
      cli.print(found, () => fields(found));
    });

  service
    .command("install")
    .description("Run the server as a systemd user unit (launchd on macOS), with this shell's PATH")
    .option("--print", "print the unit, and change nothing")
    .action(async ({ print }: { print?: boolean }) => {
      const { thisManager, install, unitFor } = await import("./service");
      const manager = thisManager(env);
      if (print) return writeRaw(manager.render(unitFor(env)));
      for (const warning of await install(manager, env)) warn(warning);
      const { file: unit, logs } = manager;
      cli.print({ unit, logs }, () => `Installed ${unit}, and started it.\nThe log, with the first password: ${logs}`);
    });

  service
    .command("restart")
    .description("Restart the service, as after an upgrade. Agents keep running")
    .action(async () => {
      const { thisManager, restart } = await import("./service");
      const manager = thisManager(env);
      await restart(manager, env);
      cli.print({ ok: true }, () => "Restarted the server. Agents kept running.");
    });

  service
    .command("uninstall")
    .description("Stop the service and remove its unit. Agents keep running, and all state stays")
    .action(async () => {
      const { thisManager, uninstall } = await import("./service");
      const manager = thisManager(env);
      await uninstall(manager, env);
      cli.print({ ok: true }, () => `Stopped the server, and removed ${manager.file}.`);
    });
};
