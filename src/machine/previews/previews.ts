// Keeps one proxy open for each session that runs a dev server.
import type { Socket } from "node:net";
import { errorMessage, Fault } from "../../base/errors";
import { inBackground, log } from "../../base/log";
import { socketDir } from "../../herd/confinement/confine";
import type { Herd } from "../../herd/herd";
import type { LiveSession } from "../../herd/sessions/live";
import { dialSandbox } from "../../sandbox/sandbox";
import { endProcesses, withDescendants } from "../../terminal/processes";
import { scratchDir, scratchRoot } from "../cleanup/scratch";
import * as settings from "../settings";
import type { Preview } from "../wire";
import { byLikelihood, likelyPorts } from "./choice";
import type { Detector, Listener, Place } from "./detector";
import type { Proxy, Upstream } from "./proxy";
import { Mappings } from "./tailscale";

/** However quiet things seem, the sockets are read this often. */
const CERTAIN_MS = 60_000;
/** While no agent works and nobody watches, other programs' sockets cause a look only on every so many sweeps. */
const QUIET_SWEEPS = 5;
/** A port that has not answered HTTP after this many sweeps is something else, such as a database. */
const MAX_PROBES = 15;
/** The sandboxes of a session in which a server may run. */
const SANDBOXES = ["agent", "shell", "preview"];

interface Bound extends Pick<Preview, "serve"> {
  port: number;
  listener: Listener;
  proxy: Proxy;
  /** Sweeps in a row that did not find the dev server. It gets one in which to restart. */
  missed: number;
}

export interface Reach {
  /** The node's tailnet name. */
  previewHost: string | null;
  /** The names that the proxies answer to. */
  hosts: string[];
}

export class Previews {
  /** Why the last look failed, or why a dev server has no preview. */
  trouble: string | null = null;
  private readonly bound = new Map<string, Bound>();
  private readonly mappings: Mappings;
  /** By listener: how often it has been seen without answering, or true once it has answered. */
  private probes = new Map<string, number | true>();
  private lookedAt = 0;
  private quietSweeps = 0;
  private isStirred = true;
  private isStopped = false;

  constructor(
    private readonly herd: Herd,
    private readonly detector: Detector | null,
    private readonly reach: Reach,
  ) {
    this.mappings = new Mappings(herd.context);
  }

  start(): () => Promise<void> {
    const { clock, events } = this.herd.context;
    const sweepMs = this.herd.context.settings.get(settings.previewSweepMs);
    const tick = (): void => {
      const next = (): void => void (cancel = this.isStopped ? cancel : clock.after(sweepMs, tick));
      inBackground("Looking for dev servers", this.sweep().finally(next));
    };
    let cancel = clock.after(0, tick);
    inBackground("Clearing Tailscale mappings", this.mappings.remove());
    const releases = [
      events.on("session:new", () => (this.isStirred = true)),
      events.on("session:changed", () => (this.isStirred = true)),
      events.on("session:archived", ({ id }) =>
        inBackground(
          "Closing a preview",
          this.turn(() => this.unbind(id)),
        ),
      ),
    ];
    return async () => {
      this.isStopped = true;
      for (const release of [cancel, ...releases]) release();
      await this.turn(() => this.bound.forEach(({ proxy }) => proxy.close()));
      await this.mappings.remove();
    };
  }

  list(): Record<string, Preview> {
    const entries = [...this.bound].map(([id, { port, listener, serve }]): [string, Preview] => {
      const { previewHost } = this.reach;
      const repoPath = this.herd.live.get(id)?.record.repoPath;
      const openMode = this.herd.context.settings.get(settings.previewOpenMode, repoPath);
      const tailnetUrl = previewHost && serve !== "failed" ? `https://${previewHost}:${port}/` : undefined;
      return [id, { previewPort: port, devPort: listener.port, serve, tailnetUrl, openMode }];
    });
    return Object.fromEntries(entries);
  }

  /** With `now`, it looks even if nothing seems to have changed, and waits for nothing to settle. */
  sweep(now = false): Promise<void> {
    return this.turn(() => this.look(now));
  }

  /** Ends the session's dev server. */
  stop(session: LiveSession): Promise<void> {
    return this.turn(async () => {
      const maxAgeMs = process.platform === "linux" ? 0 : this.herd.context.settings.get(settings.previewKillMaxAgeMs);
      const askedAt = this.herd.now();
      if (askedAt - this.lookedAt >= maxAgeMs) await this.look(true);
      if (this.lookedAt < askedAt - maxAgeMs) {
        throw new Fault(409, "preview_unproven", `Nothing was stopped, as it is unknown what runs: ${this.trouble}`);
      }
      const bound = this.bound.get(session.id);
      if (!bound) throw new Fault(409, "no_preview", "The session runs no dev server.");
      await this.end(session.id, bound, "Stopped the dev server.");
    });
  }

  private turn<T>(work: () => T | Promise<T>): Promise<T> {
    return this.herd.serial.run("previews", work);
  }

  private async look(now: boolean): Promise<void> {
    const { herd, detector } = this;
    if (!detector || this.isStopped || herd.live.size === 0) return;
    const isDue = now || this.isStirred || herd.now() - this.lookedAt > CERTAIN_MS;
    const isWanted = herd.context.presence.anyoneActive() || ++this.quietSweeps >= QUIET_SWEEPS;
    if (isDue || (isWanted && detector.mayHaveChanged())) {
      this.quietSweeps = 0;
      this.isStirred = false;
      const sessions = [...herd.live.values()].filter((session) => herd.findLive(session.id));
      const root = scratchRoot(herd.context);
      const listeners = await detector
        .look(sessions.map((session) => this.placeOf(session, root, now)))
        .catch((error) => {
          if (this.trouble !== errorMessage(error)) log.warn("Looking for dev servers failed", error);
          this.trouble = errorMessage(error);
        });
      if (!listeners) return;
      [this.lookedAt, this.trouble] = [herd.now(), null];
      this.probes = new Map(listeners.map(({ key }) => [key, this.probes.get(key) ?? 0]));
      const bySession = Map.groupBy(listeners, (listener) => listener.sessionId);
      const chosen = await Promise.all(sessions.map((session) => this.choose(session, bySession.get(session.id), now)));
      for (const [index, session] of sessions.entries()) await this.follow(session, chosen[index], now);
    }
    await this.stopIdle();
  }

  private placeOf({ id, record, terminal, view }: LiveSession, root: string | null, now: boolean): Place {
    return {
      id,
      // The main checkout is everyone's.
      folders: record.terminal ? [] : [record.worktreePath, ...(root ? [scratchDir(root, record)] : [])],
      isolated: record.sandboxProfile === "autonomous",
      isBusy: now || view?.session.phase === "working",
      agentPid: record.stage === "agent" && !record.terminal ? (terminal?.state.pid ?? null) : null,
    };
  }

  private async choose(session: LiveSession, listeners: Listener[] | undefined, now: boolean) {
    if (!listeners) return undefined;
    const likely = likelyPorts(this.herd.context, session.record);
    const { answersHttp } = await import("./proxy");
    for (const listener of byLikelihood(listeners, likely)) {
      const seen = this.probes.get(listener.key) ?? 0;
      if (seen === true) return listener;
      if (seen >= MAX_PROBES && !now) continue;
      // A server that lives for a moment, as in a test, is not worth a stray request.
      const isWorthAsking = now || seen > 0 || likely.includes(listener.port);
      const answers = isWorthAsking && (await answersHttp(this.upstream(listener)));
      this.probes.set(listener.key, answers || seen + 1);
      if (answers) return listener;
      this.isStirred = true;
    }
    return undefined;
  }

  private upstream({ sessionId, host, port }: Listener): Upstream {
    const inSandbox = (name: string): Promise<Socket> =>
      dialSandbox(socketDir({ dir: this.herd.path(sessionId), name }), port);
    const dial = async (): Promise<Socket> => {
      if (host) return (await import("../../sandbox/streams")).dial({ host, port });
      const [first = "", ...others] = SANDBOXES;
      return others.reduce((tried, name) => tried.catch(() => inSandbox(name)), inSandbox(first));
    };
    return { port, dial };
  }

  private async follow(session: LiveSession, listener: Listener | undefined, now: boolean): Promise<void> {
    const bound = this.bound.get(session.id);
    if (!bound) return listener && this.herd.findLive(session.id) ? this.bind(session, listener) : undefined;
    if (!listener) {
      this.isStirred = true;
      return now || bound.missed++ > 0 ? this.unbind(session.id) : undefined;
    }
    const before = bound.listener;
    Object.assign(bound, { listener, missed: 0 });
    if (before.key === listener.key) return;
    bound.proxy.retarget(this.upstream(listener));
    this.herd.context.events.publish("session:preview", { id: session.id, previewPort: bound.port });
  }

  private async bind({ id, record }: LiveSession, listener: Listener): Promise<void> {
    const { context } = this.herd;
    const { openProxy } = await import("./proxy");
    const base = context.settings.get(settings.previewPortBase);
    const count = context.settings.get(settings.previewPortCount);
    // A session starts from the same port each time, so that an open page still works after a restart.
    const ports = Array.from({ length: count }, (_, step) => base + ((record.number - 1 + step) % count));
    for (const port of ports.filter((free) => !this.bound.values().some((other) => other.port === free))) {
      const proxy = await openProxy(port, this.upstream(listener), this.reach.hosts, context.clock.now).catch(
        () => null,
      );
      if (!proxy) continue;
      const bound: Bound = { port, listener, proxy, missed: 0 };
      this.bound.set(id, bound);
      context.events.publish("session:preview", { id, previewPort: port });
      if (!this.reach.previewHost || !context.settings.get(settings.previewAutoServe)) return;
      void this.mappings.add(port).then((serve) => {
        bound.serve = serve;
        if (this.bound.get(id) === bound) context.events.publish("session:preview-serve", { id, serve });
      });
      return;
    }
    this.trouble = `All ${count} preview ports are taken. Stop a dev server, or raise SHEPHERD_PREVIEW_PORT_COUNT.`;
  }

  private unbind(id: string): void {
    const bound = this.bound.get(id);
    if (!bound) return;
    bound.proxy.close();
    this.bound.delete(id);
    this.isStirred = true;
    this.herd.context.events.publish("session:preview", { id, previewPort: null });
    inBackground("Removing a Tailscale mapping", this.mappings.remove(bound.port));
  }

  private async stopIdle(): Promise<void> {
    const idleMs = this.herd.context.settings.get(settings.previewIdleStopMs);
    for (const [id, bound] of idleMs > 0 ? this.bound : []) {
      // An agent talks to its dev server directly, not through the proxy.
      if (this.herd.live.get(id)?.view?.session.phase === "working") bound.proxy.usedAt = this.herd.now();
      if (!bound.listener.isMarked || this.herd.now() - bound.proxy.usedAt < idleMs) continue;
      await this.end(id, bound, "Stopped the dev server, which nobody was using.");
    }
  }

  private async end(id: string, { listener }: Bound, news: string): Promise<void> {
    const left = await endProcesses(await withDescendants(listener.processes));
    if (left.length > 0)
      throw new Fault(502, "preview_stuck", `The dev server (process ${left[0]?.pid}) does not end.`);
    this.unbind(id);
    await this.herd.tell(id, "preview-stopped", news);
  }
}
