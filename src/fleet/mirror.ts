// One other machine's sessions as last seen, and the events that tell this machine's clients of them.
import { EventBus, type Frame } from "../base/events";
import { announce } from "../herd/sessions/announce";
import type { View } from "../herd/sessions/projection";
import type { Connection, Host, Session } from "../herd/wire";
import { FACT_ROUTES, type Facts, type Profile, type Snapshot, type Update } from "./protocol";
import { changedFacts } from "./publisher";
import type { Load } from "./wire";

export interface MirrorPorts {
  relay(frame: Frame): void;
  checkout(project: string | undefined): string | undefined;
  /** By session id, for archived sessions too. */
  owners: Map<string, Mirror>;
}

export interface Remembered extends Pick<Snapshot, "profile" | "sessions" | "facts"> {
  seenAt: number;
  forgotten: boolean;
}

const viewOf = (session: Session): View => ({ session, hold: null, block: null, question: null });

export const hostOf = ({ instanceId, name, platform }: Host): Host => ({ instanceId, name, platform });

export class Mirror {
  /** As this machine shows them. */
  readonly sessions = new Map<string, Session>();
  facts: Facts = {};
  load: Load = { loadAverage: 0, usage: {}, leases: [] };
  /** The operator has removed it. It is listed again if it connects. */
  forgotten = false;
  private readonly clients = new EventBus();

  constructor(
    private readonly ports: MirrorPorts,
    public profile: Profile,
    public connection: Connection,
  ) {
    this.clients.subscribe(ports.relay);
  }

  get name(): string {
    return this.profile.name;
  }

  get isConnected(): boolean {
    return this.connection.state === "connected";
  }

  /** A session as this machine shows it: named with its machine, and filed under the project's checkout here. */
  show(session: Session): Session {
    const { profile, ports } = this;
    const repoPath = session.host?.repoPath ?? session.repoPath;
    ports.owners.set(session.id, this);
    return {
      ...session,
      desig: session.host ? session.desig : `${session.desig}@${profile.name}`,
      repoPath: ports.checkout(profile.projects[repoPath]) ?? repoPath,
      host: { ...hostOf(profile), repoPath },
      connection: this.connection,
    };
  }

  /** After a change of anything that `show` adds. */
  showAgain(): void {
    this.replace({ sessions: [...this.sessions.values()], facts: this.facts });
  }

  replace({ sessions, facts }: Pick<Snapshot, "sessions" | "facts">): void {
    const kept = new Set(sessions.map(({ id }) => id));
    const changed = changedFacts(this.facts, facts);
    this.facts = facts;
    for (const id of this.sessions.keys()) if (!kept.has(id)) this.drop(id);
    for (const session of sessions) {
      // A machine that was given another name brings its sessions along.
      const owner = this.ports.owners.get(session.id);
      if (owner !== this) owner?.drop(session.id);
      const [before, after] = [this.sessions.get(session.id), this.show(session)];
      this.sessions.set(session.id, after);
      announce(this.clients, before ? viewOf(before) : null, viewOf(after));
    }
    for (const [route, values] of Object.entries(changed)) {
      for (const [id, value] of Object.entries(values)) {
        const frame = kept.has(id) && FACT_ROUTES[route]?.(id, value);
        if (frame) this.ports.relay(frame as Frame);
      }
    }
  }

  apply({ frames, facts }: Update): void {
    for (const [route, changes] of Object.entries(facts)) {
      const values = (this.facts[route] ??= {});
      for (const [id, value] of Object.entries(changes)) {
        if (value === null) delete values[id];
        else values[id] = value;
      }
    }
    for (const frame of frames) this.ports.relay(this.take(frame));
  }

  remembered(now: number): Remembered {
    const { profile, facts, forgotten } = this;
    const seenAt = this.isConnected ? now : this.connection.since;
    return { profile, sessions: [...this.sessions.values()], facts, seenAt, forgotten };
  }

  private take(frame: Frame): Frame {
    const { event, data } = frame;
    if (event === "session:new") {
      const session = this.show(data);
      this.sessions.set(session.id, session);
      return { event, data: session };
    }
    if (event === "session:archived") this.sessions.delete(data.id);
    if (event === "session:changed") {
      const session = this.sessions.get(data.id);
      if (session) this.sessions.set(data.id, { ...session, ...data.changes });
    }
    return frame;
  }

  private drop(id: string): void {
    if (this.sessions.delete(id)) this.clients.publish("session:archived", { id });
  }
}
