// The doc agent's runs: at most one for each repository, each carried to its end through restarts.
import { errorMessage, Fault } from "../../base/errors";
import { git, tryGit } from "../../base/git";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import type { RoleJobs } from "../../delivery/jobs/role";
import { fetchHead } from "../../forge/branches";
import { readRepoFile } from "../../herd/worktree/repo-file";
import type { Parts } from "../parts";
import { readBase, withdraw } from "../publish";
import { docAgentAct, docAgentEnabled } from "../settings";
import type { Shelf } from "../shelf";
import { commitInScope, land, proposalOf, type Run } from "./land";
import { type DocBrief, docAgent } from "./role";

/** How far back a repository's first run looks, and how many commits a brief lists. */
const RECENT_COMMITS = 30;
const RETRY_MS = 60_000;
const MAX_FAILURES = 10;
const KEPT_RUNS = 100;

export class DocRuns {
  private readonly jobs: RoleJobs<DocBrief, { summary: string }>;
  /** Keyed by repository. */
  private readonly serial = new Serial();
  private readonly retries = new Map<string, () => void>();
  private stopped = false;

  constructor(
    private readonly parts: Parts,
    readonly shelf: Shelf<Run>,
  ) {
    this.jobs = parts.jobs.runner.define(docAgent);
    this.jobs.onChange(({ key }) => this.poke(key));
  }

  of(repoPath: string): Run[] {
    return this.shelf.all().filter((run) => run.repoPath === repoPath);
  }

  /** A Fault with status 409 says why there is nothing to start. */
  begin(repoPath: string, trigger: Run["trigger"], code?: { pr: number; sessionId: string }): Promise<Run> {
    return this.serial.run(repoPath, async () => {
      const earlier = this.of(repoPath);
      if (earlier.some(({ outcome }) => outcome === null)) {
        throw new Fault(409, "doc_run_busy", "The doc agent is already at work on this repository.");
      }
      const { forge, base, tip } = await readBase(this.parts, repoPath);
      const { docs: globs = [] } = await readRepoFile(repoPath, tip);
      if (globs.length === 0) {
        const cure = `Add a line such as docs = ["README.md", "docs/**"] to shepherd.toml on ${base}.`;
        throw new Fault(409, "no_docs", `No file is named as documentation. ${cure}`);
      }
      const whole = earlier.filter((run) => run.pr === null && run.outcome !== "error");
      if ((trigger === "nightly" || trigger === "merge") && whole.at(-1)?.commit === tip) {
        throw new Fault(409, "nothing_new", `${base} has not moved since the last run.`);
      }
      const pr = trigger === "pre-merge" && code ? await forge.readHeader(code.pr) : null;
      if (pr) await fetchHead(repoPath, forge, pr);
      const commit = pr?.headRefOid ?? tip;
      const covered = whole.findLast((run) => run.outcome !== "observe" && run.commit !== tip)?.commit;
      const from = pr ? tip : (covered ?? `${tip}~${RECENT_COMMITS}`);
      const since = (await tryGit(repoPath, ["merge-base", from, commit])).stdout.trim() || null;
      const range = since ? `${since}..${commit}` : commit;
      const run = await this.shelf.put({
        id: crypto.randomUUID(),
        repoPath,
        trigger,
        pr: pr?.number ?? null,
        sessionId: pr && code ? code.sessionId : null,
        outcome: null,
        url: null,
        detail: "",
        files: [],
        dropped: [],
        startedAt: this.parts.herd.now(),
        globs,
        since,
        commits: await git(repoPath, ["log", "--format=%h %s", `-${RECENT_COMMITS}`, range, "--"]),
        base,
        commit,
        docCommit: null,
        standalone: null,
        failures: 0,
      });
      for (const old of earlier.slice(0, -KEPT_RUNS)) await this.shelf.remove(old.id);
      this.parts.herd.context.events.publish("doc-agent:started", { repoPath });
      this.poke(run.id);
      return run;
    });
  }

  poke(id: string): void {
    const run = this.shelf.get(id);
    if (!run || run.outcome !== null || this.stopped || this.retries.has(id)) return;
    inBackground(
      "[doc-agent] A run",
      this.serial.run(run.repoPath, () => this.pass(id)),
    );
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.serial.idle();
    for (const cancel of this.retries.values()) cancel();
  }

  private async pass(id: string): Promise<void> {
    const { herd, pulls } = this.parts;
    const known = this.shelf.get(id);
    if (!known || known.outcome !== null || this.retries.has(id)) return;
    const run = { ...known };
    const save = async (changes: Partial<Run>): Promise<void> =>
      void (await this.shelf.put({ ...Object.assign(run, changes) }));
    try {
      await save(await this.advance(run, save));
    } catch (error) {
      log.warn(`[doc-agent] ${run.repoPath}`, error);
      // Only the forge may do better next time. A patch that does not apply never will.
      const isFinal = run.failures + 1 >= MAX_FAILURES || (error instanceof Fault && error.code === "git_failed");
      await save(isFinal ? { outcome: "error", detail: errorMessage(error) } : { failures: run.failures + 1 });
      if (!isFinal) {
        const retry = (): unknown => this.retries.delete(id) && this.poke(id);
        this.retries.set(id, herd.context.clock.after(RETRY_MS, retry));
      } else if (run.standalone) await withdraw(proposalOf(run, await pulls.forges.of(run.repoPath), run.standalone));
    }
    const { repoPath, url, outcome } = run;
    if (outcome !== null) herd.context.events.publish("doc-agent:done", { repoPath, url, outcome });
  }

  private async advance(run: Run, save: (changes: Partial<Run>) => Promise<void>): Promise<Partial<Run>> {
    const { herd } = this.parts;
    const { id: key, repoPath, commit } = run;
    if (!run.docCommit) {
      // It is not tied to the session, whose archive at the merge would cancel it.
      const profile = run.sessionId ? (await herd.record(run.sessionId)).sandboxProfile : undefined;
      const job = await this.jobs.ensure({ key, input: run, repoPath, commit, profile });
      if (job.state === "failed") return { outcome: "error", detail: job.failure.message };
      if (job.state !== "done") return {};
      await save({ detail: job.result.summary, ...(await commitInScope(this.parts, run, job.patch ?? "")) });
    }
    if (!run.docCommit) return { outcome: "nochange" };
    const { settings } = herd.context;
    if (settings.get(docAgentEnabled) && settings.get(docAgentAct)) return land(this.parts, run, run.docCommit, save);
    const deed = run.pr === null ? "open a doc-update PR" : `push docs onto PR #${run.pr}`;
    log.info(`[doc-agent] OBSERVE: ${repoPath} would ${deed} (${run.files.length} files): ${run.files.join(", ")}`);
    return { outcome: "observe" };
  }
}
