import { createHash } from "node:crypto";

/** Since when something, named by `key`, has been so. */
export interface Timer {
  key: string;
  since: number;
}

/** What is remembered of one PR between ticks. Plain JSON. */
export interface Memory {
  /** An item's id, and the digest of its text when it was last shown. */
  seen: Record<string, string>;
  /** How often a thread was delivered with the same text. */
  attempts: Record<string, { digest: string; count: number }>;
  ready: Timer | null;
  stall: Timer | null;
  receipt: { evidence: string; baseOid: string } | null;
}

/** `seen` and `attempts` are merged by id; the rest is replaced. */
export type MemoryChange = Partial<Memory>;

export function emptyMemory(): Memory {
  return { seen: {}, attempts: {}, ready: null, stall: null, receipt: null };
}

export function remember(memory: Memory, ...changes: MemoryChange[]): Memory {
  const next = { ...memory, seen: { ...memory.seen }, attempts: { ...memory.attempts } };
  for (const { seen, attempts, ...rest } of changes) {
    Object.assign(next.seen, seen);
    Object.assign(next.attempts, attempts);
    Object.assign(next, rest);
  }
  return next;
}

/** Keeps a timer that runs for `key`, and otherwise starts one. A start in the future means the clock was set back. */
export function runTimer(timer: Timer | null, key: string, now: number): Timer {
  return timer?.key === key && timer.since <= now ? timer : { key, since: now };
}

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 22);
}
