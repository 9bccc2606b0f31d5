// A session's messages, from their arrival until the hub knows that the agent has them. Until then the hub keeps
// them too, so a crash of the server can repeat one but not lose it.
import type { MailStore } from "../../hub/client/connection";
import { type KnownClaim, keyOf, roomKeeper } from "../../hub/client/inbox";
import type { Announcement } from "../../hub/wire";

/** Enough to recognise a message in any reply that was under way while it was acknowledged. */
const FINISHED_REMEMBERED = 500;

interface Held {
  message: Announcement;
  state: "waiting" | "on-its-way" | "handed";
}

export interface Batch {
  items: Announcement[];
  /** How many more wait. */
  left: number;
}

export class SessionMail implements MailStore {
  /** Those of others. */
  claims: KnownClaim[] = [];
  private readonly held = new Map<string, Held>();
  private readonly finished = new Set<string>();

  /** `isInOutbox` tells of a message that a steer from before a restart already carries. */
  constructor(private readonly events: { arrived(): void; handed(): void; isInOutbox(key: string): boolean }) {}

  receive(messages: Announcement[]): void {
    const fresh = messages.filter((message) => !this.held.has(keyOf(message)) && !this.finished.has(keyOf(message)));
    for (const message of fresh) {
      const key = keyOf(message);
      this.held.set(key, { message, state: this.events.isInOutbox(key) ? "on-its-way" : "waiting" });
    }
    if (fresh.length > 0) this.events.arrived();
  }

  waiting(): Announcement[] {
    return this.inState("waiting").sort((one, other) => one.id - other.id);
  }

  /** Reserves as many of `messages` as fit in one handover. */
  take(messages = this.waiting()): Batch {
    const items = messages.filter(roomKeeper());
    this.mark(items.map(keyOf), "on-its-way");
    return { items, left: this.waiting().length };
  }

  /** Says whether messages that were taken have reached the agent. */
  settle(keys: string[], handed: boolean): void {
    this.mark(keys, handed ? "handed" : "waiting");
    if (handed) this.events.handed();
  }

  have(): number[] {
    return [...this.held.values()].map(({ message }) => message.id);
  }

  handed(): Announcement[] {
    return this.inState("handed");
  }

  acknowledged(messages: Announcement[]): void {
    for (const key of messages.map(keyOf)) {
      this.held.delete(key);
      this.finished.add(key);
    }
    for (const key of this.finished) if (this.finished.size > FINISHED_REMEMBERED) this.finished.delete(key);
  }

  forgetSession(): void {
    this.held.clear();
  }

  showClaims(claims: KnownClaim[]): void {
    this.claims = claims;
  }

  private inState(state: Held["state"]): Announcement[] {
    return [...this.held.values()].filter((held) => held.state === state).map(({ message }) => message);
  }

  private mark(keys: string[], state: Held["state"]): void {
    for (const held of keys.flatMap((key) => this.held.get(key) ?? [])) held.state = state;
  }
}
