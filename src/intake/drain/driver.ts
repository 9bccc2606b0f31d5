// The reconciler of intake: for each repository in turn, observe, decide and act until the answer is to wait.
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import { childrenOf } from "../epics/children";
import { completedOf } from "../epics/decide";
import { act } from "./act";
import { decide } from "./decide";
import { Desk } from "./desk";
import { emptyRecord, type Facts, keyOf, type RepoRecord } from "./facts";
import type { Ports } from "./ports";
import { standing } from "./standing";
import type { DrainStatus } from "./wire";

/** A pass then rests, so that a deed which the forge accepts and never shows cannot spin. */
const MAX_STEPS = 100;
const REST_AFTER_PASS_MS = 5000;

export class Drain {
  readonly desks = new Map<string, Desk>();
  /** Each is told a repository whose claims have changed, and whether one has ended. */
  readonly listeners = new Set<(repoPath: string, hasEnded: boolean) => void>();
  private readonly serial = new Serial();
  private readonly queued = new Set<Desk>();
  private readonly wakes = new Map<Desk, () => void>();
  /** What clients were last told, by repository or epic. */
  private readonly announced = new Map<string, unknown>();
  private isRunning = false;

  constructor(
    readonly ports: Ports,
    stored: Map<string, RepoRecord>,
  ) {
    for (const [repoPath, record] of stored) this.desks.set(repoPath, this.newDesk(repoPath, record));
  }

  desk(repoPath: string): Desk {
    const desk = this.desks.get(repoPath) ?? this.newDesk(repoPath, emptyRecord());
    this.desks.set(repoPath, desk);
    return desk;
  }

  status(desk: Desk, facts = desk.facts()): DrainStatus {
    const { next: _next, ...status } = standing(facts, this.ports.clock.now());
    return { repoPath: desk.repoPath, ...status };
  }

  /** Stores a change from outside, and acts on it. */
  async change(repoPath: string, change: (record: RepoRecord) => void): Promise<void> {
    await this.desk(repoPath).update(change);
    this.poke(repoPath);
  }

  /** To be called after any fact of the repository's intake may have changed. */
  poke(repoPath: string): void {
    const desk = this.desks.get(repoPath);
    if (!desk || this.queued.has(desk) || !this.isRunning) return;
    this.queued.add(desk);
    const pass = this.serial.run(repoPath, () => {
      this.queued.delete(desk);
      return this.pass(desk);
    });
    inBackground(`Draining ${repoPath}`, pass);
  }

  /** The same, after a change on the forge. */
  refresh(repoPath: string): void {
    this.desks.get(repoPath)?.expire();
    this.poke(repoPath);
  }

  /** Runs `work` between two passes, and resolves after the pass that follows it. */
  exclusive<T>(repoPath: string, work: (desk: Desk) => Promise<T>): Promise<T> {
    const desk = this.desk(repoPath);
    return this.serial.run(repoPath, () => work(desk).finally(() => this.pass(desk)));
  }

  start(): void {
    this.isRunning = true;
    for (const repoPath of this.desks.keys()) this.poke(repoPath);
  }

  idle(): Promise<void> {
    return this.serial.idle();
  }

  async stop(): Promise<void> {
    this.isRunning = false;
    await this.idle();
    for (const cancel of this.wakes.values()) cancel();
    for (const desk of this.desks.values()) desk.release();
  }

  private newDesk(repoPath: string, record: RepoRecord): Desk {
    return new Desk(repoPath, record, this.ports, () => this.poke(repoPath));
  }

  private async pass(desk: Desk): Promise<void> {
    const { clock } = this.ports;
    let until: number | undefined;
    try {
      for (let count = 0; count < MAX_STEPS && this.isRunning && until === undefined; count++) {
        const facts = await desk.observe();
        this.announce(desk, facts);
        const step = decide(facts, clock.now());
        if (step.act === "wait") until = step.until;
        else {
          await act(desk, facts, step).then(
            () => desk.troubles.delete(keyOf(step)),
            (error: unknown) => desk.failed(keyOf(step), error),
          );
        }
      }
    } finally {
      this.wakes.get(desk)?.();
      const delayMs = until === undefined ? REST_AFTER_PASS_MS : until - clock.now();
      if (delayMs < Infinity)
        this.wakes.set(
          desk,
          clock.after(delayMs, () => this.poke(desk.repoPath)),
        );
    }
  }

  private announce(desk: Desk, facts: Facts): void {
    const { events, clock } = this.ports;
    const { repoPath } = desk;
    const isNews = (key: string, value: unknown): boolean => {
      const before = this.announced.get(key);
      this.announced.set(key, value);
      return !Bun.deepEquals(before, value);
    };
    const claims = facts.record.claims.map(({ id, stage }) => [id, stage, facts.tasks.has(id)]);
    const isFewer = claims.length < ((this.announced.get(`claims ${repoPath}`) as unknown[] | undefined)?.length ?? 0);
    if (isNews(`claims ${repoPath}`, claims)) for (const listener of this.listeners) listener(repoPath, isFewer);
    const status = this.status(desk, facts);
    if ((status.enabled || this.announced.has(repoPath)) && isNews(repoPath, status))
      events.publish("drain:status", status);
    for (const epic of Object.values(facts.record.epics)) {
      const reading = desk.epic?.value.parent.number === epic.parent ? desk.epic.value : null;
      const children = reading && childrenOf(reading, facts, clock.now());
      const shown = [facts.record.run, epic.integrated, children, completedOf(repoPath, facts, epic, clock.now())];
      if (isNews(`${repoPath}#${epic.parent}`, shown))
        events.publish("epic:update", { repoPath, parentIssueNumber: epic.parent });
    }
  }
}
