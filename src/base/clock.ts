/** Time as rules see it, so that tests can move it by hand (test/support/clock.ts). */
export interface Clock {
  now(): number;
  /** Calls `fire` once after `ms`, and returns what cancels that. */
  after(ms: number, fire: () => void): () => void;
}

/** A longer delay overflows setTimeout, which then fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, fire) {
    let timer: ReturnType<typeof setTimeout>;
    const arm = (left: number): void => {
      timer = left > MAX_TIMEOUT_MS ? setTimeout(arm, MAX_TIMEOUT_MS, left - MAX_TIMEOUT_MS) : setTimeout(fire, left);
    };
    arm(Math.max(0, ms));
    return () => clearTimeout(timer);
  },
};

/** Calls `fire` every `ms`, and returns what stops that. */
export function every(clock: Clock, ms: number, fire: () => void): () => void {
  const tick = (): void => {
    cancel = clock.after(ms, tick);
    fire();
  };
  let cancel = clock.after(ms, tick);
  return () => cancel();
}

export function pause(clock: Clock, ms: number): Promise<void> {
  return ms > 0 ? new Promise((resolve) => clock.after(ms, resolve)) : Promise.resolve();
}
