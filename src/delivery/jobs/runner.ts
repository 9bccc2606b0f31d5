// The jobs of all roles: recording them, starting them in order, taking their results, and sweeping up.
import { every } from "../../base/clock";
import { Fault } from "../../base/errors";
import type { Stop } from "../../base/feature";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import { repoProfile } from "../../herd/confinement/settings";
import type { Herd } from "../../herd/herd";
import type { SessionTool } from "../../herd/ingress/tool";
import { namesIn } from "../../herd/worktree/disk";
import { PROFILES } from "../../sandbox/profiles";
import { chooseForRole, cleanUp, jobPaths, jobsDir, RESULT_TOOL } from "./agent";
import { readPatch } from "./checkout";
import type { Job, JobFacts, JobRequest, Outcome, Role, RoleJobs, Runner } from "./role";
import { type Ledger, Run } from "./run";
import { maxJobs } from "./settings";
import { isInflight, type JobRecord, JobStore } from "./store";

const KEEP_MS = 30 * 24 * 3600_000;
const PRUNE_MS = 6 * 3600_000;

type AnyRole = Role<unknown, unknown>;

export class JobRunner implements Runner, Ledger {
  readonly store: JobStore;
  private readonly roles = new Map<string, { role: AnyRole; listeners: Set<(job: JobFacts) => void> }>();
  private readonly runs = new Map<string, { run: Run; over: Promise<void> }>();
  /** Keyed by role and key. */
  private readonly serial = new Serial();
  private isOpen = false;

  constructor(private readonly herd: Herd) {
    this.store = new JobStore(herd.context.db);
  }

  define<Input, Result>(role: Role<Input, Result>): RoleJobs<Input, Result> {
    const listeners = new Set<(job: JobFacts) => void>();
    this.roles.set(role.name, { role, listeners });
    return {
      ensure: (request) => this.ensure(role, request) as Promise<Job<Result>>,
      find: (key) => (this.store.find(role.name, key)?.job as Job<Result> | undefined) ?? null,
      cancel: (key) => this.cancel({ role: role.name, key }),
      inflight: () => this.all().filter((job) => job.role === role.name && isInflight(job)) as Job<Result>[],
      onChange(listener) {
        listeners.add(listener);
        return () => listeners.delete(listener);
      },
    };
  }

  /** Oldest first. */
  all(): Job[] {
    return [...this.store.records.values()].map(({ job }) => job);
  }

  /** Whether the job's key is still good. */
  isRunning(id: string): boolean {
    return this.runs.has(id);
  }

  async start(): Promise<Stop> {
    const { clock, events } = this.herd.context;
    await this.prune();
    this.isOpen = true;
    // Those that were running hold their places, whatever the limit is now.
    for (const record of this.store.records.values()) if (record.job.state === "running") this.begin(record);
    const leftovers = namesIn(jobsDir(this.herd)).filter((id) => !this.runs.has(id));
    await Promise.all(leftovers.map((id) => cleanUp(this.herd, id).catch((error) => log.warn("Sweeping", error))));
    this.fill();
    const releases = [
      every(clock, PRUNE_MS, () => inBackground("Pruning jobs", this.prune())),
      events.on("session:archived", () => inBackground("Cancelling jobs", this.prune())),
      events.on("settings:changed", () => this.fill()),
    ];
    return async () => {
      this.isOpen = false;
      for (const release of releases) release();
      for (const { run } of this.runs.values()) run.end("leave");
      await Promise.all([...this.runs.values()].map(({ over }) => over));
      await this.serial.idle();
    };
  }

  cancel(job: Pick<Job, "role" | "key">): Promise<void> {
    return this.inTurn(job, async () => {
      const record = this.store.find(job.role, job.key);
      if (!record || !isInflight(record.job)) return;
      await this.store.remove(record);
      this.runs.get(record.job.id)?.run.end("cancel");
      this.announce(record.job, "cancelled");
    });
  }

  /** The one tool of a job's MCP endpoint. */
  resultTool(id: string): SessionTool {
    const { run } = this.runs.get(id) ?? {};
    const role = this.roles.get(run?.record.job.role ?? "")?.role;
    if (!run || !role) throw new Fault(404, "job_not_found", `No job ${id} is running.`);
    return {
      name: RESULT_TOOL,
      description: "Hand in the result of this job. Only the first accepted call counts.",
      input: role.result,
      run: async (result) => {
        const { cwd, gitDir } = jobPaths(this.herd, id);
        const edits = role.tools === "edit" && run.record.job.commit !== null;
        const patch = edits ? await readPatch(cwd, gitDir) : null;
        const counts = await this.settle(run.record, { state: "done", result, patch });
        run.wake();
        return `${counts ? "Recorded" : "This job has already ended"}. End your turn now, without a summary.`;
      },
    };
  }

  noteToolFetched(id: string): void {
    const { run } = this.runs.get(id) ?? {};
    if (run) run.toolFetchedAt ??= this.herd.now();
    run?.wake();
  }

  change(record: JobRecord, changes: Partial<Omit<JobRecord, "job">>, facts?: Partial<JobFacts>): Promise<void> {
    return this.inTurn(record.job, async () => {
      if (!this.store.records.has(record.job.id)) return;
      await this.store.change(record, { ...changes, job: { ...record.job, ...facts } });
      if (facts?.tokens) this.announce(record.job, record.job.state);
    });
  }

  settle(record: JobRecord, outcome: Outcome<unknown>): Promise<boolean> {
    return this.inTurn(record.job, async () => {
      if (!this.store.records.has(record.job.id) || !isInflight(record.job)) return false;
      const endedAt = outcome.state === "running" ? null : this.herd.now();
      await this.store.change(record, { job: { ...record.job, ...outcome, endedAt } });
      this.announce(record.job, outcome.state);
      return true;
    });
  }

  private ensure(role: AnyRole, request: JobRequest<unknown>): Promise<Job> {
    const { herd, store } = this;
    const { key, repoPath, commit, sessionId = null } = request;
    return this.inTurn({ role: role.name, key }, async () => {
      const known = store.find(role.name, key);
      if (known && (!request.again || isInflight(known.job))) return known.job;
      const session = sessionId === null ? null : herd.active(sessionId).record;
      const floors = [request.profile, session?.sandboxProfile ?? herd.context.settings.get(repoProfile, repoPath)];
      const job: Job = {
        id: crypto.randomUUID(),
        role: role.name,
        key,
        repoPath,
        commit,
        sessionId,
        state: "queued",
        ...(await chooseForRole(herd, role.settings, session?.agentProvider)),
        profile: PROFILES.findLast((profile) => floors.includes(profile)) ?? "autonomous",
        createdAt: herd.now(),
        startedAt: null,
        endedAt: null,
        tokens: null,
      };
      const prompt = `Shepherd job ${job.id}, role ${role.name}\n\n${role.prompt(request.input)}\n\nFinish by calling ${RESULT_TOOL}.`;
      if (known) await store.remove(known);
      await store.add({ job, launches: 0, conversation: null, sent: null }, prompt);
      this.announce(job, "queued");
      if (this.isOrphan(job)) inBackground("Cancelling a job", this.cancel(job));
      else this.fill();
      return job;
    });
  }

  private fill(): void {
    const limit = this.herd.context.settings.get(maxJobs);
    for (const record of this.store.records.values()) {
      if (!this.isOpen || this.runs.size >= limit) return;
      if (record.job.state === "queued" && !this.runs.has(record.job.id)) this.begin(record);
    }
  }

  private begin(record: JobRecord): void {
    const { id, role: name } = record.job;
    const role = this.roles.get(name)?.role;
    if (!role) return;
    const run = new Run(this.herd, this, role, record);
    const over = run
      .perform()
      .then(
        () => true,
        (error) => log.warn(`Ending the ${name} job ${id} failed`, error),
      )
      .then((succeeded) => {
        this.runs.delete(id);
        // When not even a failure can be stored, starting it again at once would spin.
        if (succeeded || record.job.state !== "queued") this.fill();
      });
    this.runs.set(id, { run, over });
  }

  private isOrphan({ role, sessionId }: Job): boolean {
    const isArchived = sessionId !== null && this.herd.live.get(sessionId)?.record.archivedAt !== null;
    return isArchived || !this.roles.has(role);
  }

  /** Cancels what nobody waits for, and forgets old outcomes that no active session can ask for. */
  private async prune(): Promise<void> {
    for (const record of this.store.records.values()) {
      const { job } = record;
      const isOld = (job.endedAt ?? Infinity) < this.herd.now() - KEEP_MS;
      if (isInflight(job) && this.isOrphan(job)) await this.cancel(job);
      else if (isOld && (job.sessionId === null || this.isOrphan(job))) await this.store.remove(record);
    }
  }

  private inTurn<T>({ role, key }: Pick<Job, "role" | "key">, work: () => Promise<T>): Promise<T> {
    return this.serial.run(`${role} ${key}`, work);
  }

  private announce(job: Job, state: Job["state"] | "cancelled"): void {
    this.herd.context.events.publish("job:changed", { jobId: job.id, role: job.role, sessionId: job.sessionId, state });
    for (const listener of this.roles.get(job.role)?.listeners ?? []) {
      try {
        listener(job);
      } catch (error) {
        log.warn(`A listener for ${job.role} jobs failed`, error);
      }
    }
  }
}
