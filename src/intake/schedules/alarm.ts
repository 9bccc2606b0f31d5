import type { Clock } from "../../base/clock";

/** Timers stand still while a machine sleeps, and the time of day may be set, so a long wait is made in steps. */
const STEP_MS = 60_000;

/** Calls `fire` once the clock shows `at`, and returns what cancels that. */
export function alarm(clock: Clock, at: number, fire: () => void): () => void {
  const wait = (): (() => void) =>
    clock.after(Math.min(at - clock.now(), STEP_MS), () => {
      if (clock.now() >= at) fire();
      else cancel = wait();
    });
  let cancel = wait();
  return () => cancel();
}
