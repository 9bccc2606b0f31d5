// Keeps the hubs' view of the herd true: a session is live there while its agent runs, and gone once it is archived.
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import { hubRules } from "../../hub/settings";
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import { introduce, Member } from "./member";
import type { Radar } from "./radar/radar";
import type { Venues } from "./venues";

/** Half of the silence after which a hub, by default, counts an agent as offline. */
const BEAT_MS = 60_000;

export class Members {
  private readonly members = new Map<string, Member>();
  private readonly serial = new Serial();
  private stopped = false;

  constructor(
    private readonly herd: Herd,
    private readonly radar: Radar,
    private readonly venues: Venues,
  ) {}

  start(): void {
    for (const id of this.herd.live.keys()) this.follow(id);
    this.herd.context.events.subscribe(({ event, data }) => {
      if (this.stopped) return;
      if (event === "session:new") this.follow(data.id);
      else if (event === "session:archived") inBackground("Leaving the hub", this.retire(data.id));
      else if (event === "session:changed") {
        const { changes } = data;
        if ("liveness" in changes || "stage" in changes || "terminalId" in changes) this.follow(data.id);
        if (changes.phase === "idle" || changes.pendingSteers === 0) this.wake(data.id);
      } else if (event === "session:steer" && data.state !== "waiting") {
        const member = this.members.get(data.id);
        if (member) inBackground("Settling a message", member.waker.steerChanged(data.steerId));
      }
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.allSettled([...this.members.values()].map((member) => member.stop(false)));
  }

  find(id: string): Member | undefined {
    return this.members.get(id);
  }

  /** For a session whose agent has just shown that it runs. */
  async of(session: LiveSession): Promise<Member> {
    return this.members.get(session.id) ?? this.serial.run(session.id, () => this.admit(session));
  }

  private wake(id: string): void {
    const member = this.members.get(id);
    if (member) inBackground("Waking a session", member.waker.consider());
  }

  private follow(id: string): void {
    const following = this.serial.run(id, async () => {
      const session = this.herd.findLive(id);
      if (!session?.agent || session.record.plain) await this.dismiss(id);
      else if (!this.stopped) await this.admit(session);
    });
    inBackground("Following a session on the hub", following);
  }

  private async admit(session: LiveSession): Promise<Member> {
    const { herd } = this;
    const known = this.members.get(session.id);
    if (known) return known;
    const venue = await this.venues.of(session.record.repoPath);
    const beatMs = Math.min(BEAT_MS, herd.context.settings.get(hubRules.staleAfterSeconds) * 500);
    const member = new Member(herd, session, this.radar, venue, beatMs);
    this.members.set(session.id, member);
    if (this.stopped) await member.stop(false);
    return member;
  }

  private async dismiss(id: string): Promise<void> {
    const member = this.members.get(id);
    this.members.delete(id);
    await member?.stop(true);
  }

  private retire(id: string): Promise<void> {
    return this.serial.run(id, async () => {
      await this.dismiss(id);
      const record = await this.herd.record(id);
      if (record.terminal || record.plain) return;
      // Its agent may have ended long ago, and only a join tells which session it has on the hub.
      const venue = await this.venues.of(record.repoPath);
      const { sessionId } = await venue.hub.join(introduce(record, venue));
      await venue.hub.leave({ sessionId, forGood: true });
    });
  }
}
