// What outlives a run: each PR's memory, and each worktree's log and quota notice.
import { appendFileSync, existsSync, lstatSync, renameSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { errorMessage } from "../../base/errors";
import { makePrivateDir, readTextFile, writePrivateFile } from "../../base/files";
import type { Env } from "../../base/subprocess";
import type { RepoRef } from "../../forge/types";
import { ancestors } from "../config/load";
import { digest, emptyMemory, type Memory, type MemoryChange, remember } from "../engine/memory";
import { preconditionFault } from "../exit";

/** One older log is kept beside it. */
const MAX_LOG_BYTES = 2 * 1024 * 1024;

export class StateDir {
  readonly base: string;
  /** Everything is below these, so that cleaning a `base` that the user chose touches nothing of theirs. */
  readonly folders: Record<"repos" | "worktrees" | "jobs", string>;
  readonly logFile: string;
  private readonly worktree: string;

  constructor(
    cwd: string,
    private readonly env: Env,
  ) {
    const shared = join(env.TMPDIR || tmpdir(), "pr-shepherd-state");
    const usual = belongsToOther(shared) ? `${shared}-${process.getuid?.()}` : shared;
    this.base = env.PR_SHEPHERD_STATE_DIR ? resolve(cwd, env.PR_SHEPHERD_STATE_DIR) : usual;
    const [repos, worktrees, jobs] = ["pr-repos", "pr-worktrees", "pr-job-logs"].map((name) => join(this.base, name));
    this.folders = { repos, worktrees, jobs } as StateDir["folders"];
    const root = ancestors(cwd).find((dir) => existsSync(join(dir, ".git"))) ?? resolve(cwd);
    this.worktree = join(this.folders.worktrees, digest(root));
    this.logFile = join(this.worktree, "debug.log");
  }

  /** Whoever could write here could forge a READY receipt, or read private logs. */
  verify(): void {
    const chosen = Boolean(this.env.PR_SHEPHERD_STATE_DIR);
    const cure = "Set PR_SHEPHERD_STATE_DIR to a folder of your own.";
    const foreign = [...(chosen ? [] : [this.base]), ...Object.values(this.folders)].find((path) => {
      try {
        return belongsToOther(makePrivateDir(path));
      } catch (error) {
        throw preconditionFault(`The state folder cannot be used (${errorMessage(error)}). ${cure}`);
      }
    });
    if (foreign) throw preconditionFault(`${foreign} belongs to another user. ${cure}`);
  }

  repoDir({ host, owner, name }: RepoRef): string {
    return join(this.folders.repos, ...[host, owner, name].map((part) => encodeURIComponent(part.toLowerCase())));
  }

  prDir(repo: RepoRef, number: number): string {
    return join(this.repoDir(repo), String(number));
  }

  recall(repo: RepoRef, number: number): Memory {
    const lines = (readTextFile(join(this.prDir(repo, number), "memory.jsonl")) ?? "").split("\n");
    return remember(emptyMemory(), ...lines.flatMap(parseChange));
  }

  /**
   * Appends what differs from `known`. Runs that overlap need no lock: each append is one write, and a line that a
   * crash cut short costs only itself.
   */
  record(repo: RepoRef, number: number, known: Memory, change: MemoryChange): void {
    const news = Object.entries(change).filter(([key, value]) =>
      key === "seen" || key === "attempts"
        ? Object.keys(value ?? {}).length > 0
        : JSON.stringify(value) !== JSON.stringify(known[key as keyof Memory]),
    );
    if (news.length === 0) return;
    append(join(this.prDir(repo, number), "memory.jsonl"), `\n${JSON.stringify(Object.fromEntries(news))}`);
  }

  /** So that `admin clean branch` needs no forge, and also finds a PR that was merged. */
  recordBranch(repo: RepoRef, number: number, branch: string): void {
    if (this.branchOf(repo, number) !== branch) writePrivateFile(join(this.prDir(repo, number), "branch"), branch);
  }

  branchOf(repo: RepoRef, number: number): string | null {
    return readTextFile(join(this.prDir(repo, number), "branch"));
  }

  /** Which quota band and window this worktree was last warned of. */
  get quotaNotice(): string | null {
    return readTextFile(join(this.worktree, "quota-notice"));
  }

  set quotaNotice(notice: string) {
    writePrivateFile(join(this.worktree, "quota-notice"), notice);
  }

  log(line: string): void {
    if (this.env.PR_SHEPHERD_LOG_DISABLED === "1") return;
    try {
      if ((statSync(this.logFile, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) {
        renameSync(this.logFile, `${this.logFile}.1`);
      }
      append(this.logFile, `${new Date().toISOString()} [${process.pid}] ${line}\n`);
    } catch {
      // A debug log is not worth a failed command.
    }
  }
}

function belongsToOther(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && stats.uid !== process.getuid?.();
}

function append(path: string, text: string): void {
  makePrivateDir(dirname(path));
  appendFileSync(path, text, { mode: 0o600 });
}

function parseChange(line: string): MemoryChange[] {
  try {
    const change: unknown = JSON.parse(line);
    return change && typeof change === "object" ? [change] : [];
  } catch {
    return [];
  }
}
