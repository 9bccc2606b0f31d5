import { join } from "node:path";
import type { AgentProvider } from "../agents/provider";
import { builtInProviders, loadProviders } from "../agents/registry";
import type { Context } from "../base/context";
import { Fault } from "../base/errors";
import { inBackground, log } from "../base/log";
import { Serial } from "../base/serial";
import { surroundings } from "./confinement/surroundings";
import type { Extension } from "./extension";
import { SessionKeys } from "./ingress/keys";
import { announce } from "./sessions/announce";
import type { LiveSession } from "./sessions/live";
import { project, projectArchived, type View } from "./sessions/projection";
import { designation, designationNumber, Records, type SessionRecord } from "./sessions/record";
import type { Session } from "./wire";
import { enclosure } from "./worktree/enclosure";
import type { Workspace } from "./worktree/workspace";

/** The active sessions, and the one path by which their facts change and are published. */
export class Herd {
  readonly records: Records;
  readonly keys: SessionKeys;
  readonly live = new Map<string, LiveSession>();
  readonly extensions: Extension[] = [];
  /** Keyed by session id, it makes passes of the reconciler and changes of lifecycle take turns. */
  readonly serial = new Serial();
  stopped = false;
  private readonly viewListeners = new Set<(session: LiveSession) => void>();

  constructor(
    readonly context: Context,
    readonly addresses: { url: string; ingressUrl: string },
    private readonly reconcile: (herd: Herd, session: LiveSession) => Promise<void>,
  ) {
    this.records = new Records(context.db);
    this.keys = new SessionKeys(join(context.stateDir, "ingress-secret"));
  }

  now(): number {
    return this.context.clock.now();
  }

  /** A session's private folder, or a file in it. */
  path(id: string, ...names: string[]): string {
    return join(this.context.stateDir, "sessions", id, ...names);
  }

  /** Read anew each time, so that an edit of agents.toml needs no restart. */
  providers(): Map<string, AgentProvider> {
    return loadProviders(join(this.context.stateDir, "agents.toml"));
  }

  provider(id: string): AgentProvider {
    const provider = builtInProviders.get(id) ?? this.providers().get(id);
    if (provider) return provider;
    const known = [...this.providers().keys()].join(", ");
    throw new Fault(
      400,
      "unknown_provider",
      `There is no agent "${id}". Known: ${known}. Declare others in agents.toml.`,
    );
  }

  workspace(record: SessionRecord): Workspace {
    const { id, repoPath, worktreePath, branch, baseBranch, baseCommit } = record;
    if (branch === null || baseCommit === null) throw shellRefusal(record);
    const confined =
      record.sandboxProfile === "trusted" ? undefined : enclosure(() => surroundings(this.context, repoPath));
    return { repoPath, path: worktreePath, branch, baseBranch, baseCommit, storeDir: this.path(id, "store"), confined };
  }

  /** The sessions that clients know of, oldest first. */
  views(): View[] {
    const views = [...this.live.values()].flatMap((session) => session.view ?? []);
    return views.filter((view) => view.session.archivedAt === null);
  }

  /** By id or designation; archived ones too. */
  async record(reference: string): Promise<SessionRecord> {
    const record = this.findLive(reference)?.record ?? (await this.records.find(reference));
    if (!record || record.unfinished === "creating") throw notFound(reference);
    return record;
  }

  async show(reference: string): Promise<Session> {
    return this.findLive(reference)?.view?.session ?? projectArchived(await this.record(reference));
  }

  findLive(reference: string): LiveSession | null {
    const number = designationNumber(reference);
    const session =
      number === null ? this.live.get(reference) : this.live.values().find((it) => it.record.number === number);
    return session?.view && session.record.archivedAt === null ? session : null;
  }

  active(reference: string): LiveSession {
    const session = this.findLive(reference);
    if (!session) throw notFound(reference, "active ");
    return session;
  }

  /** An active session that is not a bare shell. */
  task(reference: string): LiveSession {
    const session = this.active(reference);
    if (session.record.terminal) throw shellRefusal(session.record);
    return session;
  }

  /** Runs `work` while nothing else acts on the session, then reconciles it. */
  async exclusive<T>(session: LiveSession, work: () => Promise<T>): Promise<T> {
    try {
      return await this.serial.run(session.id, () => {
        if (this.live.get(session.id) !== session) throw notFound(designation(session.record), "active ");
        return work();
      });
    } finally {
      this.changed(session);
    }
  }

  /** Stores facts, and only then shows them. A function is given the record as it stands at that moment. */
  update(
    session: LiveSession,
    patch: Partial<SessionRecord> | ((record: SessionRecord) => Partial<SessionRecord>),
  ): Promise<void> {
    return this.serial.run(`record ${session.id}`, async () => {
      // After a restore another object stands for the session, and this one would store it as archived again.
      if ((this.live.get(session.id) ?? session) !== session) return;
      const changes = typeof patch === "function" ? patch(session.record) : patch;
      const record = { ...session.record, ...changes };
      if (Bun.deepEquals(record, session.record)) return;
      record.updatedAt = this.now();
      await this.records.save(record);
      session.record = record;
      this.publish(session);
    });
  }

  /** Tells the agent something in its next hook context, without starting a turn. */
  note(session: LiveSession, text: string): Promise<void> {
    return this.update(session, ({ notes }) => ({ notes: [...notes, text] }));
  }

  /** To be called after any fact of the session changed in memory. */
  changed(session: LiveSession): void {
    this.publish(session);
    if (session.passQueued || this.stopped) return;
    session.passQueued = true;
    const pass = this.serial.run(session.id, async () => {
      session.passQueued = false;
      if (this.stopped || this.findLive(session.id) !== session) return;
      await this.reconcile(this, session);
    });
    inBackground(`Looking after ${designation(session.record)}`, pass);
  }

  project(session: LiveSession): View {
    const own = project(session, this.now());
    return this.extensions.reduce((view, extension) => extension.view?.(session, view) ?? view, own);
  }

  publish(session: LiveSession): void {
    if (session.frozen || this.stopped || this.live.get(session.id) !== session) return;
    const before = session.view;
    session.view = this.project(session);
    announce(this.context.events, before, session.view);
    for (const listener of this.viewListeners) listener(session);
  }

  /** Resolves true once `holds` does, looking at each change of the session, or false after `ms`. */
  waitUntil(session: LiveSession, ms: number, holds: () => boolean): Promise<boolean> {
    if (holds()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (result: boolean): void => {
        this.viewListeners.delete(listener);
        cancel();
        resolve(result);
      };
      const listener = (changed: LiveSession): void => {
        if (changed === session && holds()) finish(true);
      };
      const cancel = this.context.clock.after(ms, () => finish(holds()));
      this.viewListeners.add(listener);
    });
  }

  /** Adds a line to the session's timeline. A line that cannot be stored never fails the deed that it tells of. */
  async tell(id: string, kind: string, text: string): Promise<void> {
    try {
      await this.context.db.insertInto("timeline").values({ sessionId: id, at: this.now(), kind, text }).execute();
      this.context.events.publish("session:timeline", { id, kind });
    } catch (error) {
      log.warn("Writing the timeline failed", error);
    }
  }

  descendsFrom(id: string, ancestorId: string): boolean {
    const parentId = this.live.get(id)?.record.parentId;
    return parentId != null && (parentId === ancestorId || this.descendsFrom(parentId, ancestorId));
  }
}

function notFound(reference: string, kind = ""): Fault {
  return new Fault(404, "session_not_found", `There is no ${kind}session ${reference}.`);
}

function shellRefusal(record: SessionRecord): Fault {
  return new Fault(409, "terminal_session", `${designation(record)} is a bare shell, with no agent and no worktree.`);
}
