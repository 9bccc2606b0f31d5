import { type Command, InvalidArgumentError, Option } from "commander";
import { collect, REPO_FLAG, repoArgument, textArgument, wholeNumber } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { usage } from "../../base/cli/exit";
import { Fault } from "../../base/errors";
import type { HerdApi } from "../routes";
import type { AgentChoice, SandboxProfile, Started } from "../wire";
import type { Client } from "./lookup";
import { type PlacementFlags, parseRequirements, placement } from "./placement";
import { IMAGE_FLAG, sendOnce, upload } from "./sending";

const EFFORTS = ["default", "low", "medium", "high", "xhigh", "max", "ultra"];

export interface AgentFlags {
  provider?: string;
  model?: string;
  effort?: string;
}

interface NewFlags extends AgentFlags, PlacementFlags {
  repo?: string;
  base?: string;
  branch?: string;
  name?: string;
  image?: string[];
  variants?: AgentChoice[];
  plain?: boolean;
  sandbox?: SandboxProfile;
  planGate?: boolean;
  autopilot?: boolean;
  research?: boolean;
  pr?: number;
  force?: boolean;
  after?: string;
  terminal?: boolean;
}

export function withAgentFlags(command: Command): Command {
  return command
    .option("--provider <agent>", "claude, codex, or another that `shepherd agents` lists")
    .option("--model <model>", "one of that agent's models")
    .option("--effort <effort>", "low, medium, high, xhigh, max, or another that the agent has");
}

/** An effort that no agent has is a mistyped flag. Whether this agent has it is for the server to say. */
export async function agentChoice(api: Client, { provider, model, effort }: AgentFlags): Promise<AgentChoice> {
  if (effort !== undefined && !EFFORTS.includes(effort)) {
    const known = new Set((await api.call("GET /api/agents")).flatMap((agent) => agent.efforts));
    if (!known.has(effort)) throw usage(`No agent has the effort "${effort}". Known: ${[...known].join(", ")}.`);
  }
  return { agentProvider: provider, model, effort };
}

/** A count, or a list of `agent[:model][:effort]`. A model's name may hold colons itself. */
export function parseVariants(text: string): AgentChoice[] {
  const entries = /^\d$/.test(text) ? Array<string>(Number(text)).fill("") : text.split(",");
  if (entries.length < 2)
    throw new InvalidArgumentError("Give a count from 2 to 8, or a list such as claude:opus,codex.");
  return entries.map((entry) => {
    const [provider, ...rest] = entry.trim().split(":");
    const effort = EFFORTS.includes(rest.at(-1) ?? "") ? rest.pop() : undefined;
    return { agentProvider: provider || undefined, model: rest.join(":") || undefined, effort };
  });
}

export const registerNew: Register = (program, cli) => {
  const variants = new Option("--variants <list>", "try the prompt several ways: a count, or agent[:model][:effort],…");
  const terminal = new Option("--terminal", "open a plain shell in the main checkout, with no agent and no prompt");
  const sandbox = new Option("--sandbox <profile>", "how far to confine the agent (default: the repository's profile)");
  const command = program
    .commandsGroup("Control:")
    .command("new")
    .description("Start an agent on a task, in a worktree of its own")
    .argument("[prompt]", "the task; - reads it from stdin")
    .option(...REPO_FLAG)
    .option("--base <branch>", "the branch to start from (default: the repository's default branch)")
    .option("--branch <branch>", "take over this existing branch")
    .option("--pr <number>", "take over this open pull request", wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .option("--name <name>", "the name of the session and its branch (default: from the prompt)");
  withAgentFlags(command)
    .option(...IMAGE_FLAG, collect)
    .addOption(variants.argParser(parseVariants).conflicts(["branch", "pr"]))
    .option("--plain", "give the agent none of Shepherd's instructions, skills or tools")
    .addOption(sandbox.choices(["trusted", "standard", "autonomous"]))
    .option("--plan-gate", "have it write a plan, which is reviewed before any code")
    .option("--autopilot", "keep it going, without you, until its pull request is ready")
    .option("--research", "its deliverable is an answer, not a pull request")
    .option("--force", "start it even while usage is high")
    .option("--after <task>", "hold it until that task's pull request has landed")
    .addOption(new Option("--on <machine>", "run it on this machine of the fleet").conflicts("after"))
    .option("--wait", "if that machine is offline, wait for it")
    .option("--require <capability>", "only on a machine that has this; can be repeated", parseRequirements);
  const taskOnly = command.options.map((option) => option.attributeName()).filter((name) => name !== "repo");
  command
    .addOption(terminal.conflicts(taskOnly))
    .action((prompt: string | undefined, flags: NewFlags) => start(cli, prompt, flags));
};

const HELD_UNTIL = { usage: "usage falls", capacity: "there is capacity", after: "the task before it has landed" };

export function created(started: Started): string {
  if (!("held" in started)) return `created ${started.desig} (${started.id}) — ${started.name}`;
  if (started.waiting) return `held ${started.id} until ${started.host?.name} takes it; ${started.count} waiting`;
  const where = started.host ? ` on ${started.host.name}` : "";
  const until = started.reason ? ` until ${HELD_UNTIL[started.reason]}` : "";
  return `held ${started.id}${where}${until}; ${started.count} waiting`;
}

async function start(cli: Cli, argument: string | undefined, flags: NewFlags): Promise<void> {
  if (flags.terminal && argument !== undefined) throw usage("--terminal opens a shell, and takes no prompt.");
  if (!flags.terminal && argument === undefined)
    throw usage("Give the task as an argument, or - to read it from stdin.");
  const prompt = argument === undefined ? null : await textArgument(argument, "prompt");
  const repoPath = await repoArgument(flags.repo);
  const { api } = await cli.connect<HerdApi>("submit");
  const { base: baseBranch, branch, name, plain, variants } = flags;
  const task = {
    repoPath,
    baseBranch,
    name,
    plain,
    sandboxProfile: flags.sandbox,
    planGateEnabled: flags.planGate,
    autopilotEnabled: flags.autopilot,
    research: flags.research,
    force: flags.force,
    afterSession: flags.after,
    ...(await agentChoice(api, flags)),
    ...(await placement(api, repoPath, flags)),
    images: await upload(api, flags.image),
  };

  if (prompt !== null && variants) {
    const body = { ...task, prompt, variants };
    const result = await sendOnce((headers) => api.call("POST /api/sessions/variants", { body, headers }));
    cli.print(result, () => [...result.sessions, ...result.held].map(created).join("\n"));
    const failures = result.errors.map(({ variant, error }) => `variant ${variant + 1} did not start: ${error}`);
    if (failures.length > 0) throw new Fault(502, "variant_failed", failures.join("\n"));
    return;
  }
  const body = prompt === null ? { repoPath, terminal: true as const } : { ...task, prompt, branch, pr: flags.pr };
  const session = await sendOnce((headers) => api.call("POST /api/sessions", { body, headers }));
  cli.print(session, () => created(session));
}
