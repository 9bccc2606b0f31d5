// The reconciler of the train: it keeps a line for each base branch that has riders, and gives each its passes.
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import type { PullDriver } from "../pulls/driver";
import { type Car, emptyLine, type Line } from "./line";
import type { MergeGuard, Place, TrainPorts } from "./ports";
import { type Crew, LineRun } from "./run";

interface Slot {
  run: LineRun;
  /** As the last pass found them. Most changes of a session leave them as they are, and need no pass. */
  cars: Car[];
  queued: boolean;
  cancelWake: (() => void) | null;
}

export class Conductor {
  /** Add to it while features are created. */
  readonly guards: MergeGuard[] = [];
  private readonly slots = new Map<string, Slot>();
  private readonly serial = new Serial();
  private readonly crew: Crew;
  private stopped = true;
  private unsubscribe = (): void => {};

  constructor(
    private readonly driver: PullDriver,
    private readonly ports: TrainPorts,
  ) {
    const { guards } = this;
    this.crew = { driver, ports, guards, isStopped: () => this.stopped, poke: (place) => this.poke(place) };
    driver.claims.push((id) => (ports.rides(id) ? { covers: "branch", reason: "The merge train has it." } : null));
  }

  runs(): LineRun[] {
    return [...this.slots.values()].map(({ run }) => run);
  }

  async start(): Promise<void> {
    for (const { line, ...place } of await this.ports.store.all()) this.slotOf(place, line);
    this.stopped = false;
    this.unsubscribe = this.driver.onChange((id) => this.notice(id));
    for (const { place } of this.runs()) this.poke(place);
    for (const id of this.driver.entries.keys()) this.notice(id);
  }

  /** To be called when the session's pull request, or whether it rides, may have changed. */
  notice(id: string): void {
    const entry = this.driver.entries.get(id);
    const pr = entry?.record.pr;
    const own = entry && pr?.state === "open" && this.ports.rides(id);
    const home = own ? this.slotOf({ repoPath: entry.repoPath, base: pr.baseRefName }) : null;
    for (const slot of this.slots.values()) {
      if (slot.queued || (slot !== home && !slot.cars.some((car) => car.id === id))) continue;
      if (!Bun.deepEquals(slot.run.cars(), slot.cars)) this.poke(slot.run.place);
    }
  }

  /** The operator's fresh start for one session or, without `id`, for all of a repository. */
  async retry(repoPath: string, id?: string): Promise<void> {
    for (const [key, { run }] of this.slots) {
      if (run.place.repoPath !== repoPath) continue;
      await this.serial.run(key, () => {
        const others = <T>(byId: Record<string, T>): Record<string, T> =>
          Object.fromEntries(Object.entries(byId).filter(([other]) => id !== undefined && other !== id));
        const { sidings, returns, solo, alert } = run.line;
        run.trouble = null;
        return run.save({
          sidings: others(sidings),
          returns: others(returns),
          solo: solo.filter((other) => id !== undefined && other !== id),
          alert: id === undefined || alert?.sessionId === id ? null : alert,
          broken: null,
          notBefore: null,
        });
      });
      this.poke(run.place);
    }
  }

  /** Resolves once no pass is under way. */
  idle(): Promise<void> {
    return this.serial.idle();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.unsubscribe();
    await this.idle();
    for (const { run, cancelWake } of this.slots.values()) {
      run.unwatch();
      cancelWake?.();
    }
  }

  private slotOf(place: Place, line: Line = emptyLine()): Slot {
    const known = this.slots.get(keyOf(place));
    const slot = known ?? { run: new LineRun(place, line, this.crew), cars: [], queued: false, cancelWake: null };
    this.slots.set(keyOf(place), slot);
    return slot;
  }

  private poke(place: Place): void {
    const slot = this.slotOf(place);
    if (slot.queued || this.stopped) return;
    slot.queued = true;
    const pass = this.serial.run(keyOf(place), async () => {
      slot.queued = false;
      if (this.stopped) return;
      slot.cars = slot.run.cars();
      await slot.run.pass();
      const { clock } = this.driver.ports;
      const { until } = slot.run.waiting;
      slot.cancelWake?.();
      slot.cancelWake = until === undefined ? null : clock.after(until - clock.now(), () => this.poke(place));
      this.ports.changed(place);
    });
    inBackground("Running the merge train", pass);
  }
}

function keyOf({ repoPath, base }: Place): string {
  return `${repoPath}\0${base}`;
}
