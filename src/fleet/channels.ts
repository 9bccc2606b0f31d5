// A socket between two machines, over core NATS: ordered, with flow control, and closed when either end is lost.
import type { Msg } from "@nats-io/transport-node";
import { log } from "../base/log";
import type { Socket } from "../base/routes";
import type { Link } from "./broker";
import { subjects } from "./subjects";

/** A message's first byte. A PART is continued by the next message. */
const [OPEN, ACCEPT, TEXT, BYTES, PART, READ, CLOSE] = [0, 1, 2, 3, 4, 5, 6];
/** Small enough that another channel's keystroke never waits long behind one. */
const PART_BYTES = 128 * 1024;
/** A reader reports after this much, so keystrokes cause no reports. */
const REPORT_BYTES = 64 * 1024;

export const CLOSE_DONE = 1000;
export const CLOSE_LOST = 1013;
const CLOSE_FAILED = 1011;

export interface ChannelHandler {
  message?(data: string | Buffer): void;
  drain?(): void;
  close?(code: number, reason: string): void;
  /** While true, the sender is not told that more was read. Call `resume` when it may have changed. */
  isFull?(): boolean;
}

export class Channel implements Socket {
  handler: ChannelHandler = {};
  /** The connection of the other machine that this belongs to. Null until that has answered. */
  run: string | null = null;
  isOpen = true;
  private unreadBytes = 0;
  private unreportedBytes = 0;
  private parts: Buffer[] = [];

  constructor(
    readonly machine: string,
    private readonly post: (kind: number, body: string | Uint8Array) => void,
    private readonly forget: () => void,
  ) {}

  send(data: string | Bun.BufferSource): number {
    if (!this.isOpen) return 0;
    let rest = typeof data === "string" ? Buffer.from(data) : (data as Uint8Array);
    const { length } = rest;
    this.unreadBytes += length;
    for (; rest.length > PART_BYTES; rest = rest.subarray(PART_BYTES)) this.post(PART, rest.subarray(0, PART_BYTES));
    this.post(typeof data === "string" ? TEXT : BYTES, rest);
    return length;
  }

  getBufferedAmount(): number {
    return this.unreadBytes;
  }

  resume(): void {
    if (!this.isOpen || this.unreportedBytes < REPORT_BYTES || this.handler.isFull?.()) return;
    this.post(READ, String(this.unreportedBytes));
    this.unreportedBytes = 0;
  }

  close(code = CLOSE_DONE, reason = ""): void {
    if (this.isOpen) this.post(CLOSE, JSON.stringify([code, reason]));
    this.closed(code, reason);
  }

  closed(code: number, reason: string): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.forget();
    this.handler.close?.(code, reason);
  }

  receive(kind: number | undefined, body: Buffer): void {
    if (kind === ACCEPT) this.run = body.toString();
    else if (kind === CLOSE) this.closed(...(JSON.parse(body.toString()) as [number, string]));
    else if (kind === PART) this.parts.push(body);
    else if (kind === READ) {
      this.unreadBytes -= Number(body.toString());
      this.handler.drain?.();
    } else {
      const whole = this.parts.length > 0 ? Buffer.concat([...this.parts.splice(0), body]) : body;
      this.unreportedBytes += whole.length;
      this.handler.message?.(kind === TEXT ? whole.toString() : whole);
      this.resume();
    }
  }
}

export class Channels {
  private readonly channels = new Map<string, Channel>();

  /** `accept` sets the handler of a channel that another machine opened. */
  constructor(
    private readonly link: Link,
    private readonly accept: (channel: Channel) => void,
  ) {
    link.nats.subscribe(subjects.channel(link.name, "*", "*"), {
      callback: (error, message) => (error ? void link.nats.close() : this.receive(message)),
    });
    void link.nats.closed().then(() => this.closeWhere(() => true));
  }

  open(machine: string): Channel {
    const id = crypto.randomUUID();
    this.post(machine, id, OPEN, this.link.run);
    return this.add(machine, id);
  }

  /** Closes the channels to a machine, but for those of its connection `keptRun`. */
  lose(machine: string, keptRun?: string): void {
    this.closeWhere((it) => it.machine === machine && !(keptRun && [keptRun, null].includes(it.run)));
  }

  private closeWhere(isLost: (channel: Channel) => boolean): void {
    for (const channel of this.channels.values()) if (isLost(channel)) channel.close(CLOSE_LOST, "disconnected");
  }

  private add(machine: string, id: string): Channel {
    const key = `${machine}.${id}`;
    const post = (kind: number, body: string | Uint8Array): void => this.post(machine, id, kind, body);
    const channel = new Channel(machine, post, () => this.channels.delete(key));
    this.channels.set(key, channel);
    return channel;
  }

  private post(machine: string, id: string, kind: number, body: string | Uint8Array): void {
    const { nats, name } = this.link;
    if (nats.isClosed()) return;
    const data = Buffer.concat([Buffer.of(kind), typeof body === "string" ? Buffer.from(body) : body]);
    // If nobody listens, the broker says so with an empty message to `reply`.
    nats.publish(subjects.channel(machine, name, id), data, { reply: subjects.channel(name, machine, id) });
  }

  private receive({ subject, data }: Msg): void {
    const [machine = "", id = ""] = subject.split(".").slice(-2);
    const channel = this.channels.get(`${machine}.${id}`);
    if (data.length === 0) return channel?.closed(CLOSE_LOST, "disconnected");
    const [kind, body] = [data[0], Buffer.from(data.buffer, data.byteOffset + 1, data.length - 1)];
    try {
      if (channel) channel.receive(kind, body);
      else if (kind === OPEN) {
        const opened = this.add(machine, id);
        opened.run = body.toString();
        this.post(machine, id, ACCEPT, this.link.run);
        this.accept(opened);
      } else if (kind !== CLOSE) this.post(machine, id, CLOSE, JSON.stringify([CLOSE_LOST, "disconnected"]));
    } catch (error) {
      log.warn(`A channel to ${machine} failed`, error);
      channel?.close(CLOSE_FAILED);
    }
  }
}
