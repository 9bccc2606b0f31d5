// Runs a feature's pass over a session after each change, one at a time, and again when the pass asks for it.
import type { Stop } from "../../base/feature";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import type { Herd } from "../../herd/herd";
import { addSteer, type NewSteer } from "../../herd/outbox/steers";
import type { LiveSession } from "../../herd/sessions/live";
import { designation } from "../../herd/sessions/record";
import { resume } from "../../herd/sessions/resume";

/** After a pass that failed, as on a full disk. */
const TRY_AGAIN_MS = 5000;

export interface Pass {
  concerns(session: LiveSession): boolean;
  /** Gives the moment at which to look again, if time alone can change anything. */
  run(session: LiveSession): Promise<number | null>;
}

export class SessionLoop {
  private readonly serial = new Serial();
  private readonly queued = new Set<string>();
  private readonly timers = new Map<string, () => void>();
  private isOpen = false;

  constructor(
    private readonly herd: Herd,
    private readonly pass: Pass,
  ) {}

  start(): Stop {
    const { events } = this.herd.context;
    const lookAtAll = (): void => this.herd.live.forEach(({ id }) => this.look(id));
    const names = ["session:new", "session:changed", "session:turn-ended", "session:edited"] as const;
    const releases = [
      ...names.map((name) => events.on(name, ({ id }) => this.look(id))),
      events.on("settings:changed", lookAtAll),
    ];
    this.isOpen = true;
    lookAtAll();
    return async () => {
      this.isOpen = false;
      for (const release of releases) release();
      await this.serial.idle();
      for (const cancel of this.timers.values()) cancel();
    };
  }

  look(id: string): void {
    const session = this.herd.findLive(id);
    if (!session || !this.isOpen || this.queued.has(id) || !this.pass.concerns(session)) return;
    this.queued.add(id);
    const work = this.serial.run(id, () => {
      this.queued.delete(id);
      return this.runPass(session);
    });
    inBackground(`Looking after ${designation(session.record)}`, work);
  }

  /** Runs `work` between passes, then a pass. */
  change<T>(session: LiveSession, work: () => Promise<T>): Promise<T> {
    return this.serial.run(session.id, async () => {
      const result = await work();
      await this.runPass(session);
      return result;
    });
  }

  private async runPass(session: LiveSession): Promise<void> {
    const { herd, timers } = this;
    timers.get(session.id)?.();
    timers.delete(session.id);
    if (!this.isOpen || herd.findLive(session.id) !== session) return;
    const dueAt = await this.pass.run(session).catch((error) => {
      log.warn(`Looking after ${designation(session.record)} failed`, error);
      return herd.now() + TRY_AGAIN_MS;
    });
    herd.publish(session);
    const look = (): void => this.look(session.id);
    if (dueAt !== null) timers.set(session.id, herd.context.clock.after(dueAt - herd.now(), look));
  }
}

/** Stores a steer, and brings back an agent that has exited. If that fails, the session shows why the steer waits. */
export async function tellAgent(herd: Herd, session: LiveSession, steer: NewSteer): Promise<void> {
  await addSteer(herd, session, steer);
  const { liveness, haltReason } = session.view?.session ?? {};
  if (liveness === "husk" && !haltReason) inBackground("Resuming an agent", resume(herd, session, {}));
}
