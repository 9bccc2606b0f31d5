import type { Clock } from "./clock";

/** A suspended phone keeps its socket open, so an active viewer has to say so again within this time. */
const LAPSE_MS = 45_000;

/** Whether a person is looking at the HUD right now. */
export class Presence {
  private readonly activeAt = new Map<object, number>();

  constructor(private readonly clock: Clock) {}

  report(viewer: object, active: boolean): void {
    if (active) this.activeAt.set(viewer, this.clock.now());
    else this.activeAt.delete(viewer);
  }

  anyoneActive(): boolean {
    return [...this.activeAt.values()].some((at) => this.clock.now() - at < LAPSE_MS);
  }
}
