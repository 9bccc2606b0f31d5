// Which paths a checkout has changed, and what the others' changes mean for it. No content leaves the machine.
import type { Env } from "../../base/subprocess";
import { truncate } from "../../base/text";
import { areasOverlap, parseGlobs, parsePath } from "../glob";
import { type ChangeRecord, type ChangeReport, MAX_REPORT_PATHS } from "../wire";
import { askGit, detectBase, detectBranch } from "./identity";
import type { ChangeLine } from "./render-landscape";

const MAX_COMMITS = 100;
const MAX_PATH_LENGTH = 1024;
const COMMITS_WITH_RANGES = 5;
const RANGES_PER_PATH = 4;

type Entry = ChangeReport["entries"][number];

/** Staged, unstaged and untracked paths, with both ends of a rename. Undefined when git does not tell. */
export async function dirtyPaths(root: string): Promise<string[] | undefined> {
  const status = await askGit(root, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames");
  return status?.split("\0").flatMap((line) => line.slice(3) || []);
}

export async function commitsIn(root: string, range: string): Promise<(Entry & { sha: string; author: string })[]> {
  const format = "--format=%x00%x00%H%n%an%n%s";
  const log = await askGit(
    root,
    "log",
    "-z",
    "--name-only",
    "--no-renames",
    "--no-show-signature",
    `-${MAX_COMMITS}`,
    format,
    range,
    "--",
  );
  return (log ?? "").split(/\0\0+(?=[\da-f]{40,64}\n)/).flatMap((commit) => {
    const [header = "", ...names] = commit.split("\0");
    const [sha = "", author = "", subject = ""] = header.split("\n");
    const paths = names.map((name, index) => (index === 0 ? name.replace(/^\n/, "") : name)).filter(Boolean);
    return paths.length > 0 ? [{ kind: "committed", sha, author, message: truncate(subject, 4096), paths }] : [];
  });
}

/** Keeps, in order, as many paths as fit in `maxBytes` of JSON. */
function trim(entries: Entry[], maxBytes: number): Pick<ChangeReport, "entries" | "truncated"> {
  let room = maxBytes;
  const fits = (value: unknown): boolean => (room -= Buffer.byteLength(JSON.stringify(value)) + 1) >= 0;
  let truncated = false;
  const kept = entries.flatMap(({ kind, sha, message, paths: all }) => {
    const usable = all.filter((path) => path.length <= MAX_PATH_LENGTH).slice(0, MAX_REPORT_PATHS);
    const paths = fits({ kind, sha, message, paths: [] }) ? usable.filter(fits) : [];
    truncated ||= paths.length < all.length;
    return paths.length > 0 ? [{ kind, sha, message, paths }] : [];
  });
  return { entries: kept, truncated };
}

/** Undefined when git does not tell: an empty report would wipe what the hub knows. */
export async function collectReport(root: string, env: Env, maxBytes: number): Promise<ChangeReport | undefined> {
  const baseFound = detectBase(root, env);
  const [dirty, branch, head = "", base, commits] = await Promise.all([
    dirtyPaths(root),
    detectBranch(root, env),
    askGit(root, "rev-parse", "--verify", "--quiet", "HEAD"),
    baseFound,
    baseFound.then((found) => (found ? commitsIn(root, `${found}..HEAD`) : [])),
  ]);
  if (!dirty) return undefined;
  return composeReport({ branch, base, head, dirty, commits }, maxBytes);
}

export function composeReport(
  facts: { branch: string; base: string | undefined; head: string; dirty: string[]; commits: Entry[] },
  maxBytes: number,
): ChangeReport {
  const { branch, base, head, dirty, commits } = facts;
  const entries: Entry[] = [{ kind: "uncommitted", sha: null, message: null, paths: dirty }, ...commits];
  return { branch, baseBranch: base?.slice(0, 512) ?? "(unknown)", head, ...trim(entries, maxBytes) };
}

/** When one of the report's uncommitted files was last written. A time in the future says nothing. */
export function lastEditedAt(root: string, report: ChangeReport | undefined): number {
  const paths = report?.entries.find((entry) => entry.kind === "uncommitted")?.paths ?? [];
  return Math.max(0, ...paths.map((path) => Bun.file(`${root}/${path}`).lastModified).filter((at) => at <= Date.now()));
}

/** `path` with the lines that the commit changed in it. */
async function withRanges(root: string, sha: string, path: string): Promise<string> {
  const diff = await askGit(
    root,
    "--literal-pathspecs",
    "show",
    "--format=",
    "-U0",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    sha,
    "--",
    path,
  );
  const ranges = Array.from((diff ?? "").matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm), ([, from = "", count = "1"]) =>
    Number(count) > 1 ? `${from}-${Number(from) + Number(count) - 1}` : from,
  );
  return ranges.length === 0
    ? path
    : `${path}:${ranges.slice(0, RANGES_PER_PATH)}${ranges.length > RANGES_PER_PATH ? ",…" : ""}`;
}

/** What this checkout lacks within `globs`. Only a commit that the base branch holds counts as landed. */
export async function describeChanges(
  root: string,
  baseBranch: string | undefined,
  records: ChangeRecord[],
  globs: string[],
): Promise<ChangeLine[]> {
  if (globs.length === 0) return [];
  const area = parseGlobs(globs);
  const base = baseBranch === "(unknown)" ? undefined : baseBranch;
  const arrived = base ? await commitsIn(root, `HEAD..${base}`) : [];
  const isLanded = (sha: string): boolean => arrived.some((commit) => commit.sha.startsWith(sha));
  const pending = await Promise.all(
    records.map(async ({ agentName, authorIsLive, branch, commitSha: sha, message, paths }): Promise<ChangeLine[]> => {
      const who = `${agentName} (${authorIsLive ? "active" : "offline"})`;
      if (sha === null) return [{ who, what: `uncommitted on ${branch}`, paths }];
      if (!/^[\da-f]{4,64}$/.test(sha) || isLanded(sha)) return [];
      if ((await askGit(root, "merge-base", "--is-ancestor", sha, "HEAD")) !== undefined) return [];
      return [{ who, what: `not landed: ${sha.slice(0, 7)} on ${branch}, "${message ?? ""}"`, paths }];
    }),
  );
  const landed = await Promise.all(
    arrived
      .map((commit) => ({ ...commit, paths: commit.paths.filter((path) => areasOverlap(area, parsePath(path))) }))
      .filter(({ paths }) => paths.length > 0)
      .map(async ({ sha, author, message, paths }, index): Promise<ChangeLine> => {
        const detailed = (path: string, n: number) =>
          index < COMMITS_WITH_RANGES && n < 2 ? withRanges(root, sha, path) : path;
        const what = `landed on ${base}, not in your branch: ${sha.slice(0, 7)}, "${message}"`;
        return { who: author, what, paths: await Promise.all(paths.map(detailed)) };
      }),
  );
  return [...pending.flat(), ...landed];
}
