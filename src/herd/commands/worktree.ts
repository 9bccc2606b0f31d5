import { Option } from "commander";
import { wholeNumber } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { fields, table, warn, writeRaw, writeText } from "../../base/cli/output";
import type { HerdApi } from "../routes";
import type { Diff, DiffFile } from "../worktree/wire";
import { designations, openSession, pullRequests, SESSION_ARGUMENT } from "./lookup";

interface DiffFlags {
  stat?: boolean;
  untracked?: boolean;
  turn?: number;
}

export const registerWorktree: Register = (program, cli) => {
  program
    .commandsGroup("Worktree:")
    .command("git")
    .description("Show a session's worktree against its base, or every session's pull request")
    .argument("[session]", SESSION_ARGUMENT[1])
    .action((reference?: string) => (reference === undefined ? listPullRequests(cli) : showGit(cli, reference)));

  const turn = new Option("--turn <n>", "only what led to this checkpoint (see `shepherd checkpoints`)");
  program
    .command("diff")
    .description("Show a session's change since its fork point, uncommitted edits included")
    .argument(...SESSION_ARGUMENT)
    .argument("[path...]", "only these files and folders")
    .option("--stat", "line counts in place of the patch")
    .option("--untracked", "include files that git does not track yet")
    .addOption(turn.argParser(wholeNumber(0)))
    .action(async (reference: string, paths: string[], flags: DiffFlags) => {
      const diff = await readDiff(cli, reference, paths, flags);
      if (diff.fetchFailed) warn(`${diff.base} could not be fetched, so this compares with its last known state.`);
      if (diff.truncated) warn("the diff is too large to show whole. Name the paths that you want.");
      cli.print(diff, () => (flags.stat ? statText(diff) : diff.files.map(patchText).join("\n") || "no changes"));
    });

  program
    .command("cat")
    .description("Print a file of a session's worktree; redirected, its bytes are exact")
    .argument(...SESSION_ARGUMENT)
    .argument("<path>", "from the top of the worktree")
    .action(async (reference: string, path: string) => {
      const { api, params } = await openSession(cli, reference);
      // A slow reader, such as a pager, must not run into the time limit of reads.
      const signal = new AbortController().signal;
      const file = await api.raw("GET /api/sessions/:id/worktree/download", { params, query: { path }, signal });
      if (!cli.printsJson) return writeText(await file.text());
      for await (const chunk of file.body ?? []) writeRaw(chunk);
    });
};

async function listPullRequests(cli: Cli): Promise<void> {
  const { api } = await cli.connect<HerdApi>("read");
  const [prs, sessions] = await Promise.all([pullRequests(api), api.call("GET /api/sessions")]);
  const desigOf = designations(sessions);
  const rows = Object.entries(prs).map(([id, pr]) => [desigOf(id), pr.number, pr.state, pr.checks, pr.url]);
  cli.print(prs, () => table(["SESSION", "PR", "STATE", "CHECKS", "URL"], rows, "no pull requests"));
}

async function showGit(cli: Cli, reference: string): Promise<void> {
  const { api, session, params } = await openSession(cli, reference);
  const [prs, worktree] = await Promise.all([
    pullRequests(api),
    api.call("GET /api/sessions/:id/worktree/status", { params }),
  ]);
  const pr = prs[session.id] ?? null;
  const commits = worktree.unpushed.map(({ sha, subject }) => `${sha.slice(0, 8)} ${subject}`);
  cli.print({ session: session.desig, pr, worktree }, () =>
    fields({
      session: session.desig,
      pr: pr?.number ? `#${pr.number} ${pr.state} ${pr.url ?? ""}` : null,
      branch: worktree.head,
      base: worktree.fetchFailed ? `${worktree.baseRef} (the fetch failed)` : worktree.baseRef,
      ahead: worktree.aheadOfBase,
      behind: worktree.behindBase,
      upstream: worktree.upstream,
      dirty: worktree.dirty ? "yes" : "no",
      unpushed: [worktree.unpushedCount, ...commits].join("\n"),
    }),
  );
}

/** The server filters, path by path, so that a file is shown even where the whole diff is too large. */
async function readDiff(cli: Cli, reference: string, paths: string[], flags: DiffFlags): Promise<Diff> {
  const { api, params } = await openSession(cli, reference);
  const patches = cli.printsJson || !flags.stat;
  const read = (path: string | undefined, fetch: boolean): Promise<Diff> =>
    flags.turn === undefined
      ? api.call("GET /api/sessions/:id/diff", {
          params,
          query: { worktree: true, untracked: flags.untracked, path, patches, fetch },
        })
      : api.call("GET /api/sessions/:id/checkpoints/:n/diff", {
          params: { ...params, n: String(flags.turn) },
          query: { path, patches },
        });
  const diff = await read(paths[0], true);
  for (const path of paths.slice(1)) {
    const more = await read(path, false);
    const seen = new Set(diff.files.map((file) => file.path));
    diff.files.push(...more.files.filter((file) => !seen.has(file.path)));
    diff.truncated ||= more.truncated;
  }
  return diff;
}

function nameOf(file: DiffFile): string {
  return file.oldPath ? `${file.oldPath} -> ${file.path}` : file.path;
}

function patchText(file: DiffFile): string {
  if (file.binary) return `${nameOf(file)}: binary file ${file.status}`;
  if (file.additions + file.deletions === 0 && !file.truncated) return `${nameOf(file)}: ${file.status}`;
  return file.patch?.replace(/\n$/, "") ?? `${nameOf(file)}: too large to show (+${file.additions} -${file.deletions})`;
}

function statText({ files }: Diff): string {
  if (files.length === 0) return "no changes";
  const counts = (file: DiffFile): string[] =>
    file.binary ? ["binary", ""] : [`+${file.additions}`, `-${file.deletions}`];
  const rows = files.map((file) => [file.status, ...counts(file), nameOf(file)]);
  const sum = (key: "additions" | "deletions"): number => files.reduce((total, file) => total + file[key], 0);
  return `${table(["STATUS", "ADDED", "DELETED", "FILE"], rows)}\n${files.length} file(s), +${sum("additions")} -${sum("deletions")}`;
}
