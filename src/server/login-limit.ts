import type { Clock } from "../base/clock";
import { Fault } from "../base/errors";

/** Room for typing mistakes, and none for guessing. */
const MAX_ATTEMPTS = 10;
const WINDOW_MS = 5 * 60_000;

/** Limits password attempts by the address that they come from. */
export class LoginLimit {
  private readonly windows = new Map<string, { endsAt: number; attempts: number }>();

  constructor(private readonly clock: Clock) {}

  /** Called before the password is checked, so that attempts made in parallel count too. */
  attempt(address: string): void {
    const now = this.clock.now();
    for (const [key, { endsAt }] of this.windows) if (endsAt <= now) this.windows.delete(key);
    const window = this.windows.get(address) ?? { endsAt: now + WINDOW_MS, attempts: 0 };
    this.windows.set(address, window);
    if (++window.attempts <= MAX_ATTEMPTS) return;
    const retryAfter = Math.ceil((window.endsAt - now) / 1000);
    const message = `Too many wrong passwords. Try again in ${retryAfter} s.`;
    throw new Fault(429, "rate_limited", message, { details: { retryAfter } });
  }

  succeeded(address: string): void {
    this.windows.delete(address);
  }
}
