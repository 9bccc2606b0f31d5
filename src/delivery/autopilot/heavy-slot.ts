import type { EventBus } from "../../base/events";
import type { PullDriver } from "../pulls/driver";

/** An agent that waits for the heavy-check slot has ended its turn, and is steered when its place comes up. */
export function standAsideForSlot(events: EventBus, driver: PullDriver): void {
  let waiting = new Set<string | null>();
  driver.claims.unshift((id) =>
    waiting.has(id) ? { covers: "all", reason: "The agent waits for the heavy-check slot." } : null,
  );
  events.on("heavyslot:status", ({ jobs }) => {
    const before = waiting;
    waiting = new Set(
      jobs.filter(({ state }) => state === "queued" || state === "offered").map((job) => job.sessionId),
    );
    for (const id of waiting.symmetricDifference(before)) if (id) driver.poke(id);
  });
}
