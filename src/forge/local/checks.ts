// The CI of the local forge: one command, run once for each commit.
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../../base/clock";
import { errorMessage } from "../../base/errors";
import { readTextFile, writePrivateFile } from "../../base/files";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import type { Check } from "../types";

const KEPT_RESULTS = 500;
/** A check that could not even start is tried again after this long. */
const RESTART_AFTER_MS = 5 * 60_000;

export interface CheckPlan {
  /** Equal for plans that would do the same. */
  key: string;
  /** Throws when the command could not be started, which says nothing about the commit. */
  run(commit: string, signal: AbortSignal): Promise<{ passed: boolean; log: string }>;
}

interface Result {
  passed: boolean;
  log: string;
  startedAt: number;
  completedAt: number;
}

interface Run {
  createdAt: number;
  startedAt: number | null;
  /** Who waits for it. It is ended once nobody does. */
  askers: Set<string>;
  abort: AbortController;
  error?: { message: string; at: number };
}

export class LocalChecks {
  /** Counts changes, for the probe. */
  version = 0;
  private readonly runs = new Map<string, Run>();
  /** One at a time: two test suites of one repository tend to want the same ports. */
  private readonly serial = new Serial();

  constructor(
    private readonly dir: string,
    private readonly clock: Clock,
    private readonly changed: (commit: string) => void,
  ) {}

  /** The check of this commit, started if need be. It takes the place of whatever `asker` asked for before. */
  check(commit: string, plan: CheckPlan, asker: string): Check {
    const id = Bun.CryptoHasher.hash("sha1", `${commit} ${plan.key}`, "hex");
    this.withdraw(asker, id);
    const common = { id, name: "check", source: "check_run" as const, detailsUrl: null, run: null, annotations: [] };
    const result = this.result(id);
    if (result) {
      const { passed, startedAt, completedAt } = result;
      const times = { createdAt: startedAt, startedAt, updatedAt: completedAt, completedAt };
      const conclusion = passed ? "SUCCESS" : "FAILURE";
      return { ...common, ...times, status: "COMPLETED", conclusion, summary: null, jobId: id };
    }
    const known = this.runs.get(id);
    const isDue = !known || this.clock.now() >= (known.error?.at ?? Infinity) + RESTART_AFTER_MS;
    const { createdAt, startedAt, error, askers } = isDue ? this.start(id, commit, plan) : known;
    askers.add(asker);
    return {
      ...common,
      status: error ? "COMPLETED" : startedAt === null ? "QUEUED" : "IN_PROGRESS",
      conclusion: error ? "STARTUP_FAILURE" : null,
      summary: error?.message ?? null,
      jobId: null,
      createdAt,
      startedAt,
      updatedAt: startedAt,
      completedAt: error?.at ?? null,
    };
  }

  withdraw(asker: string, except?: string): void {
    for (const [id, run] of this.runs) {
      if (id === except || !run.askers.delete(asker) || run.askers.size > 0) continue;
      run.abort.abort();
      this.runs.delete(id);
    }
  }

  result(id: string): Result | null {
    return JSON.parse(readTextFile(join(this.dir, id)) ?? "null") as Result | null;
  }

  /** Ends what runs. It runs again when it is next asked for. */
  async stop(): Promise<void> {
    for (const { abort } of this.runs.values()) abort.abort();
    await this.serial.idle();
  }

  private start(id: string, commit: string, plan: CheckPlan): Run {
    const run: Run = { createdAt: this.clock.now(), startedAt: null, askers: new Set(), abort: new AbortController() };
    this.runs.set(id, run);
    const work = async (): Promise<void> => {
      const { signal } = run.abort;
      if (signal.aborted) return;
      const startedAt = (run.startedAt = this.clock.now());
      this.version++;
      try {
        const outcome = await plan.run(commit, signal);
        if (signal.aborted) return;
        writePrivateFile(join(this.dir, id), JSON.stringify({ ...outcome, startedAt, completedAt: this.clock.now() }));
        this.runs.delete(id);
        this.forgetOldest();
      } catch (error) {
        run.error = { message: `It could not be run: ${errorMessage(error)}`, at: this.clock.now() };
      }
      this.version++;
      this.changed(commit);
    };
    inBackground("Running a check", this.serial.run("", work));
    return run;
  }

  private forgetOldest(): void {
    const files = readdirSync(this.dir).map((name) => join(this.dir, name));
    if (files.length <= KEPT_RESULTS) return;
    const dated = files.map((path) => ({ path, at: statSync(path).mtimeMs })).sort((a, b) => b.at - a.at);
    for (const { path } of dated.slice(KEPT_RESULTS)) rmSync(path);
  }
}
