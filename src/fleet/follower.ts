// Keeps the roster current over one connection. A machine is connected while its updates follow a snapshot with no gap.
import type { KvWatchEntry } from "@nats-io/kv";
import type { Clock } from "../base/clock";
import { errorCode } from "../base/errors";
import { log } from "../base/log";
import type { Link } from "./broker";
import { call } from "./calls";
import type { Channels } from "./channels";
import { Beat, type Position, Profile, type Snapshot, type Update } from "./protocol";
import type { Roster } from "./roster";
import { heartbeatMs } from "./settings";
import { subjects } from "./subjects";

const SNAPSHOT_TIMEOUT_MS = 30_000;
/** A machine that is only busy gets this long to show that it is there. One that has left the broker takes no time. */
const PING_TIMEOUT_MS = 10_000;
const MISSED_BEATS = 2;

interface Trail {
  position: Position | null;
  /** What arrives while a snapshot is being read. */
  backlog: Update[] | null;
  /** How often it reports. */
  everyMs: number;
  cancelWatch(): void;
}

export class Follower {
  private readonly trails = new Map<string, Trail>();

  constructor(
    private readonly link: Link,
    private readonly channels: Channels,
    private readonly roster: Roster,
    private readonly clock: Clock,
  ) {}

  /** Runs until the connection ends. */
  async run(): Promise<void> {
    const { nats, machines } = this.link;
    nats.subscribe(subjects.state("*"), {
      callback: (error, message) => {
        if (error) void nats.close();
        else this.hear(message.subject.split(".")[2], (name) => this.update(name, message.json()));
      },
    });
    for await (const entry of await machines.watch()) {
      this.hear(entry.key.split(".")[0], (name) => this.record(name, entry));
    }
  }

  stop(): void {
    for (const trail of this.trails.values()) trail.cancelWatch();
    for (const mirror of this.roster.mirrors.values()) this.roster.setConnection(mirror, "disconnected");
  }

  private hear(name: string | undefined, take: (name: string) => void): void {
    if (!name || name === this.link.name || this.link.nats.isClosed()) return;
    try {
      take(name);
    } catch (error) {
      log.warn(`${name} sent something that this Shepherd cannot read`, error);
    }
  }

  private trail(name: string): Trail {
    const trail = this.trails.get(name) ?? {
      position: null,
      backlog: null,
      everyMs: heartbeatMs.default,
      cancelWatch() {},
    };
    this.trails.set(name, trail);
    return trail;
  }

  private record(name: string, entry: KvWatchEntry): void {
    if (entry.operation !== "PUT") return;
    if (entry.key.endsWith(".profile")) {
      return void this.roster.learn({ ...Profile.parse(entry.json()), name }, entry.created.getTime());
    }
    const { run, count, everyMs, left, ...load } = Beat.parse(entry.json());
    const trail = this.trail(name);
    const { position } = trail;
    trail.everyMs = everyMs;
    const mirror = this.roster.mirrors.get(name);
    if (mirror) mirror.load = load;
    if (left) return this.lose(name);
    this.watch(name);
    if (position?.run !== run || position.count < count) void this.synchronise(name);
  }

  private update(name: string, update: Update): void {
    const trail = this.trail(name);
    if (trail.backlog) return void trail.backlog.push(update);
    const { position } = trail;
    const mirror = this.roster.mirrors.get(name);
    if (position?.run === update.run && update.count <= position.count) return;
    if (!mirror || position?.run !== update.run || update.count > position.count + 1)
      return void this.synchronise(name);
    position.count = update.count;
    mirror.apply(update);
    if (update.frames.some(({ event }) => event === "session:new" || event === "session:archived")) {
      this.roster.saveSoon(mirror);
    }
  }

  private async synchronise(name: string): Promise<void> {
    const trail = this.trail(name);
    if (trail.backlog) return;
    const backlog: Update[] = (trail.backlog = []);
    try {
      const answer = await call(this.channels.open(name), "snapshot", null, AbortSignal.timeout(SNAPSHOT_TIMEOUT_MS));
      const { run, count, profile, ...seen } = (await answer.json()) as Snapshot;
      if (this.link.nats.isClosed()) return;
      trail.position = { run, count };
      this.channels.lose(name, run);
      const mirror = this.roster.learn({ ...Profile.parse(profile), name }, this.clock.now());
      this.roster.setConnection(mirror, "connected", seen);
      // An update can bring back a machine that was lost, and no heartbeat need follow.
      this.watch(name);
    } catch (error) {
      if (errorCode(error) !== "remote_answer_lost") log.warn(`Reading the sessions of ${name} failed`, error);
      return this.lose(name);
    } finally {
      trail.backlog = null;
    }
    for (const update of backlog)
      if (update.run === trail.position.run) this.hear(name, () => this.update(name, update));
  }

  private watch(name: string): void {
    const trail = this.trail(name);
    trail.cancelWatch();
    let isCurrent = true;
    let cancel = this.clock.after(MISSED_BEATS * trail.everyMs, () => {
      const unanswered = new AbortController();
      cancel = this.clock.after(PING_TIMEOUT_MS, () => unanswered.abort());
      call(this.channels.open(name), "ping", null, unanswered.signal).then(
        () => isCurrent && this.watch(name),
        () => isCurrent && this.lose(name),
      );
    });
    trail.cancelWatch = () => {
      isCurrent = false;
      cancel();
    };
  }

  private lose(name: string): void {
    if (this.link.nats.isClosed()) return;
    const trail = this.trail(name);
    trail.position = null;
    trail.cancelWatch();
    this.channels.lose(name);
    const mirror = this.roster.mirrors.get(name);
    if (mirror) this.roster.setConnection(mirror, "disconnected");
  }
}
