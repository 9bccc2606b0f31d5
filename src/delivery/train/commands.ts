import { Argument } from "commander";
import { REPO_FLAG, repoArgument, wholeNumber } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { table, warn } from "../../base/cli/output";
import { Fault } from "../../base/errors";
import { designations, findSession, SESSION_ARGUMENT } from "../../herd/commands/lookup";
import type { HerdApi } from "../../herd/routes";
import type { PullsApi } from "../pulls/feature";
import type { TrainApi } from "./feature";
import { flaggedPrs, launchRequest } from "./launch";
import type { TrainStatus } from "./wire";

type Api = HerdApi & PullsApi & TrainApi;

const OVERRIDES = { on: true, off: false, default: null };

export const registerTrain: Register = (program, cli) => {
  const train = program
    .commandsGroup("Reviews and merge:")
    .command("train")
    .description("Test ready pull requests together, and merge them");

  train
    .command("status")
    .description("Show each repository's train, and what each pull request waits for")
    .action(async () => {
      const { api } = await cli.connect<Api>("full");
      const [trains, sessions] = await Promise.all([api.call("GET /api/automerge"), api.call("GET /api/sessions")]);
      const shown = trains.map((status) => statusText(status, designations(sessions)));
      cli.print(trains, () => shown.join("\n\n") || "No train runs. `shepherd train start` starts one.");
    });

  for (const [name, autoMergeEnabled, description] of [
    ["start", true, "Turn a repository's train on and its draft mode off, and try again what it had given up"],
    ["stop", false, "Turn a repository's train off"],
  ] as const) {
    train
      .command(name)
      .description(description)
      .option(...REPO_FLAG)
      .action(async (flags: { repo?: string }) => {
        const repo = await repoArgument(flags.repo);
        const { api } = await cli.connect<Api>("full");
        const body = autoMergeEnabled ? { autoMergeEnabled, draftMode: false } : { autoMergeEnabled };
        const config = await api.call("PUT /api/repo-config", { query: { repo }, body });
        const note =
          autoMergeEnabled && !config.autopilotEnabled ? " It takes only sessions that are on autopilot." : "";
        cli.print(
          { ok: true, repo, autoMergeEnabled },
          () => `The train of ${repo} is ${autoMergeEnabled ? "on" : "off"}.${note}`,
        );
      });
  }

  train
    .command("set")
    .description("Put one session on the train or take it off")
    .argument(...SESSION_ARGUMENT)
    .addArgument(new Argument("<value>", "default follows the repository").choices(Object.keys(OVERRIDES)))
    .action(async (reference: string, value: keyof typeof OVERRIDES) => {
      const { api } = await cli.connect<Api>("full");
      const params = { id: (await findSession(api, reference)).id };
      const session = await api.call("PUT /api/sessions/:id/automerge", {
        params,
        body: { enabled: OVERRIDES[value] },
      });
      const result = value === "default" ? "follows its repository's train setting" : `is ${value} the train`;
      cli.print(session, () => `${session.desig} ${result}.`);
    });

  train
    .command("launch")
    .description("Start an agent that reviews pull requests and proposes an order to merge them in")
    .argument("[number...]", "by default those that are flagged ready", (text, earlier: number[] = []) => [
      ...earlier,
      wholeNumber(1)(text.replace(/^#/, "")),
    ])
    .option(...REPO_FLAG)
    .option("--base <branch>", "by default the repository's default branch")
    .action(async (numbers: number[], flags: { repo?: string; base?: string }) => {
      const [repoPath, prs] =
        numbers.length > 0
          ? [await repoArgument(flags.repo), [...new Set(numbers)]]
          : await pickFlagged(cli, flags.repo);
      const { api } = await cli.connect<Api>("submit");
      const session = await api.call("POST /api/sessions", { body: launchRequest(repoPath, prs, flags.base) });
      const who = "held" in session ? "A held task" : session.desig;
      cli.print(session, () => `${who} takes #${prs.join(", #")}, and will ask before it merges.`);
    });
};

async function pickFlagged(cli: Cli, repoFlag: string | undefined): Promise<[string, number[]]> {
  const { api } = await cli.connect<Api>("submit");
  const [sessions, git, reviews] = await Promise.all([
    api.call("GET /api/sessions"),
    api.call("GET /api/git"),
    api.call("GET /api/reviews/inflight"),
  ]);
  const repo = repoFlag === undefined ? undefined : await repoArgument(repoFlag);
  const all = flaggedPrs(
    sessions,
    git,
    reviews.map(({ id }) => id),
  );
  const [chosen, ...rest] = all.filter(([repoPath]) => repo === undefined || repoPath === repo);
  if (!chosen) {
    const message = "No open pull request is flagged ready to merge. Flag some, or give their numbers.";
    throw new Fault(409, "nothing_ready", message);
  }
  for (const [repoPath, prs] of rest) warn(`#${prs.join(", #")} of ${repoPath} left out. Launch there with --repo.`);
  return chosen;
}

function statusText(status: TrainStatus, designation: (id: string) => string): string {
  const { repoPath, enabled, state, detail, alert, waiting } = status;
  const rows = waiting.map(({ sessionId, pr, code, reason }) => [designation(sessionId), `#${pr}`, code, reason]);
  return [
    `${repoPath}: ${enabled ? "on" : "off"}${state ? `, ${state}` : ""}`,
    detail,
    alert && `Alert: ${alert}`,
    rows.length > 0 && table(["SESSION", "PR", "WAITS", "WHY"], rows),
  ]
    .filter(Boolean)
    .join("\n");
}
