// Runs one of git's plumbing diffs, which ignore most of the user's configuration, and reads what it prints.
import { posix } from "node:path";
import { gitFailure } from "../../base/git";
import type { Env } from "../../base/subprocess";
import { fromRaw, quotePath, type RawPath, rawText, splitNul } from "./raw-path";
import type { Diff, DiffFile } from "./wire";
import { tryWorkspaceGit, UNOBTRUSIVE, type Workspace, workspaceBytes } from "./workspace";

/** More than a person reads, in changed lines of one file, bytes of one patch and bytes of all. */
const FILE_LINES = 2_000;
const FILE_BYTES = 1 << 20;
const TOTAL_BYTES = 8 << 20;
/** Paths named on one command line, well within the system's limit on its length. */
const NAMED_PATHS = 200;

const CONFIG = [
  "core.quotePath=false",
  "diff.suppressBlankEmpty=false",
  "diff.indentHeuristic=true",
  // A larger file counts as binary, and is not read.
  "core.bigFileThreshold=16m",
].flatMap((setting) => ["-c", setting]);
const FLAGS = ["-r", "-M", "-l1000", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];
const STATUSES: Record<string, DiffFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

export interface DiffFilter {
  /** Files and folders, taken literally. */
  paths?: string[];
  /** True unless set. */
  patches?: boolean;
  /** Lifts the limit on a file's lines, and leaves those on bytes. */
  long?: boolean;
}

export interface Comparison {
  command: "diff-tree" | "diff-index";
  revisions: string[];
  env?: Env;
}

interface Change {
  file: DiffFile;
  /** The first line of its patch. */
  header: string;
}

export async function readChanges(
  workspace: Workspace,
  comparison: Comparison,
  filter: DiffFilter,
): Promise<Pick<Diff, "files" | "truncated">> {
  const env = { ...comparison.env, GIT_DIFF_OPTS: undefined };
  const argsFor = (...format: string[]): string[] => [
    ...UNOBTRUSIVE,
    ...CONFIG,
    comparison.command,
    ...FLAGS,
    ...format,
    ...comparison.revisions,
    "--",
  ];
  const all = parseSummary(splitNul(await workspaceBytes(workspace, argsFor("-z", "--raw", "--numstat"), { env })));
  // Filtered here and not by git, which would show half of a rename as a new file.
  const wanted = filter.paths?.map((path) => posix.normalize(`${path}/`)) ?? [];
  const matches = (path: string): boolean => wanted.some((prefix) => prefix === "./" || `${path}/`.startsWith(prefix));
  const changes = wanted.length === 0 ? all : all.filter(({ file }) => pathsOf(file).some(matches));
  const files = changes.map(({ file }) => file);
  if (filter.patches === false) return { files, truncated: false };

  const textual = changes.filter(({ file }) => linesOf(file) > 0);
  const maxLines = filter.long ? Infinity : FILE_LINES;
  const shown = new Set(textual.filter(({ file }) => linesOf(file) <= maxLines));
  let patches = new Map<string, string>();
  if (shown.size > 0) {
    const args = [...argsFor("-p"), ...pathspecs(all, shown, maxLines)];
    const result = await tryWorkspaceGit(workspace, args, { env, maxBytes: 4 * TOTAL_BYTES });
    const cutOff = result.bytes.length >= 4 * TOTAL_BYTES;
    if (result.code !== 0 && !cutOff) throw gitFailure(args, result);
    patches = splitPatches(rawText(result.bytes), cutOff);
  }
  let room = TOTAL_BYTES;
  for (const change of textual) {
    const patch = shown.has(change) ? patches.get(change.header) : undefined;
    if (patch === undefined || patch.length > Math.min(room, FILE_BYTES)) change.file.truncated = true;
    else {
      change.file.patch = fromRaw(patch);
      room -= patch.length;
    }
  }
  return { files, truncated: files.some((file) => file.truncated) };
}

const linesOf = (file: DiffFile): number => file.additions + file.deletions;
const pathsOf = ({ path, oldPath }: DiffFile): string[] => (oldPath === undefined ? [path] : [oldPath, path]);

/** Spares git the patches that would be dropped, as far as a command line can say so. */
function pathspecs(all: Change[], shown: Set<Change>, maxLines: number): string[] {
  const named = [...shown].flatMap(({ file }) => pathsOf(file));
  const expressible = !named.some((path) => path.includes("\ufffd"));
  if (shown.size < all.length && named.length <= NAMED_PATHS && expressible)
    return named.map((path) => `:(literal)${path}`);
  // A file that became a folder would take the folder's files out with it.
  const large = all
    .filter(({ file }) => linesOf(file) > maxLines)
    .slice(0, NAMED_PATHS)
    .map(({ file }) => pathsOf(file));
  return large
    .filter((paths) => !paths.some((path) => named.some((other) => other.startsWith(`${path}/`))))
    .flatMap((paths) => paths.map((path) => `:(exclude,literal)${path}`));
}

/** `--raw` records, then `--numstat` records, which leave out files that were only touched. */
function parseSummary(fields: RawPath[]): Change[] {
  const letters = new Map<RawPath, string>();
  const changes: Change[] = [];
  let index = 0;
  const next = (): RawPath => fields[index++] ?? "";
  while (index < fields.length) {
    const record = next();
    if (record.startsWith(":")) {
      const letter = record.charAt(record.lastIndexOf(" ") + 1);
      if (letter === "R") next();
      letters.set(next(), letter);
      continue;
    }
    const [added = "", deleted = ""] = record.split("\t", 2);
    const single = record.slice(added.length + deleted.length + 2);
    const [oldPath, path] = single ? [single, single] : [next(), next()];
    const binary = added === "-";
    const file: DiffFile = {
      path: fromRaw(path),
      ...(single ? {} : { oldPath: fromRaw(oldPath) }),
      status: STATUSES[letters.get(path) ?? ""] ?? "modified",
      additions: binary ? 0 : Number(added),
      deletions: binary ? 0 : Number(deleted),
      binary,
    };
    changes.push({ file, header: `diff --git ${quotePath(`a/${oldPath}`)} ${quotePath(`b/${path}`)}` });
  }
  return changes;
}

/** By first line. A file that became a link has two patches under one header. */
function splitPatches(output: string, cutOff: boolean): Map<string, string> {
  const patches = new Map<string, string>();
  for (let start = 0; start < output.length; ) {
    const end = output.indexOf("\ndiff --git ", start) + 1 || output.length;
    const header = output.slice(start, output.indexOf("\n", start));
    if (cutOff && end === output.length) patches.delete(header);
    else patches.set(header, (patches.get(header) ?? "") + output.slice(start, end));
    start = end;
  }
  return patches;
}
