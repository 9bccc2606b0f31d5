// Keeps the schedules and fires them. A run is stored before its session is asked for, and that has the run's id: so
// after a crash the same call either finds the session or starts it.
import { errorMessage, Fault } from "../../base/errors";
import type { Stop } from "../../base/feature";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import { Automation } from "../../herd/automation";
import type { Herd } from "../../herd/herd";
import { repoAt } from "../../herd/sessions/create";
import { findStarted } from "../../herd/sessions/start";
import type { NewTask, Started } from "../../herd/wire";
import type { Admit } from "../admission/admit";
import { checkStart } from "../admission/check";
import { alarm } from "./alarm";
import { EVERY_DAY, parseTime } from "./cadence";
import { lastSlot, nextSlot, type Slot } from "./slots";
import { loadSchedules, type ScheduleRow, saveSchedule, selectRuns } from "./store";
import type { Run, Schedule, ScheduleInput } from "./wire";

const STALE_MS = 12 * 3600_000;
const STALE = {
  outcome: "skipped:stale",
  reason: "The server was not running, and it is over 12 hours late.",
} as const;
/** After a firing that could not be stored, as on a full disk. */
const TRY_AGAIN_MS = 30_000;
/** For each schedule. */
const KEPT_RUNS = 200;

type Outcome = Pick<Run, "outcome"> & Partial<Pick<Run, "sessionId" | "reason">>;

const requestOf = ({ repoPath, name, prompt, launch }: ScheduleRow): NewTask => ({
  ...launch,
  autopilotEnabled: launch.autopilotEnabled ?? false,
  repoPath,
  name,
  prompt,
});

const outcomeOf = (started: Started): Outcome =>
  "held" in started ? { outcome: "held" } : { outcome: "spawned", sessionId: started.id };

export class Scheduler {
  /** The ids of the runs that have a session, or may get one. */
  readonly runIds = new Set<string>();
  private readonly rows = new Map<string, ScheduleRow>();
  private readonly alarms = new Map<string, () => void>();
  /** Keyed by the schedule's id. */
  private readonly serial = new Serial();
  private stopped = true;

  constructor(
    private readonly herd: Herd,
    private readonly admit: Admit,
  ) {}

  async load(): Promise<void> {
    const { db } = this.herd.context;
    for (const row of await loadSchedules(db)) this.rows.set(row.id, row);
    for (const { id } of await db.selectFrom("schedule_runs").select("id").execute()) this.runIds.add(id);
  }

  start(): Stop {
    this.stopped = false;
    for (const id of this.rows.keys()) this.poke(id);
    const release = this.herd.context.events.on("held:changed", () => {
      for (const id of this.rows.keys()) this.poke(id);
    });
    return async () => {
      this.stopped = true;
      release();
      await this.serial.idle();
      for (const cancel of this.alarms.values()) cancel();
    };
  }

  list(repoPath?: string): Promise<Schedule[]> {
    const rows = [...this.rows.values()].filter((row) => !repoPath || row.repoPath === repoPath);
    return Promise.all(rows.map((row) => this.view(row)));
  }

  runs(id: string, limit = KEPT_RUNS): Promise<Run[]> {
    this.require(id);
    return selectRuns(this.herd.context.db).where("scheduleId", "=", id).limit(limit).execute();
  }

  create(input: ScheduleInput): Promise<Schedule> {
    const id = crypto.randomUUID();
    const defaults = { days: EVERY_DAY, enabled: true, launch: {} };
    return this.serial.run(id, () => this.store({ id, ...defaults, ...input, settledUntil: this.herd.now() }));
  }

  update(id: string, patch: Partial<ScheduleInput>): Promise<Schedule> {
    return this.serial.run(id, () => this.store({ ...this.require(id), ...patch }));
  }

  /** Its sessions and held tasks stay. */
  remove(id: string): Promise<void> {
    return this.serial.run(id, async () => {
      this.require(id);
      await this.herd.context.db.deleteFrom("schedules").where("id", "=", id).execute();
      this.rows.delete(id);
      this.changed(id);
    });
  }

  runNow(id: string): Promise<Run> {
    return this.serial.run(id, () => this.fire(this.require(id), null));
  }

  async settle(run: Run, changes: Outcome, closing: 0 | 1 = 0): Promise<Run> {
    const row = this.herd.context.db.updateTable("schedule_runs").where("id", "=", run.id);
    await row.set({ ...changes, closing }).execute();
    this.herd.context.events.publish("schedule:changed", { scheduleId: run.scheduleId });
    return { ...run, ...changes };
  }

  private require(id: string): ScheduleRow {
    const row = this.rows.get(id);
    if (!row) throw new Fault(404, "schedule_not_found", `There is no schedule ${id}.`);
    return row;
  }

  private async view({ settledUntil, ...row }: ScheduleRow): Promise<Schedule> {
    const next = row.enabled ? nextSlot(row, Math.max(settledUntil, this.herd.now())) : null;
    const [lastRun = null] = await this.runs(row.id, 1);
    return { ...row, nextAt: next?.at ?? null, lastRun };
  }

  private async store(given: ScheduleRow): Promise<Schedule> {
    const before = this.rows.get(given.id);
    const row = { ...given, times: [...new Set(given.times.flatMap((time) => parseTime(time) ?? []))].sort() };
    const differs = (...keys: (keyof ScheduleRow)[]): boolean =>
      keys.some((key) => !Bun.deepEquals(row[key], before?.[key]));
    // A schedule whose repository or agent has gone can still be switched off.
    if (differs("repoPath", "launch")) {
      row.repoPath = await repoAt(this.herd, row.repoPath);
      const request = requestOf(row);
      const origin = { id: row.id, parentId: null, mayLoosen: false };
      await checkStart(this.herd, { request, origin, automation: Automation.parse(request) });
    }
    if (differs("days", "times", "enabled")) row.settledUntil = Math.max(row.settledUntil, this.herd.now());
    await saveSchedule(this.herd.context.db, row);
    this.rows.set(row.id, row);
    this.changed(row.id);
    return this.view(row);
  }

  private changed(id: string): void {
    this.herd.context.events.publish("schedule:changed", { scheduleId: id });
    this.poke(id);
  }

  private poke(id: string): void {
    const pass = async (): Promise<void> => {
      const wakeAt = await this.pass(id).catch((error) => {
        log.warn("Firing a schedule failed", error);
        return this.herd.now() + TRY_AGAIN_MS;
      });
      this.alarms.get(id)?.();
      this.alarms.delete(id);
      if (wakeAt !== null)
        this.alarms.set(
          id,
          alarm(this.herd.context.clock, wakeAt, () => this.poke(id)),
        );
    };
    if (!this.stopped) inBackground("Looking after a schedule", this.serial.run(id, pass));
  }

  /** Does what is due, and says when to look again. */
  private async pass(id: string): Promise<number | null> {
    const row = this.rows.get(id);
    if (!row || this.stopped) return null;
    const unsettled = selectRuns(this.herd.context.db)
      .where("scheduleId", "=", id)
      .where("outcome", "in", ["claimed", "held"]);
    for (const run of await unsettled.execute()) await this.takeUp(row, run);
    if (!row.enabled) return null;
    const now = this.herd.now();
    const slot = lastSlot(row, now);
    if (slot && slot.at > row.settledUntil) await this.fire(row, slot);
    return nextSlot(row, now)?.at ?? null;
  }

  /** For a run that was held, or that a crash cut off. */
  private async takeUp(row: ScheduleRow, run: Run): Promise<unknown> {
    const started = await findStarted(this.herd, run.id);
    if (started) return outcomeOf(started).outcome !== run.outcome && this.settle(run, outcomeOf(started));
    if (run.outcome === "held") return this.settle(run, { outcome: "discarded" });
    return this.herd.now() - run.at > STALE_MS ? this.settle(run, STALE) : this.launch(row, run);
  }

  /** For `slot`, or by hand. */
  private async fire(row: ScheduleRow, slot: Slot | null): Promise<Run> {
    const { db, events } = this.herd.context;
    const [id, at] = [crypto.randomUUID(), this.herd.now()];
    const earlier = await selectRuns(db).where("scheduleId", "=", row.id).execute();
    const open = await this.openRun(earlier);
    const skip = slot && at - slot.at > STALE_MS ? STALE : open?.skip;
    const slotKey = slot?.key ?? `manual:${id}`;
    const run: Run = {
      id,
      scheduleId: row.id,
      slotKey,
      outcome: "claimed",
      sessionId: null,
      reason: null,
      at,
      ...skip,
    };
    // A change of the server's time zone can bring a local time round again.
    const repeated = earlier.find((it) => it.slotKey === slotKey);
    const expired = earlier.slice(KEPT_RUNS - 1).flatMap((it) => (it.id === open?.id ? [] : it.id));
    const settled = { ...row, settledUntil: slot?.at ?? row.settledUntil };
    await db.transaction().execute(async (db) => {
      await saveSchedule(db, settled);
      if (!repeated)
        await db
          .insertInto("schedule_runs")
          .values({ ...run, closing: 0 })
          .execute();
      await db.deleteFrom("schedule_runs").where("id", "in", expired).execute();
    });
    this.rows.set(row.id, settled);
    for (const old of expired) this.runIds.delete(old);
    events.publish("schedule:changed", { scheduleId: row.id });
    return repeated ?? (skip ? run : this.launch(row, run));
  }

  /** The run whose session is active or still held. */
  private async openRun(runs: Run[]): Promise<{ id: string; skip: Outcome } | null> {
    // The newest may be held, or on another machine. An older one is open only if it was restored here.
    const newest = runs.find(({ outcome }) => outcome === "held" || outcome === "spawned");
    for (const { id } of runs) {
      const started = id === newest?.id ? await findStarted(this.herd, id) : this.herd.findLive(id)?.view?.session;
      if (!started || (!("held" in started) && started.archivedAt !== null)) continue;
      const reason =
        "held" in started ? "Its previous run is still held." : `${started.desig}, its previous run, is still open.`;
      return { id, skip: { outcome: "skipped:overlap", reason } };
    }
    return null;
  }

  private async launch(row: ScheduleRow, run: Run): Promise<Run> {
    this.runIds.add(run.id);
    const failed = (error: unknown): Outcome => ({ outcome: "error", reason: errorMessage(error) });
    return this.settle(run, await this.admit(requestOf(row), { id: run.id }).then(outcomeOf, failed));
  }
}
