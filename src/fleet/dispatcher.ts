// The sender's side of a task. It is stored first, put into the stream, and kept until its claim tells what became of it.
import { KvWatchInclude } from "@nats-io/kv";
import type { Context } from "../base/context";
import { errorCode, errorMessage, Fault } from "../base/errors";
import { Serial } from "../base/serial";
import type { Host, Started } from "../herd/wire";
import { keepUploads } from "../intake/admission/check";
import { createOrRead, type Link, read } from "./broker";
import type { Claim, Refusal, Task } from "./protocol";
import type { Roster } from "./roster";
import { claimKey, subjects } from "./subjects";
import type { RemoteDispatch } from "./wire";

/** How long a caller waits for a connected machine to start the task, before it is told that the task waits. */
const ANSWER_MS = 30_000;
const KEPT_MS = 30 * 24 * 3600_000;

const WITHDRAWN: Refusal = { code: "dispatch_canceled", message: "It was taken back from that machine.", details: {} };

export interface Sent {
  task: Task;
  host: Host;
  createdAt: number;
  /** False only while no copy of it can be at the broker. */
  mayHaveLeft: boolean;
  refusal: Refusal | null;
  /** Without the prompt, which the task has. */
  started: Started | null;
}

export interface DispatcherPorts {
  link(): Link | null;
  isConnected(host: Host): boolean;
  /** A task was refused after its caller had been told that it waits. */
  refused(sent: Sent): void;
}

export class Dispatcher {
  /** Those that wait or were refused. */
  private readonly open = new Map<string, Sent>();
  /** The tickets that the stream has taken, by machine, since the broker or that machine last came back. */
  private readonly posted = new Map<string, Set<string>>();
  private readonly callers = new Map<string, (refusal?: Refusal) => void>();
  private readonly serial = new Serial();

  constructor(
    private readonly context: Context,
    private readonly roster: Roster,
    private readonly ports: DispatcherPorts,
  ) {}

  async load(): Promise<void> {
    const { db, clock } = this.context;
    await db
      .deleteFrom("fleet_dispatches")
      .where("deliveredAt", "<", clock.now() - KEPT_MS)
      .execute();
    const rows = await db.selectFrom("fleet_dispatches").selectAll().where("deliveredAt", "is", null).execute();
    for (const { id, facts } of rows) this.open.set(id, JSON.parse(facts));
    await this.keepUploads();
  }

  /** An upload expires after a day, and a machine may be away for longer. */
  async keepUploads(): Promise<void> {
    await Promise.all([...this.open.values()].map(({ task }) => keepUploads(task, this.context.clock.now())));
  }

  list(): RemoteDispatch[] {
    return [...this.open.values()].map(({ task: { id, request }, host, refusal, createdAt }) => {
      const state = refusal ? "refused" : "waiting";
      const { repoPath, prompt } = request;
      return { id, state, reason: refusal?.message ?? null, host, repoPath, prompt, createdAt };
    });
  }

  waitingFor(name: string): Sent[] {
    return [...this.open.values()].filter(({ host, refusal }) => host.name === name && !refusal);
  }

  get(id: string): Sent {
    const sent = this.open.get(id);
    if (sent) return sent;
    if (this.roster.owners.has(id)) throw arrived(this.roster.owners.get(id)?.name ?? "");
    throw new Fault(404, "dispatch_not_found", `No task ${id} waits for a machine.`);
  }

  /** What became of a task. Null if it was never sent, or was cancelled. */
  async find(id: string): Promise<Started | null> {
    const stored = this.context.db.selectFrom("fleet_dispatches").select("facts").where("id", "=", id);
    const sent: Sent | null = this.open.get(id) ?? JSON.parse((await stored.executeTakeFirst())?.facts ?? "null");
    if (!sent) return null;
    const { host, started, task } = sent;
    const mirror = this.roster.mirrors.get(host.name);
    const session = mirror?.sessions.get(id);
    if (session) return session;
    if (!started) return { held: true, id, count: this.open.size, host, waiting: true };
    if ("held" in started) return { ...started, host };
    const whole = { ...started, prompt: task.request.prompt };
    return mirror?.show(whole) ?? whole;
  }

  /** A refusal that comes while the caller waits is thrown, and leaves nothing stored. */
  async send(task: Task, host: Host): Promise<Started> {
    const sent = { task, host, createdAt: this.context.clock.now(), mayHaveLeft: false, refusal: null, started: null };
    // At once, so that the next placement counts it.
    this.open.set(task.id, sent);
    await this.serial
      .run(task.id, () => this.save(sent))
      .catch((error: unknown) => {
        this.open.delete(task.id);
        throw error;
      });
    return this.deliver(sent, true);
  }

  async redirect(id: string, host: Host): Promise<Started> {
    const moved = await this.serial.run(id, async () => {
      const sent = await this.withdraw(id);
      const task = { ...sent.task, ticket: `${id}-${crypto.randomUUID()}`, instanceId: host.instanceId };
      return this.save({ ...sent, task, host, mayHaveLeft: false, refusal: null });
    });
    return this.deliver(moved, false);
  }

  cancel(id: string): Promise<void> {
    return this.serial.run(id, async () => {
      await this.withdraw(id);
      await this.remove(id);
      this.callers.get(id)?.(WITHDRAWN);
    });
  }

  /** Runs until the connection ends. */
  async run(link: Link): Promise<void> {
    const key = claimKey(link.name, "*", "*");
    const claims = await link.claims.watch({ key, include: KvWatchInclude.UpdatesOnly });
    this.posted.clear();
    void this.post();
    for await (const entry of claims) {
      const ticket = entry.key.split(".")[2] ?? "";
      const id = ticket.slice(0, UUID_CHARS);
      if (entry.operation !== "PUT") continue;
      const settle = (): unknown =>
        this.open.get(id)?.task.ticket === ticket && this.settle(this.get(id), entry.json());
      // If the outcome cannot be stored, the next `post` reads the claim again.
      this.serial.run(id, settle).catch(() => this.posted.clear());
    }
  }

  /** Puts each task that waits into the stream. One that fails is put in at the next call. */
  async post(ids: Iterable<string> = this.open.keys()): Promise<void> {
    await Promise.allSettled([...ids].map((id) => this.serial.run(id, () => this.postOne(id))));
  }

  /** A task may have expired from the stream while its machine was away, and no answer comes from one that has left. */
  machineChanged(name: string): void {
    this.posted.delete(name);
    for (const { task, host } of this.waitingFor(name)) {
      if (this.ports.isConnected(host)) void this.post([task.id]);
      else this.callers.get(task.id)?.();
    }
  }

  releaseCallers(): void {
    for (const answer of this.callers.values()) answer();
  }

  idle(): Promise<void> {
    return this.serial.idle();
  }

  private async deliver({ task: { id }, host }: Sent, isNew: boolean): Promise<Started> {
    const { promise, resolve } = Promise.withResolvers<Refusal | undefined>();
    this.callers.get(id)?.();
    this.callers.set(id, resolve);
    const cancel = this.context.clock.after(ANSWER_MS, () => resolve(undefined));
    void this.post([id]).then(() => this.ports.isConnected(host) || resolve(undefined));
    const refusal = await promise;
    cancel();
    if (this.callers.get(id) === resolve) this.callers.delete(id);
    if (refusal && isNew) await this.serial.run(id, () => this.remove(id));
    const started = refusal ? null : await this.find(id);
    if (started) return started;
    const { code, message, details } = refusal ?? WITHDRAWN;
    throw new Fault(code === WITHDRAWN.code ? 409 : 422, code, message, { details });
  }

  private async postOne(id: string): Promise<void> {
    const [link, sent] = [this.ports.link(), this.open.get(id)];
    if (!link || !sent || sent.refusal) return;
    const { task, host } = sent;
    const posted = this.posted.get(host.name) ?? new Set();
    this.posted.set(host.name, posted);
    if (posted.has(task.ticket)) return;
    if (!sent.mayHaveLeft) await this.save({ ...sent, mayHaveLeft: true });
    else if (await this.settle(sent, await read<Claim>(link.claims, keyOf(link, sent)))) return;
    await link.stream.publish(subjects.task(host.name, link.name), JSON.stringify(task), { msgID: task.ticket });
    posted.add(task.ticket);
  }

  /** Makes sure that the machine will never start the task, or throws. */
  private async withdraw(id: string): Promise<Sent> {
    const [link, sent] = [this.ports.link(), this.get(id)];
    if (sent.refusal || !sent.mayHaveLeft) return sent;
    try {
      if (!link) throw new Error("it cannot be reached");
      const claim = await createOrRead<Claim>(link.claims, keyOf(link, sent), { state: "withdrawn" });
      if (claim.state === "withdrawn" || claim.state === "refused") return sent;
      throw arrived(sent.host.name);
    } catch (error) {
      if (errorCode(error) === "dispatch_arrived") throw error;
      const message = `Only the broker knows whether ${sent.host.name} has taken the task, and asking it failed (${errorMessage(error)}).`;
      throw new Fault(504, "remote_dispatch_unknown", message);
    }
  }

  /** True if the claim ends the wait. */
  private async settle(sent: Sent, claim: Claim | null): Promise<boolean> {
    if (!claim || claim.state === "taken") return false;
    if (sent.refusal) return true;
    const started = claim.state === "started" ? claim.started : null;
    const refusal = claim.state === "refused" ? claim.refusal : started ? null : WITHDRAWN;
    const settled = await this.save({ ...sent, started, refusal });
    this.posted.get(sent.host.name)?.delete(sent.task.ticket);
    const answer = this.callers.get(sent.task.id);
    if (answer) answer(refusal ?? undefined);
    else if (refusal) this.ports.refused(settled);
    return true;
  }

  private async save(sent: Sent): Promise<Sent> {
    const { db, clock } = this.context;
    const { id } = sent.task;
    const row = { id, facts: JSON.stringify(sent), deliveredAt: sent.started ? clock.now() : null };
    await db.replaceInto("fleet_dispatches").values(row).execute();
    if (sent.started) this.open.delete(id);
    else this.open.set(id, sent);
    this.announce();
    return sent;
  }

  private async remove(id: string): Promise<void> {
    await this.context.db.deleteFrom("fleet_dispatches").where("id", "=", id).execute();
    this.open.delete(id);
    this.announce();
  }

  private announce(): void {
    this.context.events.publish("remote-dispatches:changed", { count: this.open.size });
  }
}

/** A ticket starts with its task's id. */
const UUID_CHARS = 36;

const keyOf = (link: Link, { host, task }: Sent): string => claimKey(link.name, host.name, task.ticket);

function arrived(name: string): Fault {
  return new Fault(409, "dispatch_arrived", `${name} has already taken that task. Archive its session instead.`);
}
