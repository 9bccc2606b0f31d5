import { Command } from "commander";
import { Cli } from "../base/cli/cli";
import { note } from "../base/cli/output";
import { version } from "../base/version";
import { commands } from "./commands";

/** Declaring every command takes longer than running one, so it stops at `wanted`. */
export function createProgram(wanted?: string): { program: Command; cli: Cli } {
  const program = new Command("shepherd")
    .description("Run coding agents in git worktrees, and watch and steer them.")
    .version(version)
    .option("--url <url>", "the server (default: SHEPHERD_URL, the profile's, or this account's own)")
    .option("--profile <name>", "a profile stored by `shepherd login`")
    .option("--json", "print JSON, as happens anyway when stdout is not a terminal")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeErr: (text) => note(text.trimEnd()) })
    .exitOverride();
  const cli = new Cli(program);
  for (const register of commands) {
    register(program, cli);
    if (program.commands.some((command) => command.name() === wanted)) break;
  }
  program.commandsGroup("Shell:").helpCommand("help [command]", "Show a command's help");
  return { program, cli };
}
