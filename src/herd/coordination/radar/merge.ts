// Merges in memory. They run in a git directory of their own, with no configuration, so that no merge driver, filter
// or hook of a repository, a user or an agent can run, and nothing that they write outlives them.
import { join } from "node:path";
import { readTextFile, writePrivateFile } from "../../../base/files";
import { gitFailure, tryGit } from "../../../base/git";
import { inBackground, log } from "../../../base/log";
import type { Env } from "../../../base/subprocess";
import { removeTree, temporaryDir } from "../../worktree/disk";
import { privateObjects } from "../../worktree/snapshot-store";
import { commonDirOf } from "../../worktree/workspace";

/** For a merge with rename detection in a very large repository. */
const MERGE_TIMEOUT_MS = 60_000;

export type Pair = [string, string];

/** `files` is empty for a conflict that git lays at no one file, such as a folder that was split. */
export type Verdict = { clean: true } | { clean: false; files: string[] };

export interface MergePlace {
  repoPath: string;
  /** A private folder for what lasts only as long as the merges. */
  scratchDir: string;
  /** Object stores beside the repository's. */
  borrowed?: string[];
  /** The commit whose top `.gitattributes` says what is binary or merged by union. */
  base: string;
}

export function unconfigured(gitDir: string): Env {
  return {
    GIT_DIR: gitDir,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_COUNT: undefined,
    GIT_CONFIG_PARAMETERS: undefined,
    GIT_ATTR_NOSYSTEM: "1",
  };
}

/** The least that git takes for a repository. `head` is a commit. */
export function writeGitDir(gitDir: string, repoPath: string, head: string): void {
  const format = head.length === 64 ? "\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n" : "";
  const files = {
    HEAD: `${head}\n`,
    config: `[core]\n\tattributesFile = /dev/null\n\tlooseCompression = 0\n${format}`,
    "refs/.keep": "",
    shallow: readTextFile(join(commonDirOf(repoPath), "shallow")) ?? "",
  };
  for (const [name, content] of Object.entries(files)) writePrivateFile(join(gitDir, name), content);
}

/** A verdict for each pair of commits; null where git could not tell. */
export async function mergeInMemory(place: MergePlace, pairs: Pair[]): Promise<(Verdict | null)[]> {
  if (pairs.length === 0) return [];
  const scratch = await temporaryDir(place.scratchDir);
  using cleanup = new DisposableStack();
  // Removing the merged files takes as long as merging them, and no verdict waits for it.
  cleanup.defer(() => inBackground("Clearing up after trial merges", removeTree(scratch.path)));
  const gitDir = join(scratch.path, ".git");
  writeGitDir(gitDir, place.repoPath, place.base);
  const env = { ...unconfigured(gitDir), ...privateObjects(place.repoPath, join(gitDir, "objects"), place.borrowed) };
  const attributes = await tryGit(scratch.path, ["cat-file", "blob", `${place.base}:.gitattributes`], { env });
  if (attributes.code === 0) writePrivateFile(join(gitDir, "info/attributes"), attributes.stdout);

  async function merge(some: Pair[]): Promise<(Verdict | null)[]> {
    const args = ["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"];
    const stdin = some.map((pair) => `${pair.join(" ")}\n`).join("");
    const result = await tryGit(scratch.path, args, { env, stdin, timeoutMs: MERGE_TIMEOUT_MS });
    const verdicts = result.stdout.split("\0\0").slice(0, -1).map(readVerdict);
    if (result.code === 0 && verdicts.length === some.length) return verdicts;
    if (some.length === 1) {
      log.warn("A trial merge failed (it needs git 2.39 or later)", gitFailure(args, result));
      return [null];
    }
    // One bad commit ends the whole run.
    const each: (Verdict | null)[] = [];
    for (const pair of some) each.push(...(await merge([pair])));
    return each;
  }
  return await merge(pairs);
}

function readVerdict(record: string): Verdict {
  const [status, _tree, ...files] = record.split("\0");
  // A file that a folder has displaced is named after its commit.
  const named = files.map((file) => file.replace(/~[0-9a-f]{40,64}$/, ""));
  return status === "1" ? { clean: true } : { clean: false, files: [...new Set(named)] };
}

/** Those pairs of `commits` that do not merge cleanly with each other. `files` is null where git could not tell. */
export async function conflictingPairs(
  place: MergePlace,
  commits: string[],
): Promise<{ pair: Pair; files: string[] | null }[]> {
  const pairs = commits.flatMap((one, index) => commits.slice(index + 1).map((other): Pair => [one, other]));
  const verdicts = await mergeInMemory(place, pairs);
  return pairs.flatMap((pair, index) => {
    const verdict = verdicts[index];
    return verdict?.clean ? [] : [{ pair, files: verdict?.files ?? null }];
  });
}
