import type { Command } from "commander";
import { REPO_FLAG, repoArgument } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { usage } from "../../base/cli/exit";
import { table, warn } from "../../base/cli/output";
import { Fault } from "../../base/errors";
import { registerDrain } from "../drain/commands";
import { agentChoice, type AgentFlags, registerEpics, withAgentFlags } from "../epics/commands";
import type { IssuesApi } from "./feature";
import type { UpNextItem } from "./wire";

export const registerIssues: Register = (program, cli) => {
  program.commandsGroup("Work intake:");
  program
    .command("backlog")
    .description("Count the open issues and pull requests of every repository")
    .action(async () => {
      const backlog = await (await cli.connect<IssuesApi>("full")).api.call("GET /api/backlog");
      const shown = backlog.projects.filter(({ hidden }) => !hidden);
      for (const { display, error } of shown) if (error) warn(`${display} could not be read. ${error}`);
      const rows = shown.map((it) => [it.slug ?? it.display, it.openIssues, it.openPRs, it.ciStatus, it.path]);
      cli.print(backlog, () => table(["REPOSITORY", "ISSUES", "PRS", "CI", "PATH"], rows, "There is no repository."));
    });

  program
    .command("issues")
    .description("List a repository's open issues")
    .option(...REPO_FLAG)
    .action(async (flags: { repo?: string }) => {
      const query = { repo: await repoArgument(flags.repo) };
      const list = await (await cli.connect<IssuesApi>("full")).api.call("GET /api/issues", { query });
      if (list.error) throw new Fault(502, list.error, `The issues of ${list.slug} could not be read. ${list.message}`);
      if ((list.total ?? 0) > list.issues.length) warn(`these are the newest ${list.issues.length} of ${list.total}.`);
      const rows = list.issues.map((it) => [`#${it.number}`, it.title, it.labels.join(", "), it.assignees.join(", ")]);
      const none = list.slug
        ? `${list.slug} has no open issue.`
        : "The repository is on no forge, so it has no issues.";
      cli.print(list, () => table(["ISSUE", "TITLE", "LABELS", "ASSIGNEES"], rows, none));
    });

  registerUpNext(program.command("up-next").description("The issues to start next, over all repositories"), cli);
  registerDrain(program, cli);
  registerEpics(program, cli);
};

const nameOf = ({ repoSlug, number }: UpNextItem): string => `${repoSlug}#${number}`;

function findItem(items: UpNextItem[], given: string): UpNextItem {
  const [, repo = "", number] = /^(?:(.*)#)?(\d+)$/.exec(given.toLowerCase()) ?? [];
  if (!number) throw usage(`"${given}" is not an item. Write owner/repo#42, repo#42 or 42.`);
  const isIn = ({ repoSlug, repoLabel }: UpNextItem): boolean =>
    !repo || [repoSlug, repoSlug.split("/")[1], repoLabel].some((name) => name?.toLowerCase() === repo);
  const inRepo = items.filter(isIn);
  const matches = inRepo.filter((item) => item.number === Number(number));
  const [match] = matches;
  if (match && matches.length === 1) return match;
  if (match) throw usage(`${given} could be ${matches.map(nameOf).join(" or ")}.`);
  const others = (inRepo.length > 0 ? inRepo : items).slice(0, 10).map(nameOf);
  throw usage(`${given} is not up next. ${others.length > 0 ? `These are: ${others.join(", ")}.` : "Nothing is."}`);
}

function registerUpNext(upNext: Command, cli: Cli): void {
  async function read() {
    const { api } = await cli.connect<IssuesApi>("full");
    await api.call("POST /api/up-next/refresh", { query: { wait: true } });
    const snapshot = await api.call("GET /api/up-next", { query: { peek: true } });
    const { failures = [], sections = [], repoCount = 0 } = snapshot ?? {};
    const items = sections.flatMap((section) => section.items);
    const problems = failures.map(({ repoLabel, message }) => `${repoLabel} could not be read. ${message}`);
    if (repoCount > 0 && failures.length === repoCount) throw new Fault(502, "fetch_failed", problems.join("\n"));
    problems.forEach(warn);
    return { api, snapshot, items, isWhole: failures.length === 0 };
  }

  upNext
    .command("list")
    .description("Ask every forge, and list what could start now")
    .action(async () => {
      const { snapshot, items, isWhole } = await read();
      const none = isWhole
        ? "Nothing is waiting to be started."
        : "The repositories that could be read have nothing to start.";
      const row = (it: UpNextItem) => [
        nameOf(it),
        it.epicParent ? `epic #${it.epicParent.number}` : it.kind,
        it.priority ? "yes" : null,
        it.title,
      ];
      cli.print(snapshot, () => table(["ITEM", "KIND", "PRIORITY", "TITLE"], items.map(row), none));
    });

  withAgentFlags(upNext.command("start").description("Start a task for each item"))
    .argument("<item...>", "owner/repo#42, repo#42, or 42 if only one item has that number")
    .action(async (given: string[], flags: AgentFlags) => {
      const choice = agentChoice(flags);
      const { api, items } = await read();
      const chosen = [...new Set(given.map((text) => findItem(items, text)))];
      const body = { ...choice, items: chosen.map(({ repoPath, issueRef }) => ({ repoPath, issueRef })) };
      const result = await api.call("POST /api/up-next/start", { body });
      for (const { number, error } of result.errors) warn(`#${number} did not start: ${error}`);
      const lines = [
        ...result.created.map(({ desig, issueNumber }) => `started ${desig} for #${issueNumber}`),
        ...result.held.map(({ number, id, reused }) => `#${number} is ${reused ? "already " : ""}held as ${id}`),
      ];
      cli.print(result, () => lines.join("\n"));
    });
}
