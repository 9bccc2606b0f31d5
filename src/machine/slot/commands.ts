import { isatty } from "node:tty";
import type { Cli, Register } from "../../base/cli/cli";
import { note, table, timeText } from "../../base/cli/output";
import { errorCode, errorMessage } from "../../base/errors";
import { shellQuote } from "../../base/programs";
import { designations } from "../../herd/commands/lookup";
import type { HerdApi } from "../../herd/routes";
import type { MachineApi } from "../feature";
import type { SlotRequest } from "../wire";
import { JOB_VARIABLE } from "./heavy";

/** EX_TEMPFAIL of sysexits.h. */
const EXIT_TAKEN = 75;
/** A server that hangs must not keep a check from running. */
const ANSWER_TIMEOUT_MS = 10_000;

async function ask(cli: Cli, body: SlotRequest) {
  const { api, target } = await cli.connect<MachineApi>("full");
  const input = { body, signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) };
  if (target.source !== "session") return api.call("POST /api/heavy-slot/operator", input);
  const params = { id: process.env.SHEPHERD_SESSION_ID ?? "" };
  return api.call("POST /api/sessions/:id/heavy-slot", { ...input, params });
}

/** Gives the command's exit code. The variable is always set, so that the commands within it pass straight through. */
async function execute(words: string[], job: string, onStart?: (pid: number) => void): Promise<number> {
  const argv = words.length === 1 ? ["/bin/sh", "-c", ...words] : words;
  try {
    const env = { ...process.env, [JOB_VARIABLE]: job };
    const child = Bun.spawn(argv, { env, stdio: ["inherit", "inherit", "inherit"] });
    for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
    // A terminal sends these to the command itself.
    for (const signal of ["SIGINT", "SIGQUIT"] as const) process.on(signal, () => isatty(0) || child.kill(signal));
    onStart?.(child.pid);
    return await child.exited;
  } catch (error) {
    const isMissing = errorCode(error) === "ENOENT";
    note(`${argv[0]}: ${isMissing ? "not found" : errorMessage(error)}`);
    return isMissing ? 127 : 126;
  }
}

async function runInSlot(cli: Cli, words: string[]): Promise<number> {
  const outer = process.env[JOB_VARIABLE];
  if (outer) return execute(words, outer);
  const command = words.length === 1 ? words.join("") : shellQuote(words);
  const answer = await ask(cli, { op: "acquire", command, cwd: process.cwd() }).catch((error: unknown) => {
    note(`note: running without the heavy-check slot. ${cli.explain(error)}`);
    return null;
  });
  const decision = answer && "decision" in answer ? answer : null;
  if (decision?.decision === "queued") {
    note(decision.message);
    return EXIT_TAKEN;
  }
  const jobId = decision?.jobId;
  if (!jobId) return execute(words, "unmanaged");
  // The server also sees by itself that the processes are gone.
  const report = (body: SlotRequest): Promise<unknown> => ask(cli, body).catch(() => null);
  const exitCode = await execute(words, jobId, (pgid) => {
    if (process.platform !== "linux") void report({ op: "started", jobId, pgid });
  });
  await report({ op: "finished", jobId, exitCode });
  return exitCode;
}

export const registerSlot: Register = (program, cli) => {
  const slot = program
    .command("slot")
    .description("Show the heavy checks that run and wait")
    .action(async () => {
      const { api } = await cli.connect<MachineApi & HerdApi>("full");
      const [status, sessions] = await Promise.all([api.call("GET /api/heavy-slot"), api.call("GET /api/sessions")]);
      const name = designations(sessions);
      const rows = status.jobs.map(({ id, sessionId, state, since, command }) => [
        id,
        sessionId ? name(sessionId) : "operator",
        state,
        timeText(since),
        command,
      ]);
      const brake = status.pressure ? "\nMemory is short, so nothing is admitted." : "";
      cli.print(
        status,
        () => table(["JOB", "SESSION", "STATE", "SINCE", "COMMAND"], rows, "The slot is free.") + brake,
      );
    });

  slot
    .command("run")
    .description("Run a test, type check or build in the machine's heavy-check slot. Exits with 75 if that is taken")
    .argument("<command...>", "one shell string, or the words after --")
    .action(async (words: string[]) => process.exit(await runInSlot(cli, words)));

  slot
    .command("release")
    .description("Free a job's slot or its place in the queue. Its processes run on")
    .argument("<job>", "an id that `shepherd slot` prints")
    .action(async (id: string) => {
      const { api } = await cli.connect<MachineApi>("full");
      cli.print(await api.call("DELETE /api/heavy-slot/jobs/:id", { params: { id } }), () => "Released.");
    });
};
