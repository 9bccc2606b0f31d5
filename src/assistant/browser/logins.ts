// An agent's request that the operator log in to a site.
import { Fault } from "../../base/errors";
import { isAtRest } from "../../delivery/holds";
import type { Herd } from "../../herd/herd";
import { addSteer } from "../../herd/outbox/steers";
import type { LiveSession } from "../../herd/sessions/live";
import type { Lease, Pool } from "./pool";

/** Under the minute after which MCP clients give up on a call by default. */
const CALL_MS = 50_000;

export type Outcome = "done" | "cancelled";

interface Request {
  url: string;
  reason: string;
  targetId: string;
  lease: Lease;
  outcome: Outcome | null;
  /** Each ends one call that waits. */
  waiters: Set<() => void>;
}

export class Logins {
  /** By session id. One with an outcome stays until its agent has heard that. */
  private readonly requests = new Map<string, Request>();

  constructor(
    private readonly herd: Herd,
    private readonly pool: Pool,
  ) {}

  open(sessionId: string): Request | undefined {
    const request = this.requests.get(sessionId);
    return request?.outcome === null ? request : undefined;
  }

  async ask(session: LiveSession, url: string, reason: string): Promise<Outcome | "pending"> {
    const request = await this.herd.serial.run(`login ${session.id}`, () => {
      const known = this.requests.get(session.id);
      return known?.url === url ? known : this.add(session, url, reason);
    });
    if (!request.outcome) {
      const { promise, resolve } = Promise.withResolvers<void>();
      request.waiters.add(resolve);
      await promise.finally(this.herd.context.clock.after(CALL_MS, resolve));
      request.waiters.delete(resolve);
    }
    if (request.outcome && this.requests.get(session.id) === request) this.requests.delete(session.id);
    return request.outcome ?? "pending";
  }

  async resolve(session: LiveSession, outcome: Outcome): Promise<void> {
    const request = this.open(session.id);
    if (!request) throw new Fault(409, "no_login_request", "The session does not wait for a login.");
    const isUnheard = request.waiters.size === 0;
    this.settle(request, outcome);
    if (isUnheard) {
      // An agent at work may be about to call again, or to end its turn.
      if (session.view && isAtRest(session.view)) this.requests.delete(session.id);
      await addSteer(this.herd, session, { text: `The login that you asked for is ${outcome}.`, source: "browser" });
    }
    this.announce(session);
  }

  /** Cancels the requests of sessions that have lost their browser. */
  cancel(matches: (sessionId: string) => boolean): void {
    for (const [id, request] of this.requests) {
      if (!matches(id)) continue;
      this.settle(request, "cancelled");
      this.requests.delete(id);
      const session = this.herd.findLive(id);
      if (session) this.announce(session);
    }
  }

  /** The calls that wait answer `pending`. */
  interrupt(): void {
    for (const { waiters } of this.requests.values()) for (const end of waiters) end();
  }

  private async add(session: LiveSession, url: string, reason: string): Promise<Request> {
    this.cancel((id) => id === session.id);
    using cleanup = new DisposableStack();
    const lease = cleanup.use(await this.pool.lease({ repoPath: session.record.repoPath }));
    const { targetId } = await lease.chromium.devtools.call<{ targetId: string }>("Target.createTarget", { url });
    cleanup.move();
    const request: Request = { url, reason, targetId, lease, outcome: null, waiters: new Set() };
    this.requests.set(session.id, request);
    this.announce(session);
    return request;
  }

  private settle(request: Request, outcome: Outcome): void {
    if (request.outcome) return;
    request.outcome = outcome;
    request.lease[Symbol.dispose]();
    for (const end of request.waiters) end();
  }

  private announce(session: LiveSession): void {
    this.herd.changed(session);
    this.herd.context.events.publish("browser:changed", { repoPath: session.record.repoPath });
  }
}
