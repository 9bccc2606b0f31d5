import { CommanderError } from "commander";
import { exitCodeOf, usage } from "../base/cli/exit";
import { note } from "../base/cli/output";
import { createProgram } from "./program";

async function main(): Promise<void> {
  const { program, cli } = createProgram(process.argv.slice(2).find((word) => word !== "--json"));
  try {
    await program.parseAsync();
    await cli.settle();
  } catch (error) {
    // Commander has already printed its help, version or complaint.
    if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : exitCodeOf(usage(error.message)));
    await cli.settle();
    note(`error: ${cli.explain(error)}`);
    process.exit(exitCodeOf(error));
  }
  process.exit();
}

void main();
