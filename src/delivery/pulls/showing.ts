// Keeps what clients have been told of each session's pull request, and tells them what changes.
import type { Herd } from "../../herd/herd";
import type { Overlay } from "../holds";
import type { PullDriver } from "./driver";
import { overlays, prDetail } from "./view";
import { PrDetail } from "./wire";

interface Shown extends PrDetail {
  overlays: Overlay[];
  pilot: { paused: boolean; complete: boolean; question: string | null; enabled: boolean };
  ready: boolean;
  manualSteps: { id: string; text: string; postMerge: boolean }[];
}

export class Showing {
  readonly sessions = new Map<string, Shown>();

  constructor(
    private readonly herd: Herd,
    private readonly driver: PullDriver,
  ) {}

  update(id: string): void {
    const entry = this.driver.entries.get(id);
    const facts = entry?.facts();
    if (!entry || !facts?.session) return void this.sessions.delete(id);
    const { autopilotPaused: paused, autopilotComplete: complete, autopilotQuestion: question } = facts.session;
    const before = this.sessions.get(id);
    const now: Shown = {
      ...prDetail(facts, entry.waiting),
      overlays: overlays(facts, entry.waiting),
      pilot: { paused, complete, question, enabled: facts.policy.autopilot },
      ready: facts.session.readyToMerge,
      manualSteps: facts.session.manualSteps,
    };
    this.sessions.set(id, now);

    const differs = (...keys: (keyof Shown)[]): boolean =>
      keys.some((key) => (before ? !Bun.deepEquals(before[key], now[key]) : false));
    const { events } = this.herd.context;
    if (before ? differs("pr") : now.pr) events.publish("session:git", { id, git: now.pr });
    if (before ? differs("verdict") : now.verdict) events.publish("session:review", { id, review: now.verdict });
    if (differs("reviewing")) events.publish("session:reviewing", { id, reviewing: now.reviewing });
    if (differs(...PrDetail.keyof().options)) events.publish("session:pr-detail", { id });
    if (differs("pilot")) events.publish("session:autopilot", { id, ...now.pilot });
    if (differs("ready")) events.publish("session:ready", { id, ready: now.ready });
    if (differs("manualSteps")) events.publish("session:manual-steps", { id, manualSteps: now.manualSteps });
    const session = this.herd.findLive(id);
    if (session && (!before || differs("overlays", "waiting"))) this.herd.publish(session);
  }

  /** By session id, for those that have one. */
  all<Key extends "pr" | "verdict">(key: Key): Record<string, NonNullable<Shown[Key]>> {
    return Object.fromEntries([...this.sessions].flatMap(([id, shown]) => (shown[key] ? [[id, shown[key]]] : [])));
  }
}
