// Chance and time for one run. Everything else in the simulation draws on these, so a seed repeats a run exactly.

export const [SECOND, MINUTE] = [1000, 60_000];

interface Timer {
  at: number;
  fire: () => void;
}

export class World {
  now = Date.UTC(2027, 0, 1);
  readonly log: string[] = [];
  readonly violations: string[] = [];
  /** How often each notable thing happened, which shows that the runs reach it. */
  readonly counts: Record<string, number> = {};
  private readonly timers = new Set<Timer>();
  private readonly startedAt = this.now;

  constructor(private state: number) {}

  /** Mulberry32. */
  random() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  chance = (probability: number) => this.random() < probability;
  between = (least: number, most: number) => least + Math.floor(this.random() * (most - least + 1));
  pick = <T>(items: readonly T[]) => items[this.between(0, items.length - 1)] as T;

  after = (ms: number, fire: () => void) => {
    const timer = { at: this.now + Math.max(0, ms), fire };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  };

  /** At some time within `ms`. */
  within = (ms: number, fire: () => void) => this.after(this.between(1, ms), fire);

  /** Fires the next timer, if one is due within `ms`. */
  step(ms = Number.POSITIVE_INFINITY) {
    let next: Timer | undefined;
    for (const timer of this.timers) if (!next || timer.at < next.at) next = timer;
    if (!next || next.at > this.now + ms) return false;
    this.timers.delete(next);
    this.now = Math.max(this.now, next.at);
    next.fire();
    return true;
  }

  /** False if things are still happening after `limit` events. */
  async run(limit: number) {
    for (let count = 0; count < limit; count++) {
      await new Promise(setImmediate);
      if (!this.step()) return true;
    }
    return false;
  }

  say(what: string, detail = "") {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.log.push(`${((this.now - this.startedAt) / SECOND).toFixed(1)}s ${what} ${detail}`);
  }

  /** Recorded, not thrown: the code under test would catch an error and try again. */
  require(holds: unknown, rule: string) {
    if (holds) return;
    this.violations.push(rule);
    this.say("VIOLATION", rule);
  }
}
