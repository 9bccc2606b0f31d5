// Turns review suggestions into checked patches. It reads the repository and changes nothing in it.
import { isUtf8 } from "node:buffer";
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../../base/files";
import { git, tryGit } from "../../base/git";
import type { PullRequest } from "../../forge/types";
import type { PatchesResult, PatchResult, SuggestionPatch, SuggestionRequest } from "../api";
import { repoName } from "../engine/commands";
import { preconditionFault, usageFault } from "../exit";
import { currentBranch, type Session } from "../session";
import { parseSuggestion } from "./parse";
import { fileLines, type Replacement, replacementLines, unifiedDiff } from "./patch";

type Suggestion = SuggestionRequest & Replacement & { author: string };

export function checkSuggestionRequests(requests: SuggestionRequest[]): void {
  if (requests.length === 0) throw usageFault("Give at least one thread id, with its commit message.");
  for (const [index, { threadId, message }] of requests.entries()) {
    if (!threadId.trim()) throw usageFault("A thread id is empty.");
    if (!message.trim()) throw usageFault(`${threadId} needs a commit message.`);
    if (requests.findIndex((it) => it.threadId === threadId) < index) throw usageFault(`${threadId} is given twice.`);
  }
}

export async function buildPatches(
  { forge, numbers, cwd }: Session,
  requests: SuggestionRequest[],
): Promise<PatchesResult> {
  const [pr, root] = await Promise.all([forge.readPr(numbers[0]), git(cwd, ["rev-parse", "--show-toplevel"])]);
  await checkCheckout(root, pr);
  const suggestions = requests.map((request) => findSuggestion(pr, request));
  const paths = [...new Set(suggestions.map(({ path }) => path))];
  const files = new Map(
    await Promise.all(paths.map(async (path) => [path, await readAtHead(root, pr, path)] as const)),
  );

  const done: (Suggestion & { added: string[] })[] = [];
  const patches = suggestions.map((suggestion): SuggestionPatch => {
    const { threadId, path, startLine, endLine, author, message, description } = suggestion;
    const original = files.get(path) ?? [];
    if (endLine > original.length) throw preconditionFault(`${threadId} is on lines that ${path} does not have.`);
    const earlier = done.filter((it) => it.path === path);
    const clash = earlier.find((it) => it.startLine <= endLine && startLine <= it.endLine);
    if (clash) throw preconditionFault(`${threadId} and ${clash.threadId} replace the same lines. Choose one.`);
    const added = replacementLines(original, suggestion);
    const removed = original.slice(startLine - 1, endLine);
    if (added.join("") === removed.join("")) throw preconditionFault(`The suggestion in ${threadId} changes nothing.`);

    // Each patch is against the file as the patches before it leave it.
    let [file, start] = [original, startLine - 1];
    for (const other of earlier.toSorted((a, b) => b.startLine - a.startLine)) {
      const count = other.endLine - other.startLine + 1;
      file = file.toSpliced(other.startLine - 1, count, ...other.added);
      if (other.endLine < startLine) start += other.added.length - count;
    }
    done.push({ ...suggestion, added });
    const credit = `Co-authored-by: ${author} <${author}@users.noreply.${pr.repo.host.replace(/:\d+$/, "")}>`;
    return {
      threadId,
      path,
      startLine,
      endLine,
      author,
      patch: unifiedDiff(path, file, start, removed.length, added),
      commitMessage: message,
      commitBody: [description?.trim(), credit].filter(Boolean).join("\n\n"),
      filesToStage: [path],
    };
  });

  const check = await tryGit(root, ["apply", "--check"], { stdin: patches.map(({ patch }) => patch).join("") });
  if (check.code !== 0) throw preconditionFault(`The patches do not apply here; edit by hand. ${check.stderr.trim()}`);
  const postActionInstructions = [
    "Take the patches in order, from the top of the worktree. Feed each one to `git apply`.",
    "After each, stage its files, and commit with its message and body.",
    "Push to the PR's head branch, then run the `apply review:` command of the last tick and iterate again.",
  ];
  return { pr: pr.number, repo: repoName(pr), patches, postActionInstructions };
}

/** The form that the one-thread commands answer in. */
export function flatten({ patches, ...rest }: PatchesResult): PatchResult {
  return { ...rest, ...(patches[0] as SuggestionPatch) };
}

async function checkCheckout(root: string, pr: PullRequest): Promise<void> {
  if (pr.state !== "OPEN") throw preconditionFault(`PR #${pr.number} is ${pr.state.toLowerCase()}.`);
  if (!pr.headRepo) throw preconditionFault(`The repository that PR #${pr.number} comes from was deleted.`);
  const branch = await currentBranch(root);
  if (branch !== pr.headRefName) throw preconditionFault(`Check out ${pr.headRefName} first; this is ${branch}.`);
  const { code } = await tryGit(root, ["merge-base", "--is-ancestor", "--end-of-options", pr.headRefOid, "HEAD"]);
  if (code !== 0) throw preconditionFault(`The local branch lacks the PR's head, ${pr.headRefOid}. Pull first.`);
}

function findSuggestion(pr: PullRequest, request: SuggestionRequest): Suggestion {
  const refuse = (why: string): Error => preconditionFault(`The thread ${request.threadId} ${why}.`);
  const thread = pr.threads.find(({ id }) => id === request.threadId);
  if (!thread) throw refuse(`is not on PR #${pr.number}`);
  const { path, line, startLine, comments } = thread;
  if (thread.isResolved) throw refuse("is resolved");
  if (thread.isOutdated) throw refuse("is outdated");
  if (thread.isMinimized) throw refuse("is minimized");
  if (!path || !line || (startLine ?? line) > line || thread.side !== "RIGHT")
    throw refuse("is not on lines of the PR's head");
  const lines = parseSuggestion(comments[0].body);
  if (!lines) throw refuse("has no suggestion block, or one whose end is in doubt");
  return { ...request, path, startLine: startLine ?? line, endLine: line, lines, author: comments[0].author.login };
}

async function readAtHead(root: string, pr: PullRequest, path: string): Promise<string[]> {
  const local = join(root, path);
  if (!isWithin(root, local) || !existsSync(local) || realpathSync(local) !== local) {
    throw preconditionFault(`${path} is not a plain file inside the worktree.`);
  }
  const [changes, blob] = await Promise.all([
    git(root, ["--literal-pathspecs", "status", "--porcelain", "--", path]),
    tryGit(root, ["cat-file", "blob", `${pr.headRefOid}:${path}`]),
  ]);
  if (changes) throw preconditionFault(`${path} has uncommitted changes. Commit or stash them first.`);
  if (blob.code !== 0 || !isUtf8(blob.bytes))
    throw preconditionFault(`${path} is not a UTF-8 text file at the PR's head.`);
  return fileLines(Buffer.from(blob.bytes).toString());
}
