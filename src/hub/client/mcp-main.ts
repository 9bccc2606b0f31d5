// `shepherd-mcp`: the hub's tools for one agent, on stdio.
import { errorMessage } from "../../base/errors";
import { stripControls } from "../../base/text";
import { agentVariable } from "./ancestry";
import { readConfig } from "./config";
import { serveAgent, serveNothing } from "./mcp-server";

const warn = (message: string): void => console.error(`[shepherd] ${stripControls(message)}`);

async function main(): Promise<void> {
  const stop = await (agentVariable("SHEPHERD_SESSION_ID")
    ? serveNothing()
    : serveAgent(await readConfig(process.env, warn), warn));
  let stopping: Promise<void> | undefined;
  const end = (): void => void (stopping ??= stop().finally(() => process.exit(0)));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, end);
  process.stdin.on("end", end);
  process.stdout.on("error", end);
}

main().catch((error: unknown) => {
  warn(errorMessage(error));
  process.exit(1);
});
