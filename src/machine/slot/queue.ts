// The heavy-check slot: first come, first served, with one place in the queue for each session.
import type { Context } from "../../base/context";
import { Fault } from "../../base/errors";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import { truncate } from "../../base/text";
import type { SlotDecision, SlotStatus } from "../wire";
import { hasEnded, type Job, loadJobs, medianDuration, saveJob } from "./jobs";

const OFFER_MS = 5 * 60_000;
/** Between the grant and the command's first process. */
const START_GRACE_MS = 15_000;
/** In `tsc && vitest` the second follows the first at once. Were it sent to the back, the pair might never finish. */
const HANDOVER_MS = 1000;
/** A build may leave a daemon behind, which must not hold the slot all night. */
const LINGER_MS = 10 * 60_000;
/** Nothing announces the end of a process that is not our child. There is no timer while there is no job. */
const LOOK_MS = 1000;
const COMMAND_CHARS = 500;

/** What the queue needs to know of processes, memory and sessions. */
export interface World {
  slots: number;
  isPressed(): boolean;
  /** Whether a process of the job runs. It throws when that cannot be found out. */
  isCarried(job: Job): Promise<boolean>;
  /** Whether the job's session can still take its turn. */
  canWait(job: Job): Promise<boolean>;
  /** Tells the session that it is its turn, and gives the steer's id. */
  offer(job: Job): Promise<string>;
  /** Takes back an offer that has not been typed yet. */
  withdraw(job: Job): void;
}

export type Wish = Pick<Job, "sessionId" | "command" | "kind">;

export class SlotQueue {
  private jobs: Job[] = [];
  private readonly serial = new Serial();
  private cancelTimer: (() => void) | null = null;
  private announced = "";
  private stopped = false;

  constructor(
    private readonly context: Pick<Context, "db" | "clock" | "events">,
    readonly world: World,
  ) {}

  async start(): Promise<() => Promise<void>> {
    this.jobs = await loadJobs(this.context.db, this.context.clock.now());
    await this.look();
    return () => {
      this.stopped = true;
      this.cancelTimer?.();
      return this.serial.idle();
    };
  }

  status(): SlotStatus {
    const jobs = this.jobs.map(({ id, sessionId, state, since, command, estimateMs }) => ({
      id,
      sessionId,
      state,
      since,
      command,
      estimateMs,
    }));
    return { slots: this.world.slots, pressure: this.world.isPressed(), jobs };
  }

  acquire(wish: Wish): Promise<SlotDecision> {
    return this.turn(async () => {
      if (this.world.slots === 0) return { decision: "run", unmanaged: true };
      await this.advance();
      const { db, clock } = this.context;
      const own = this.jobs.filter((job) => job.sessionId === wish.sessionId);
      const place = own.find((job) => job.state === "queued" || job.state === "offered");
      const blank = { id: crypto.randomUUID(), since: clock.now(), steerId: null, pgid: null, tookMs: null };
      const job: Job = place ?? { ...blank, ...wish, state: "queued", estimateMs: null };
      const facts = {
        ...wish,
        command: truncate(wish.command, COMMAND_CHARS),
        estimateMs: await medianDuration(db, wish.kind),
      };
      const pressed = this.world.isPressed();
      const previous = own.find((it) => it.state === "lingering" && clock.now() - it.since < HANDOVER_MS);
      const follows = !pressed && previous !== undefined && !(await this.isCarried(previous));
      if (follows) await this.change(previous, { state: "done" });
      const isFree = !pressed && this.holders().length < this.world.slots && this.waiting().length === 0;
      if (job.state === "offered" || follows || isFree) {
        await this.change(job, { ...facts, state: "running" });
        return { decision: "run", jobId: job.id };
      }
      if (wish.sessionId !== null) await this.change(job, facts);
      return this.refusal(job, pressed);
    });
  }

  started(sessionId: string | null, id: string, pgid: number): Promise<void> {
    return this.turn(async () => {
      const job = this.running(sessionId, id);
      if (job) await this.change(job, { pgid });
    });
  }

  /** A job that was released meanwhile, or is someone else's, is left alone. */
  finished(sessionId: string | null, id: string, exitCode: number): Promise<void> {
    return this.turn(async () => {
      const job = this.running(sessionId, id);
      if (!job) return;
      // A run that was killed says nothing of how long one takes.
      const tookMs = exitCode < 128 ? this.context.clock.now() - job.since : null;
      await this.change(job, { state: "lingering", tookMs });
      await this.advance();
    });
  }

  /** Frees a slot or a place by hand. It kills nothing. */
  release(id: string): Promise<void> {
    return this.turn(async () => {
      const job = this.jobs.find((it) => it.id === id);
      if (!job) throw new Fault(404, "job_not_found", `No heavy check with the id ${id} runs or waits.`);
      await this.change(job, { state: "dropped" });
      await this.advance();
    });
  }

  look(): Promise<void> {
    return this.turn(() => this.advance());
  }

  private running(sessionId: string | null, id: string): Job | undefined {
    return this.jobs.find((job) => job.id === id && job.sessionId === sessionId && job.state === "running");
  }

  private waiting(): Job[] {
    return this.jobs.filter((job) => job.state === "queued");
  }

  private holders(): Job[] {
    return this.jobs.filter((job) => job.state !== "queued");
  }

  private isCarried(job: Job): Promise<boolean> {
    return this.world.isCarried(job).catch(() => true);
  }

  private turn<T>(work: () => Promise<T>): Promise<T> {
    return this.serial.run("queue", () => work().finally(() => this.settle()));
  }

  private settle(): void {
    const { jobs, ...rest } = this.status();
    const status = { ...rest, jobs: jobs.map(({ id, sessionId, state, since }) => ({ id, sessionId, state, since })) };
    if (JSON.stringify(status) !== this.announced) this.context.events.publish("heavyslot:status", status);
    this.announced = JSON.stringify(status);
    this.cancelTimer?.();
    const again = (): void => inBackground("Looking after the heavy-check slot", this.look());
    this.cancelTimer = jobs.length > 0 && !this.stopped ? this.context.clock.after(LOOK_MS, again) : null;
  }

  private async change(job: Job, changes: Partial<Job>): Promise<void> {
    const moves = changes.state !== undefined && changes.state !== job.state;
    const next = { ...job, ...changes, ...(moves && { since: this.context.clock.now() }) };
    await saveJob(this.context.db, next);
    if (moves && job.state === "offered") this.world.withdraw(job);
    Object.assign(job, next);
    if (hasEnded(job)) this.jobs = this.jobs.filter((other) => other !== job);
    else if (!this.jobs.includes(job)) this.jobs.push(job);
  }

  private async advance(): Promise<void> {
    for (const job of this.jobs) {
      const end = await this.endOf(job);
      if (end) await this.change(job, { state: end });
    }
    for (const job of this.waiting()) {
      if (this.holders().length >= (this.world.slots || Infinity) || this.world.isPressed()) break;
      const steerId = await this.world.offer(job).catch(() => null);
      await this.change(job, { state: steerId ? "offered" : "dropped", steerId });
    }
  }

  private async endOf(job: Job): Promise<"done" | "dropped" | null> {
    const elapsed = this.context.clock.now() - job.since;
    if (job.state === "queued" || job.state === "offered") {
      const lapsed = job.state === "offered" && elapsed >= OFFER_MS;
      return lapsed || !(await this.world.canWait(job)) ? "dropped" : null;
    }
    if (job.state === "lingering" && elapsed >= LINGER_MS) return "done";
    const handoverMs = this.waiting().length > 0 ? HANDOVER_MS : 0;
    if (elapsed < (job.state === "running" ? START_GRACE_MS : handoverMs)) return null;
    return (await this.isCarried(job)) ? null : "done";
  }

  private refusal(job: Job, pressed: boolean): SlotDecision {
    const waiting = this.waiting();
    const ahead = waiting.includes(job) ? waiting.slice(0, waiting.indexOf(job)) : waiting;
    const [position, total] = [ahead.length + 1, Math.max(waiting.length, ahead.length + 1)];
    const now = this.context.clock.now();
    const left = [...this.holders(), ...ahead].map(({ state, estimateMs, since }) => {
      if (state === "lingering") return 0;
      return Math.max(0, (estimateMs ?? Number.NaN) - (state === "running" ? now - since : 0));
    });
    const sum = left.reduce((a, b) => a + b, 0);
    const etaMs = pressed || Number.isNaN(sum) ? null : Math.round(sum / this.world.slots);
    const why = pressed ? "the machine is short of memory" : "the heavy-check slot is taken";
    const wait = etaMs === null ? "" : `, about ${Math.max(1, Math.round(etaMs / 60_000))} min`;
    const next =
      job.sessionId === null
        ? `You would be number ${position}${wait}. A terminal keeps no place: run it again later.`
        : `You are number ${position} of ${total} in the queue${wait}. Do not retry or work around it: do other work, or end your turn. You will get a message when it is your turn.`;
    const [jobId, message] = [job.sessionId && job.id, `The command did not run: ${why}. ${next}`];
    return { decision: "queued", jobId, position, total, etaMs, reason: pressed ? "pressure" : "slot", message };
  }
}
