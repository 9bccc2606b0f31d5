// The command line. Only this is loaded for `--help`; what a command does is imported when it runs.
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { toFault } from "../../base/errors";
import { stripControls } from "../../base/text";
import { version } from "../../base/version";
import type { SuggestionRequest } from "../api";
import { parseDuration } from "../duration";
import { EXIT, failureExit, usageFault } from "../exit";
import type * as Actions from "./actions";
import { writeOut } from "./stdout";

/** A journal item starts with "- ", and would be taken for a flag. No real argument can hold this byte. */
const NOT_A_FLAG = "\0";

const EPILOGUE = `
PR is a number, owner/repo#N or a URL; by default, the current branch's open PR.

Exit codes: 0 merged or ready, 10 WAIT, 11 MARK_READY, 12 FIX_CODE, 13 ESCALATE,
14 closed, 15 MERGE, 16 SHEPHERD; 64 usage, 65 bad data, 66 unreadable input,
69 refused, 70 internal, 75 try later, 77 no token or permission.`;

type Run = (actions: typeof Actions, args: string[], flags: Actions.Flags) => Promise<number> | number;

function seconds(bareUnit: "s" | "m"): (text: string) => number {
  return (text) => {
    const parsed = parseDuration(text, bareUnit);
    if (parsed === null) throw new InvalidArgumentError("Give a duration such as 30s, 4.5m or 1h.");
    return parsed;
  };
}

function tickFlags(command: Command): Command {
  return command
    .option("--ready-delay <time>", "how long a PR must stay ready (default 10m)", seconds("m"))
    .option("--stall-timeout <time>", "escalate after this long without change (default 60m; 0 never)", seconds("m"))
    .option("--merge", "answer MERGE, with a head-pinned command, once ready")
    .option("--no-auto-mark-ready", "leave a draft as a draft")
    .option("--verbose", "every check and field, API usage, and no size budget")
    .option("--no-auto-cancel-actionable", "accepted; runs are never cancelled");
}

function pollFlags(command: Command): Command {
  return tickFlags(command)
    .argument("[PR...]", "one PR to poll, or several to summarize")
    .option("--stack <PR>", "summarize the native stack that this PR is in")
    .option("--interval <time>", "between ticks (default 60s)", seconds("s"))
    .option("--timeout <time>", "give up waiting after this long (default 270s)", seconds("s"))
    .option("--debounce <time>", "let work settle before returning it (default 60s)", seconds("s"))
    .option("--until-terminal", "no timeout: return only with work or an end")
    .option("--quiet-status", "report waiting only when it changes")
    .option("--no-quiet-status", "report every waiting tick");
}

function reviewFlags(command: Command): Command {
  const ids = (list: string, known: string[] = []): string[] => [...known, ...list.split(/[\s,]+/).filter(Boolean)];
  return command
    .argument("[PR]")
    .option("--reply-thread-ids <ids>", "threads to reply to, with commas between", ids)
    .option("--resolve-thread-ids <ids>", "threads to resolve", ids)
    .option("--minimize-comment-ids <ids>", "comments and review summaries to minimize", ids)
    .option("--dismiss-review-ids <ids>", "change requests to dismiss", ids)
    .option("--message <text>", "the reply, and the reason for dismissing")
    .option("--require-sha <sha>", "write nothing unless this becomes the PR's head");
}

function filesFlags(command: Command): Command {
  return command
    .usage("[options] [PR] [path...]")
    .argument("[path...]")
    .option("--tests", "select test files")
    .option("--match <regex>", "select by pattern, ignoring case; repeatable", (it, all: string[] = []) => [
      ...all,
      it,
    ]);
}

function journalFlags(command: Command): Command {
  return command
    .usage("[options] [PR] <item>")
    .argument("[PR]")
    .argument("[item]", 'one Markdown list item, such as "- Kept the old API."')
    .option("--file <path>", "read the item from a file, or from stdin for -")
    .option("--dry-run", "show the new body, and write nothing");
}

function suggestionFlags(command: Command): Command {
  const groups: Partial<SuggestionRequest>[] = [];
  const field = (key: keyof SuggestionRequest) => (value: string) => {
    const last = groups.at(-1);
    if (last && !(key in last)) last[key] = value;
    else if (!last || key === "threadId") groups.push({ [key]: value });
    else throw new InvalidArgumentError("Start each suggestion with --thread-id.");
    command.setOptionValue("suggestions", groups);
    return value;
  };
  return command
    .argument("[PR]")
    .option("--thread-id <id>", "starts one suggestion; repeat the group for more", field("threadId"))
    .option("--message <text>", "its commit's subject", field("message"))
    .option("--description <text>", "its commit's body", field("description"));
}

function cleanFlags(command: Command): Command {
  return command
    .addArgument(new Argument("<what>").choices(["pr", "branch", "current", "repo", "all"]))
    .argument("[name]", "the PR or branch; by default the current one")
    .option("--dry-run", "list what would be removed");
}

function buildProgram(finish: (code: number) => void): Command {
  const program = new Command("pr-shepherd")
    .description("Polls a pull request until there is one next action, and prints it.")
    .version(version, "-v, --version")
    .enablePositionalOptions()
    .exitOverride()
    // Help is plain and not wrapped, because asking the terminal would load `process.stdout`.
    .configureOutput({ writeOut, getOutHelpWidth: () => 0, getOutHasColors: () => false, stripColor: (text) => text })
    .configureHelp({ displayWidth: (text) => text.length, subcommandTerm: (command) => command.name() })
    .addHelpText("after", EPILOGUE);
  const runs = (command: Command, run: Run, newName?: string): Command =>
    command
      .addOption(new Option("--format <format>", "of the result (default text)").choices(["text", "json"]))
      .action(async () => {
        if (newName) console.error(`pr-shepherd: \`${command.name()}\` is deprecated; use \`${newName}\`.`);
        const args = command.args.map((arg) => arg.replace(NOT_A_FLAG, ""));
        const given = [program, command].flatMap((it) =>
          Object.entries(it.opts()).filter(([key]) => it.getOptionValueSource(key) !== "default"),
        );
        finish(await run(await import("./actions"), args, Object.fromEntries(given)));
      });
  /** Also adds the command under its older names, which warn. */
  const add = (
    parent: Command,
    name: string,
    summary: string,
    flags: typeof tickFlags,
    run: Run,
    ...older: string[]
  ): void => {
    runs(flags(parent.command(name).description(summary)), run);
    const newName = parent === program ? name : `${parent.name()} ${name}`;
    for (const old of older) runs(flags(program.command(old, { hidden: true }).description(summary)), run, newName);
  };

  const polls: Run = (actions, args, flags) => actions.pollCommand(args, flags);
  runs(pollFlags(program), (actions, args, flags) => {
    const word = args.find((arg) => /^[a-z][\w-]*$/i.test(arg));
    if (word) throw usageFault(`There is no command "${word}". See pr-shepherd --help.`);
    return polls(actions, args, flags);
  });
  runs(pollFlags(program.command("poll", { hidden: true })), polls, "pr-shepherd [PR]");
  const onePr = (command: Command): Command => tickFlags(command).argument("[PR]");
  add(program, "iterate", "One tick, with no waiting", onePr, (it, ...rest) => it.iterateCommand(...rest));

  const apply = program.command("apply").description("Write to a PR: review, files, journal or merge");
  const review: Run = (it, ...rest) => it.reviewCommand(...rest);
  add(apply, "review", "Reply, resolve, minimize and dismiss", reviewFlags, review, "resolve");
  const files: Run = (it, ...rest) => it.filesCommand(...rest);
  add(apply, "files", "Mark changed files as viewed", filesFlags, files, "mark-files-as-viewed");
  const journal: Run = (it, ...rest) => it.journalCommand(...rest);
  add(apply, "journal", "Add an item to the Shepherd Journal in the PR's body", journalFlags, journal);
  const mergeFlags = (command: Command): Command =>
    command
      .argument("[PR]")
      .requiredOption("--require-sha <sha>", "merge only this head")
      .addOption(new Option("--method <method>").choices(["merge", "squash", "rebase"]));
  add(apply, "merge", "Merge one head, on a forge that gh does not know", mergeFlags, (it, ...rest) =>
    it.mergeCommand(...rest),
  );

  const journalGroup = program.command("journal").description("`journal extract` reads a journal from a file");
  runs(journalFlags(journalGroup).enablePositionalOptions(), journal, "apply journal");
  const bodyFile = (command: Command): Command => command.requiredOption("--body-file <path>", "a PR's body");
  add(journalGroup, "extract", "Print a body's journal as JSON", bodyFile, (it, _, flags) => it.extractCommand(flags));

  const patches = "build-suggestion-patches";
  add(program, patches, "Turn review suggestions into checked patches", suggestionFlags, (it, ...rest) =>
    it.patchesCommand(...rest, false),
  );
  for (const old of ["build-suggestion-patch", "commit-suggestion"]) {
    runs(
      suggestionFlags(program.command(old, { hidden: true })),
      (it, ...rest) => it.patchesCommand(...rest, true),
      patches,
    );
  }

  const admin = program.command("admin").description("Local state: clean, log-file");
  add(admin, "clean", "Remove local state", cleanFlags, (it, ...rest) => it.cleanCommand(...rest), "clean");
  add(
    admin,
    "log-file",
    "Print the path of this worktree's debug log",
    (it) => it,
    (it, _, flags) => it.logFileCommand(flags),
    "log-file",
  );
  return program;
}

export async function runCli(argv: string[]): Promise<number> {
  let code = 0;
  const isJournal = argv.slice(0, 4).includes("journal");
  const args = argv.map((arg) => (isJournal && /^-\s/.test(arg) ? NOT_A_FLAG + arg : arg));
  try {
    await buildProgram((exit) => (code = exit)).parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
    console.error(`pr-shepherd: ${stripControls(toFault(error).message)}`);
    return failureExit(error);
  }
}
