// Whether a held task may start.
import type { ProviderLimits } from "../usage/wire";
import type { HeldTask } from "./wire";

export interface Predecessor {
  /** Its designation, or how else to name it. */
  name: string;
  /** `abandoned`: archived or discarded without landing. */
  state: "open" | "landed" | "abandoned";
}

export interface HoldFacts {
  /** What it was last held for. Null for a new task. */
  reason: HeldTask["reason"] | null;
  force: boolean;
  predecessor: Predecessor | null;
  /** A sub-task whose parent is archived. */
  isOrphan: boolean;
  /** Of the task's own agent. */
  limits: ProviderLimits;
  settings: { enabled: boolean; percent: number; autoRelease: boolean };
  /** After a start that failed. */
  retryAt: number;
  /** When the next task may follow those that were just released. */
  turnAt: number;
}

export type Wait = Pick<HeldTask, "reason" | "waitingFor" | "releaseAt"> & { error?: string };

/** Null lets it start. */
export function waitOf(facts: HoldFacts, now: number): Wait | null {
  const { predecessor, settings, limits, reason, retryAt, turnAt } = facts;
  if (reason && facts.isOrphan) {
    return { reason, waitingFor: "you", releaseAt: null, error: "The session that asked for it is archived." };
  }
  if (predecessor && predecessor.state !== "landed") {
    const wait = { reason: "after", waitingFor: `${predecessor.name} to land`, releaseAt: null } as const;
    if (predecessor.state === "open") return wait;
    return { ...wait, waitingFor: "you", error: `${predecessor.name} ended without landing.` };
  }
  if (settings.enabled && !facts.force) {
    const high = [limits.session5h, limits.week].filter((window) => window && window.pct >= settings.percent);
    const byHand = { reason: "usage", waitingFor: "you, as auto-release is off", releaseAt: null } as const;
    if (high.length > 0) {
      const releaseAt = Math.max(...high.map((window) => window?.resetAt ?? 0)) || null;
      const waitingFor = `${limits.provider} usage to fall below ${settings.percent}%`;
      return settings.autoRelease ? { reason: "usage", waitingFor, releaseAt } : byHand;
    }
    if (reason === "usage" && !settings.autoRelease) return byHand;
    if (reason === "usage" && turnAt > Math.max(now, retryAt))
      return { reason, waitingFor: "its turn", releaseAt: turnAt };
  }
  return reason && retryAt > now ? { reason, waitingFor: "another try", releaseAt: retryAt } : null;
}
