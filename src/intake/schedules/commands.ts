import { InvalidArgumentError } from "commander";
import { REPO_FLAG, repoArgument, textArgument } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { usage } from "../../base/cli/exit";
import { fields, note, table, timeText } from "../../base/cli/output";
import { Fault } from "../../base/errors";
import { type AgentFlags, agentChoice, withAgentFlags } from "../../herd/commands/new";
import type { HerdApi } from "../../herd/routes";
import { cadenceText, MAX_TIMES, parseDays, parseTime } from "./cadence";
import type { SchedulesApi } from "./feature";
import type { Run, Schedule } from "./wire";

interface AddFlags extends AgentFlags {
  name: string;
  at: string[];
  days?: number;
  repo?: string;
  disabled?: boolean;
  autopilot?: boolean;
  planGate?: boolean;
  base?: string;
}

type RepoFlag = { repo?: string };

const ONE_REPO = ["--repo <path>", "only this repository's schedules"] as const;
const SCHEDULE = ["<schedule>", "its id or its exact name"] as const;
const EXIT_CODES: Partial<Record<Run["outcome"], number>> = { "skipped:overlap": 6, error: 1 };

function addTime(text: string, earlier: string[] = []): string[] {
  const time = parseTime(text);
  if (!time) throw new InvalidArgumentError("Use HH:MM on a 24-hour clock, such as 09:00.");
  if (earlier.length === MAX_TIMES) throw new InvalidArgumentError(`A schedule has ${MAX_TIMES} times at most.`);
  return [...earlier, time];
}

function daysMask(text: string): number {
  const days = parseDays(text);
  if (!days) throw new InvalidArgumentError("Use mon to sun, weekdays, weekends or daily, separated by commas.");
  return days;
}

function scheduleName(text: string): string {
  if (text.trim() === "" || text.trim().length > 80) throw new InvalidArgumentError("Use 1 to 80 characters.");
  return text;
}

function schedulesText(schedules: Schedule[]): string {
  const rows = schedules.map(({ id, name, repoPath, enabled, nextAt, lastRun, ...cadence }) => [
    id,
    name,
    repoPath.split("/").at(-1),
    cadenceText(cadence),
    enabled ? "on" : "off",
    timeText(nextAt),
    lastRun && `${lastRun.outcome} ${timeText(lastRun.at)}`,
  ]);
  return table(["ID", "NAME", "REPO", "CADENCE", "STATE", "NEXT", "LAST RUN"], rows, "no schedules");
}

async function list(cli: Cli, { repo }: RepoFlag) {
  const { api } = await cli.connect<SchedulesApi>("full");
  return { api, answer: await api.call("GET /api/schedules", { query: { repo: repo && (await repoArgument(repo)) } }) };
}

async function find(cli: Cli, reference: string, flags: RepoFlag) {
  const { api, answer } = await list(cli, flags);
  const byId = answer.schedules.filter(({ id }) => id === reference);
  const matches = byId.length > 0 ? byId : answer.schedules.filter(({ name }) => name === reference);
  if (!matches[0]) throw new Fault(404, "schedule_not_found", `There is no schedule "${reference}".`);
  if (matches.length > 1) {
    const choices = matches.map(({ id, repoPath }) => `${id} (${repoPath})`).join(", ");
    throw usage(`Several schedules are named "${reference}". Give --repo, or one of these ids: ${choices}.`);
  }
  return { api, params: { id: matches[0].id } };
}

async function add(cli: Cli, argument: string, flags: AddFlags): Promise<void> {
  const [prompt, repoPath] = [await textArgument(argument, "prompt"), await repoArgument(flags.repo)];
  const { api } = await cli.connect<SchedulesApi & HerdApi>("full");
  const { name, at: times, days, autopilot: autopilotEnabled, planGate: planGateEnabled, base: baseBranch } = flags;
  const launch = { ...(await agentChoice(api, flags)), autopilotEnabled, planGateEnabled, baseBranch };
  const body = { repoPath, name, prompt, days, times, enabled: !flags.disabled, launch };
  const schedule = await api.call("POST /api/schedules", { body });
  cli.print(schedule, () => schedulesText([schedule]));
}

export const registerSchedules: Register = (program, cli) => {
  const schedule = program.command("schedule").description("Prompts that start a session on chosen days and times");
  schedule
    .command("ls")
    .alias("list")
    .description("List the schedules, with the next firing and the last run of each")
    .option(...ONE_REPO)
    .action(async (flags: RepoFlag) => {
      const { answer } = await list(cli, flags);
      cli.print(answer, () => schedulesText(answer.schedules));
    });

  const adding = schedule
    .command("add")
    .description("Add a schedule")
    .argument("<prompt>", "the task or /skill; - reads it from stdin")
    .requiredOption("--name <name>", "what to call it and its sessions", scheduleName)
    .requiredOption("--at <HH:MM>", "a server-local time; can be repeated", addTime)
    .option("--days <days>", "mon to sun, weekdays, weekends or daily, separated by commas (default: daily)", daysMask)
    .option(...REPO_FLAG)
    .option("--disabled", "add it switched off");
  withAgentFlags(adding)
    .option("--autopilot", "run its sessions on autopilot")
    .option("--plan-gate", "give its sessions the plan gate")
    .option("--base <branch>", "the branch to start from (default: the repository's default branch)")
    .action((prompt: string, flags: AddFlags) => add(cli, prompt, flags));

  const onOne = (name: string, description: string, act: (found: Awaited<ReturnType<typeof find>>) => Promise<void>) =>
    schedule
      .command(name)
      .description(description)
      .argument(...SCHEDULE)
      .option(...ONE_REPO)
      .action(async (reference: string, flags: RepoFlag) => act(await find(cli, reference, flags)));

  onOne("run", "Fire a schedule now; exits 6 if its previous run is still open", async ({ api, params }) => {
    const run = await api.call("POST /api/schedules/:id/run", { params });
    cli.print(run, () => fields({ run: run.id, outcome: run.outcome, session: run.sessionId ?? undefined }));
    if (run.reason) note(run.reason);
    process.exitCode = EXIT_CODES[run.outcome] ?? 0;
  });
  onOne("runs", "List a schedule's runs, newest first", async ({ api, params }) => {
    const answer = await api.call("GET /api/schedules/:id/runs", { params });
    const rows = answer.runs.map(({ at, outcome, sessionId, reason }) => [timeText(at), outcome, sessionId, reason]);
    cli.print(answer, () => table(["TIME", "OUTCOME", "SESSION", "NOTE"], rows, "no runs"));
  });
  for (const [name, state] of Object.entries({ enable: "on", disable: "off" })) {
    onOne(name, `Switch a schedule ${state}`, async ({ api, params }) => {
      const changed = await api.call("PATCH /api/schedules/:id", { params, body: { enabled: state === "on" } });
      cli.print(changed, () => schedulesText([changed]));
    });
  }
  onOne("rm", "Delete a schedule and its run history", async ({ api, params }) => {
    cli.print(
      { ...(await api.call("DELETE /api/schedules/:id", { params })), ...params },
      () => `deleted ${params.id}`,
    );
  });
};
