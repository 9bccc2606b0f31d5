import { type Command, Option } from "commander";
import { REPO_FLAG, repoArgument } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { usage } from "../../base/cli/exit";
import { fields, table } from "../../base/cli/output";
import { Fault } from "../../base/errors";
import { designations } from "../../herd/commands/lookup";
import type { HerdApi } from "../../herd/routes";
import type { AgentChoice, Session } from "../../herd/wire";
import type { IssuesApi } from "../issues/feature";
import type { Epic, EpicRun } from "./wire";

export interface AgentFlags {
  provider?: string;
  model?: string;
  effort?: string;
}

type Flags = AgentFlags & { repo?: string; mode?: EpicRun["mode"] };

export function withAgentFlags(command: Command): Command {
  return command
    .option("--provider <agent>", "claude, codex, or an agent of agents.toml")
    .option("--model <model>", "needs --provider")
    .option("--effort <effort>", "needs --provider");
}

export function agentChoice({ provider, model, effort }: AgentFlags): AgentChoice {
  if (!provider && (model || effort)) throw usage("--model and --effort need --provider.");
  return { agentProvider: provider, model, effort };
}

function epicText({ run, landing, children, ...epic }: Epic, sessions: Session[]): string {
  const name = designations(sessions);
  const active = new Set(sessions.map(({ id }) => id));
  const head = fields({
    epic: `#${epic.parentIssueNumber} ${epic.parentTitle}`,
    run: `${run.status}, ${run.mode}`,
    agent: [run.agentProvider, run.model, run.effort].filter(Boolean).join(", ") || undefined,
    branch: epic.branch ?? undefined,
    landing: landing
      ? [landing.landingState, landing.landingPrUrl, landing.waiting].filter(Boolean).join("  ")
      : undefined,
  });
  const unordered = epic.noDependencyEdges ? ["No child waits for another, so they may all run at once."] : [];
  const warnings = [...epic.warnings, ...unordered].map((warning) => `warning: ${warning}`);
  const rows = children.map((it) => [
    `#${it.number}`,
    it.state,
    it.blockedBy.map((number) => `#${number}`).join(" "),
    it.prNumber && `#${it.prNumber}`,
    it.sessionId && active.has(it.sessionId) ? name(it.sessionId) : null,
    it.title,
  ]);
  const waits = children.flatMap(({ number, waiting }) => (waiting ? `#${number}: ${waiting}` : []));
  return [
    head,
    ...warnings,
    "",
    table(["CHILD", "STATE", "BLOCKED BY", "PR", "SESSION", "TITLE"], rows),
    ...waits,
  ].join("\n");
}

export const registerEpics: Register = (program, cli) => {
  const epics = program
    .command("epics")
    .description("Run an issue's children in order, and land them as one pull request");
  const connect = async () => (await cli.connect<IssuesApi & HerdApi>("full")).api;
  type Api = Awaited<ReturnType<typeof connect>>;
  type Query = { repo: string; parent: number };

  function onEpic(
    name: string,
    description: string,
    work: (api: Api, query: Query, flags: Flags) => Promise<Epic>,
  ): Command {
    return epics
      .command(name)
      .description(description)
      .argument("<parent>", "the number of the epic's parent issue")
      .option(...REPO_FLAG)
      .action(async (given: string, flags: Flags) => {
        if (!/^#?[1-9]\d{0,8}$/.test(given)) throw usage(`"${given}" is not the number of an issue.`);
        const api = await connect();
        const epic = await work(
          api,
          { repo: await repoArgument(flags.repo), parent: Number(given.replace("#", "")) },
          flags,
        );
        const sessions = cli.printsJson ? [] : await api.call("GET /api/sessions");
        cli.print(epic, () => epicText(epic, sessions));
      });
  }
  async function move(api: Api, query: Query, from: EpicRun["status"][], status: EpicRun["status"]): Promise<Epic> {
    const { run } = await api.call("GET /api/epic", { query });
    if (!from.includes(run.status))
      throw new Fault(409, "epic_not_running", `#${query.parent} is ${run.status}, not ${from.join(" or ")}.`);
    return api.call("PUT /api/epic", { query, body: { status } });
  }

  epics
    .command("list")
    .description("List a repository's open epics")
    .option(...REPO_FLAG)
    .action(async (flags: Flags) => {
      const query = { repo: await repoArgument(flags.repo) };
      const list = await (await connect()).call("GET /api/epics", { query });
      const rows = list.epics.map((it) => [
        `#${it.parentIssueNumber}`,
        it.status,
        `${it.merged}/${it.total}`,
        it.source,
        it.parentTitle,
      ]);
      cli.print(list, () => table(["EPIC", "STATUS", "MERGED", "SOURCE", "TITLE"], rows, "No open issue is an epic."));
    });
  onEpic("show", "Show an epic's run, its warnings and its children", (api, query) =>
    api.call("GET /api/epic", { query }),
  );
  const start = onEpic("start", "Start or resume an epic", (api, query, flags) =>
    api.call("PUT /api/epic", { query, body: { status: "running", mode: flags.mode, ...agentChoice(flags) } }),
  );
  withAgentFlags(start).addOption(
    new Option("--mode <mode>", "attended asks before each start").choices(["auto", "attended"]),
  );
  onEpic("pause", "Start no more children; those under way are still merged", (api, query) =>
    move(api, query, ["running"], "paused"),
  );
  onEpic("stop", "Start and merge no more children", (api, query) => move(api, query, ["running", "paused"], "idle"));
  onEpic("approve-next", "Let an attended epic start one more child", (api, query) =>
    api.call("POST /api/epic/approve-next", { query }),
  );
  onEpic("land", "Merge a finished epic's pull request", async (api, query) => {
    await api.call("POST /api/epics/completed/land", { body: query });
    return api.call("GET /api/epic", { query });
  });
};
