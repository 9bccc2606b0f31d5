// Holding tasks and starting them later. A row leaves only after its session exists, and that has the row's id: so a
// crash at any point neither loses the task nor starts it twice.
import { every } from "../../base/clock";
import { errorMessage, Fault } from "../../base/errors";
import type { Stop } from "../../base/feature";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import { AutomationRequest } from "../../herd/automation";
import { chooseProfile } from "../../herd/confinement/profile";
import type { Herd } from "../../herd/herd";
import { installedDefault } from "../../herd/sessions/choice";
import { repoAt } from "../../herd/sessions/create";
import { agentEnvironment } from "../../herd/sessions/environment";
import { type Start, startNow } from "../../herd/sessions/start";
import type { Held, NewTask, Session } from "../../herd/wire";
import { alarm } from "../schedules/alarm";
import { autoRelease, holdEnabled, holdPercent } from "../usage/settings";
import type { Windows } from "../usage/windows";
import { checkStart, keepUploads, requireFreshBase } from "./check";
import { type Wait, waitOf } from "./decide";
import { findPredecessor, type IsMerged, readPredecessor } from "./predecessor";
import { type HeldRow, HeldStore } from "./store";
import type { HeldTask } from "./wire";

/** Usage shows only once agents have made requests, so tasks are released a few at a time. */
const RELEASES_PER_TURN = 3;
const TURN_MS = 30_000;
const FIRST_RETRY_MS = 30_000;
const LAST_RETRY_MS = 30 * 60_000;
const KEEP_UPLOADS_MS = 3600_000;
/** Far above real use; they stop a script or an agent that has run away. */
const MAX_HELD = 1000;
const MAX_HELD_CHILDREN = 25;

type Tries = Pick<HeldRow, "failures" | "error" | "retryAt">;
const UNTRIED: Tries = { failures: 0, error: null, retryAt: 0 };

function isPluginRefusal(error: unknown): boolean {
  return error instanceof Fault && error.code === "plugin_aborted";
}

export class HeldTasks {
  readonly store: HeldStore;
  /** Keyed by a row's id, or by "" for sweeps. */
  private readonly serial = new Serial();
  /** By provider: the times of its last releases. */
  private readonly released = new Map<string, number[]>();
  private readonly waits = new Map<string, Wait>();
  private state: "stopped" | "idle" | "queued" = "stopped";
  private cancelAlarm = (): void => {};

  constructor(
    private readonly herd: Herd,
    private readonly windows: Windows,
    private readonly isMerged: IsMerged,
  ) {
    this.store = new HeldStore(herd.context.db);
  }

  async start(): Promise<Stop> {
    const { clock, events } = this.herd.context;
    const keep = () => Promise.all(this.store.rows.values().map(({ start }) => keepUploads(start, clock.now())));
    for (const id of this.store.rows.keys()) if (await this.herd.records.find(id)) await this.store.remove(id);
    await keep();
    const causes = new Set(["usage:limits", "settings:changed", "session:git", "session:archived", "session:new"]);
    const releases = [
      events.subscribe(({ event }) => causes.has(event) && this.poke()),
      every(clock, KEEP_UPLOADS_MS, keep),
    ];
    this.state = "idle";
    this.poke();
    return async () => {
      this.state = "stopped";
      for (const release of releases) release();
      await this.serial.idle();
      this.cancelAlarm();
    };
  }

  /** Oldest first. */
  list(): HeldTask[] {
    return [...this.store.rows.values()].map((row) => this.view(row));
  }

  find(id: string): Held | null {
    const row = this.store.rows.get(id);
    return row ? { held: true, id, count: this.store.rows.size, reason: row.reason } : null;
  }

  /** Holds a new task, if it has to wait. */
  async divert(start: Start): Promise<Held | null> {
    const { request, origin } = start;
    if (origin.parentId && request.force) {
      throw new Fault(403, "child_refused", "Only the operator can force a task past the usage hold.");
    }
    const afterId = request.afterSession ? await findPredecessor(this.herd, this.isMerged, request.afterSession) : null;
    const wait = await this.judge({ start, afterId, reason: null, retryAt: 0 });
    if (wait) return this.add(start, wait, afterId);
    await requireFreshBase(start);
    return null;
  }

  /** Holds a new task whose launch a plugin has refused. Whoever forces one gets the refusal. */
  async refused(start: Start, error: unknown): Promise<Held | null> {
    if (start.request.force || !isPluginRefusal(error)) return null;
    const tries = this.failure(0, error);
    return this.add(start, { reason: "capacity", waitingFor: "another try", releaseAt: tries.retryAt }, null, tries);
  }

  private failure(earlier: number, error: unknown): Tries {
    const retryAt = this.herd.now() + Math.min(FIRST_RETRY_MS * 2 ** earlier, LAST_RETRY_MS);
    return { failures: earlier + 1, error: errorMessage(error), retryAt };
  }

  private async add(start: Start, wait: Wait, afterId: string | null, tries = UNTRIED): Promise<Held> {
    const { id, parentId } = start.origin;
    await checkStart(this.herd, start);
    const siblings = [...this.store.rows.values()].filter((row) => parentId && row.start.origin.parentId === parentId);
    if (this.store.rows.size >= MAX_HELD || siblings.length >= MAX_HELD_CHILDREN) {
      const limits = `${MAX_HELD} tasks may be held at most, and ${MAX_HELD_CHILDREN} of one agent.`;
      throw new Fault(429, "too_many_held", `${limits} Start or discard some first.`);
    }
    await keepUploads(start, this.herd.now());
    this.waits.set(id, wait);
    await this.store.save({ start, createdAt: this.herd.now(), reason: wait.reason, afterId, ...tries });
    const held = this.find(id) as Held;
    this.changed();
    return held;
  }

  /** Starts it now, whatever it waits for. */
  spawn(id: string, agentProvider?: string): Promise<Session> {
    return this.serial.run(id, async () => {
      const start = await this.adopted(this.require(id).start);
      return this.launch({ ...start, request: this.patched(start.request, { agentProvider }) });
    });
  }

  private isOrphan({ origin: { parentId } }: Start): boolean {
    return parentId !== null && this.herd.live.get(parentId)?.record.archivedAt !== null;
  }

  /** A sub-task whose parent is archived becomes the operator's own, and is no less confined for that. */
  private async adopted(start: Start): Promise<Start> {
    if (!this.isOrphan(start)) return start;
    const parent = await this.herd.records.find(start.origin.parentId ?? "");
    const sandboxProfile = parent ? chooseProfile(this.herd, start.request, parent, false) : "autonomous";
    const inherited = parent && parent.sandboxProfile !== "trusted" ? parent.baseBranch : undefined;
    const baseBranch = start.request.baseBranch ?? inherited;
    return {
      ...start,
      request: { ...start.request, sandboxProfile, baseBranch },
      origin: { ...start.origin, parentId: null },
    };
  }

  /** `mayLoosen` is the editor's right: an edit must not inherit more than its author has. */
  edit(id: string, patch: Partial<NewTask>, mayLoosen: boolean): Promise<HeldTask> {
    return this.serial.run(id, async () => {
      const row = this.require(id);
      const request = this.patched(row.start.request, patch);
      request.repoPath = await repoAt(this.herd, request.repoPath);
      const origin = { ...row.start.origin, mayLoosen: mayLoosen && row.start.origin.mayLoosen };
      const start = { request, origin, automation: { ...row.start.automation, ...AutomationRequest.parse(patch) } };
      const { afterSession = row.start.request.afterSession } = patch;
      const afterId =
        afterSession === row.start.request.afterSession
          ? row.afterId
          : await findPredecessor(this.herd, this.isMerged, afterSession ?? "");
      for (let next = afterId; next; next = this.store.rows.get(next)?.afterId ?? null) {
        if (next === id) throw new Fault(409, "after_cycle", "That would make the task wait for itself.");
      }
      await checkStart(this.herd, start);
      await keepUploads(start, this.herd.now());
      const edited = { ...row, start, afterId, ...UNTRIED };
      await this.store.save(edited);
      this.changed();
      return this.view(edited);
    });
  }

  discard(id: string): Promise<void> {
    return this.serial.run(id, () => (this.store.rows.has(id) ? this.remove(id) : undefined));
  }

  private require(id: string): HeldRow {
    const row = this.store.rows.get(id);
    if (!row) throw new Fault(404, "held_not_found", `There is no held task ${id}.`);
    return row;
  }

  private view({ start: { request, origin }, createdAt, reason, error }: HeldRow): HeldTask {
    const wait = { reason, waitingFor: "its turn", releaseAt: null, error, ...this.waits.get(origin.id) };
    return { id: origin.id, repoPath: request.repoPath, input: request, createdAt, ...wait };
  }

  private providerOf(request: NewTask): string {
    return request.agentProvider ?? installedDefault(this.herd, agentEnvironment(this.herd.context));
  }

  /** One agent's model and effort mean nothing to another. */
  private patched(request: NewTask, { agentProvider, ...patch }: Partial<NewTask>): NewTask {
    const isOther = agentProvider !== undefined && agentProvider !== this.providerOf(request);
    return { ...request, ...(isOther && { agentProvider, model: undefined, effort: undefined }), ...patch };
  }

  private async judge(
    row: Pick<HeldRow, "start" | "afterId" | "retryAt"> & { reason: HeldRow["reason"] | null },
  ): Promise<Wait | null> {
    const { settings } = this.herd.context;
    const { request } = row.start;
    const provider = this.providerOf(request);
    const predecessor = row.afterId ? await readPredecessor(this.herd, this.isMerged, row.afterId) : null;
    const facts = {
      reason: row.reason,
      retryAt: row.retryAt,
      force: request.force ?? false,
      predecessor,
      isOrphan: this.isOrphan(row.start),
      limits: this.windows.of(provider),
      settings: {
        enabled: settings.get(holdEnabled),
        percent: settings.get(holdPercent),
        autoRelease: settings.get(autoRelease),
      },
      turnAt: (this.released.get(provider)?.at(-RELEASES_PER_TURN) ?? -Infinity) + TURN_MS,
    };
    return waitOf(facts, this.herd.now());
  }

  private async launch(start: Start): Promise<Session> {
    const { id } = start.origin;
    // It is there already if the row could not be removed last time.
    const session = (await this.herd.records.find(id)) ? await this.herd.show(id) : await startNow(this.herd, start);
    await this.remove(id);
    return session;
  }

  private async remove(id: string): Promise<void> {
    await this.store.remove(id);
    this.waits.delete(id);
    this.changed();
  }

  private changed(): void {
    this.herd.context.events.publish("held:changed", { count: this.store.rows.size });
    this.poke();
  }

  private poke(): void {
    if (this.state !== "idle" || this.store.rows.size === 0) return;
    this.state = "queued";
    inBackground(
      "Releasing held tasks",
      this.serial.run("", () => this.sweep()),
    );
  }

  private async sweep(): Promise<void> {
    if (this.state === "queued") this.state = "idle";
    let changed = false;
    let wakeAt = Infinity;
    for (const id of this.store.rows.keys()) {
      if (this.state === "stopped") return;
      const before = this.waits.get(id);
      await this.serial
        .run(id, () => this.consider(id))
        .catch((error) => log.warn("Looking at a held task failed", error));
      const wait = this.waits.get(id);
      changed ||= wait !== undefined && !Bun.deepEquals(wait, before);
      if (this.store.rows.has(id))
        wakeAt = Math.min(wakeAt, wait ? (wait.releaseAt ?? Infinity) : this.herd.now() + FIRST_RETRY_MS);
    }
    this.cancelAlarm();
    if (wakeAt < Infinity) this.cancelAlarm = alarm(this.herd.context.clock, wakeAt, () => this.poke());
    if (changed) this.changed();
  }

  private async consider(id: string): Promise<void> {
    const row = this.store.rows.get(id);
    if (!row) return;
    const wait = await this.judge(row);
    if (wait) {
      this.waits.set(id, wait);
      // That it landed is stored here, since the session that shows it is pruned in time.
      const afterId = wait.reason === "after" ? row.afterId : null;
      if (wait.reason !== row.reason || afterId !== row.afterId)
        await this.store.save({ ...row, reason: wait.reason, afterId });
      return;
    }
    this.waits.delete(id);
    try {
      await requireFreshBase(row.start);
      const { agentProvider } = await this.launch(row.start);
      const earlier = this.released.get(agentProvider)?.slice(-RELEASES_PER_TURN) ?? [];
      this.released.set(agentProvider, [...earlier, this.herd.now()]);
      await this.herd.tell(id, "released", `It had been held since ${new Date(row.createdAt).toLocaleString()}.`);
    } catch (error) {
      const reason = isPluginRefusal(error) ? "capacity" : row.reason;
      await this.store.save({ ...row, reason, afterId: null, ...this.failure(row.failures, error) });
      this.changed();
    }
  }
}
