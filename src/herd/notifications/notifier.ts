// When a notification goes out, and to whom.
import type { Context } from "../../base/context";
import { errorCode } from "../../base/errors";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import { stripControls, truncate } from "../../base/text";
import { type Devices, describeDevice, SUBSCRIPTION_GONE } from "./devices";
import { reducedPushMode } from "./settings";
import type { Category, PushPayload } from "./wire";

const COOLDOWN_MS = 2 * 60_000;
/** Presence lapses without an event, so a withheld notification looks again this often. */
const RECHECK_MS = 5000;
/** Longer than a suspended phone's presence lasts. Whoever is still present after this has really been looking. */
const SEEN_MS = 60_000;
const RETRY_MS = 30_000;
const MAX_TRIES = 4;
/** Together they keep a payload under the 4 KB that push services take. */
const TITLE_CHARS = 100;
const BODY_CHARS = 300;
const REDUCED_KINDS = new Set(["ready", "usage_limit", "extra_credits", "backup_stale"]);

export interface Message {
  title: string;
  body: string;
  /** The address in the HUD that it opens. */
  path: string;
}

export interface Notification {
  kind: string;
  /** Null reaches every device. */
  category: Category | null;
  sessionId: string | null;
  /** Asked when it is about to go out, which may be much later. Null means that it has been dealt with. */
  compose(): Message | null;
  /** How long its cause has to last. */
  afterMs?: number;
  /** It needs an answer, so it goes out once the operator leaves, however long they were present. */
  lasting?: boolean;
  /** Called once it has been sent, or there was no device to send it to. */
  told?(): Promise<unknown>;
}

interface Pending {
  notification: Notification;
  since: number;
  tries: number;
  /** The devices that have it. */
  reached: Set<string>;
  cancel(): void;
}

export class Notifier {
  private readonly pending = new Map<string, Pending>();
  private readonly sentAt = new Map<string, number>();
  private readonly serial = new Serial();

  constructor(
    private readonly context: Pick<Context, "clock" | "presence" | "settings">,
    private readonly devices: Devices,
  ) {}

  /** Takes the place of one of the same kind and session that still waits. */
  send(notification: Notification): void {
    const key = `${notification.kind} ${notification.sessionId}`;
    this.pending.get(key)?.cancel();
    const entry: Pending = { notification, since: this.context.clock.now(), tries: 0, reached: new Set(), cancel() {} };
    this.pending.set(key, entry);
    this.lookAgain(key, entry, notification.afterMs ?? 0);
  }

  /** Resolves once no message is on its way to a push service. */
  idle(): Promise<void> {
    return this.serial.idle();
  }

  async stop(): Promise<void> {
    for (const entry of this.pending.values()) entry.cancel();
    this.pending.clear();
    await this.idle();
  }

  private lookAgain(key: string, entry: Pending, ms: number): void {
    const look = async (): Promise<void> => {
      if (this.pending.get(key) !== entry) return;
      const waitMs = await this.attempt(key, entry);
      if (this.pending.get(key) !== entry) return;
      if (waitMs === null) this.pending.delete(key);
      else this.lookAgain(key, entry, waitMs);
    };
    entry.cancel = this.context.clock.after(ms, () => inBackground("Notifying", this.serial.run(key, look)));
  }

  /** Gives how long to wait before the next attempt, or null when there is none. */
  private async attempt(key: string, entry: Pending): Promise<number | null> {
    const { clock, presence, settings } = this.context;
    const { notification } = entry;
    const message = notification.compose();
    if (!message || (settings.get(reducedPushMode) && !REDUCED_KINDS.has(notification.kind))) return null;
    const now = clock.now();
    if (presence.anyoneActive()) return notification.lasting || now - entry.since < SEEN_MS ? RECHECK_MS : null;
    for (const [other, at] of this.sentAt) if (now - at >= COOLDOWN_MS) this.sentAt.delete(other);
    const lastAt = this.sentAt.get(key);
    if (lastAt !== undefined && entry.reached.size === 0) return lastAt + COOLDOWN_MS - now;

    const complete = await this.deliver(entry, payloadOf(notification, message));
    if (entry.reached.size > 0) this.sentAt.set(key, now);
    if (complete || entry.reached.size > 0) await notification.told?.();
    return complete || ++entry.tries >= MAX_TRIES ? null : RETRY_MS * entry.tries;
  }

  /** Whether every device that wants it has it. */
  private async deliver({ notification: { category }, reached }: Pending, payload: PushPayload): Promise<boolean> {
    const owed = (await this.devices.list()).filter(
      (device) => !reached.has(device.id) && (!category || describeDevice(device).categories.includes(category)),
    );
    const outcomes = owed.map(async (device) => {
      try {
        await this.devices.push(device, payload);
        reached.add(device.id);
        return true;
      } catch (error) {
        log.warn("A notification was not delivered", error);
        return errorCode(error) === SUBSCRIPTION_GONE;
      }
    });
    return (await Promise.all(outcomes)).every(Boolean);
  }
}

function payloadOf({ kind, sessionId }: Notification, { title, body, path }: Message): PushPayload {
  const plain = (text: string, max: number): string => truncate(stripControls(text).trim(), max);
  const tag = `${kind}:${sessionId ?? ""}`;
  return { title: plain(title, TITLE_CHARS), body: plain(body, BODY_CHARS), sessionId, kind, tag, path };
}
