// One repository's intake in memory: its record, and what has been read since the server started.
import { errorMessage } from "../../base/errors";
import { Serial } from "../../base/serial";
import { rateLimitEnd } from "../../forge/faults";
import { type Facts, type LandingFacts, type RepoRecord, runningEpic, type Task, type Trouble } from "./facts";
import type { LandingWatch, Ports } from "./ports";

/** Doubles with each failure in a row. */
const RETRY_MS = { first: 2000, most: 5 * 60_000 };

export class Desk {
  queue: Facts["queue"] = null;
  epic: Facts["epic"] = null;
  reconciledAt = -Infinity;
  readonly troubles = new Map<string, Trouble>();
  /** By parent. */
  readonly watches = new Map<number, { number: number; watch: LandingWatch }>();
  private tasks = new Map<string, Task>();
  private landings = new Map<number, LandingFacts>();
  private readonly writes = new Serial();

  constructor(
    readonly repoPath: string,
    public record: RepoRecord,
    readonly ports: Ports,
    private readonly changed: () => void,
  ) {}

  facts(): Facts {
    const { record, queue, epic, reconciledAt, tasks, landings, troubles } = this;
    const running = runningEpic(record);
    const policy = this.ports.policy(this.repoPath, running && record.run);
    const ofRunning = epic?.value.parent.number === running?.parent ? epic : null;
    return { record, policy, tasks, queue, epic: ofRunning, reconciledAt, landings, troubles };
  }

  /** Stores a change, and only then shows it. */
  update(change: (record: RepoRecord) => void): Promise<void> {
    return this.writes.run("", async () => {
      const next = structuredClone(this.record);
      const now = this.ports.clock.now();
      next.resting = Object.fromEntries(Object.entries(next.resting).filter(([, { until }]) => until > now));
      change(next);
      if (Bun.deepEquals(next, this.record)) return;
      await this.ports.save(this.repoPath, next);
      this.record = next;
    });
  }

  /** Has the issues read again at the next pass. What is known is shown until then. */
  expire(): void {
    for (const reading of [this.queue, this.epic]) if (reading) reading.at = -Infinity;
  }

  failed(key: string, error: unknown): void {
    const now = this.ports.clock.now();
    const count = (this.troubles.get(key)?.count ?? 0) + 1;
    const until = Math.max(rateLimitEnd(error) ?? 0, now + Math.min(RETRY_MS.first * 2 ** (count - 1), RETRY_MS.most));
    if (count === 1) this.ports.warn(`In ${this.repoPath}, the step "${key}" is put off`, error);
    this.troubles.set(key, { reason: errorMessage(error), count, until });
  }

  /** The facts, with sessions and landing pull requests as they are now. */
  async observe(): Promise<Facts> {
    const { claims, epics } = this.record;
    const now = this.ports.clock.now();
    for (const [key, { until }] of this.troubles) if (now > until + RETRY_MS.most) this.troubles.delete(key);
    await this.followLandings();
    const repairs = Object.values(epics).flatMap(({ landing }) => (landing?.state === "open" && landing.repair) || []);
    const tasks = new Map<string, Task>();
    for (const { id } of [...claims, ...repairs]) {
      const task = await this.ports.task(id);
      if (task) tasks.set(id, task);
    }
    this.tasks = tasks;
    return this.facts();
  }

  release(): void {
    for (const { watch } of this.watches.values()) watch.stop();
    this.watches.clear();
  }

  private async followLandings(): Promise<void> {
    const landings = new Map<number, LandingFacts>();
    for (const { parent, landing } of Object.values(this.record.epics)) {
      const number = landing?.state === "open" ? landing.pr?.number : undefined;
      if (this.watches.get(parent)?.number !== number) {
        this.watches.get(parent)?.watch.stop();
        this.watches.delete(parent);
        if (number) this.watches.set(parent, { number, watch: this.ports.follow(this.repoPath, number, this.changed) });
      }
      const key = `follow ${parent}`;
      if ((this.troubles.get(key)?.until ?? 0) > this.ports.clock.now()) continue;
      try {
        const found = await this.watches.get(parent)?.watch.read();
        if (found) landings.set(parent, found);
        this.troubles.delete(key);
      } catch (error) {
        this.failed(key, error);
      }
    }
    this.landings = landings;
  }
}
