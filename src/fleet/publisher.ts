// Tells the fleet of this machine's sessions: each change as it happens, and all of them to whoever asks.
import type { EventBus, Frame } from "../base/events";
import { log } from "../base/log";
import { Serial } from "../base/serial";
import type { Session } from "../herd/wire";
import type { Link } from "./broker";
import type { Beat, Facts, Position, Profile, Snapshot, Update } from "./protocol";
import { MAX_PAYLOAD_BYTES, subjects } from "./subjects";
import type { Load } from "./wire";

/** A preview's port means nothing on another machine. */
const MIRRORED_EVENTS = /^(session:(?!preview)|queue:update$)/;
/** A working agent causes these many times a second, and no fact depends on them. */
const PROGRESS_EVENTS = /^session:(changed|activity|subagents|messages|edited|timeline|checkpoint)$/;

export interface Source {
  events: EventBus;
  heartbeatMs: number;
  profile(): Profile;
  load(): Load;
  sessions(): Session[];
  facts(): Promise<Facts>;
}

export class Publisher {
  private readonly serial = new Serial();
  private readonly position: Position;
  private frames: Frame[] = [];
  /** As of `position`. */
  private facts: Facts = {};

  constructor(
    private readonly link: Link,
    private readonly source: Source,
  ) {
    this.position = { run: link.run, count: 0 };
    const release = source.events.subscribe((frame) => {
      if (MIRRORED_EVENTS.test(frame.event) && this.frames.push(frame) === 1) void this.flush();
    });
    void link.nats.closed().then(release);
  }

  /** Resolves once every event so far is on its way. */
  flush(): Promise<void> {
    return this.serial
      .run("", () => this.publish(false))
      .catch((error: unknown) => {
        // The others then find that they have missed an update, and ask for a snapshot.
        this.position.count++;
        if (!this.link.nats.isClosed()) log.warn("Telling the fleet of a change failed", error);
      });
  }

  snapshot(): Promise<Snapshot> {
    return this.serial.run("", async () => {
      await this.publish(true);
      return { ...this.position, profile: this.source.profile(), sessions: this.source.sessions(), facts: this.facts };
    });
  }

  async putProfile(): Promise<void> {
    await this.link.machines.put(`${this.link.name}.profile`, JSON.stringify(this.source.profile()));
  }

  async beat(left = false): Promise<void> {
    const beat: Beat = { ...this.source.load(), ...this.position, everyMs: this.source.heartbeatMs, left };
    await this.link.machines.put(`${this.link.name}.beat`, JSON.stringify(beat));
  }

  private async publish(readsFacts: boolean): Promise<void> {
    const frames = this.frames.splice(0);
    const before = this.facts;
    if (readsFacts || frames.some(({ event }) => !PROGRESS_EVENTS.test(event))) this.facts = await this.source.facts();
    const facts = changedFacts(before, this.facts);
    if (frames.length === 0 && Object.keys(facts).length === 0) return;
    if (this.post({ frames, facts })) return;
    // It is too large for one message. The gap sends the others for a snapshot, which may have any size.
    this.post({ frames: [], facts: {} });
  }

  private post(change: Pick<Update, "frames" | "facts">): boolean {
    this.position.count++;
    const data = Buffer.from(JSON.stringify({ ...this.position, ...change } satisfies Update));
    if (data.length <= MAX_PAYLOAD_BYTES) this.link.nats.publish(subjects.state(this.link.name), data);
    return data.length <= MAX_PAYLOAD_BYTES;
  }
}

export function changedFacts(before: Facts, after: Facts): Facts {
  const changed: Facts = {};
  if (before === after) return changed;
  for (const route of Object.keys({ ...before, ...after })) {
    for (const id of Object.keys({ ...before[route], ...after[route] })) {
      const value = after[route]?.[id] ?? null;
      if (!Bun.deepEquals(before[route]?.[id] ?? null, value)) (changed[route] ??= {})[id] = value;
    }
  }
  return changed;
}
