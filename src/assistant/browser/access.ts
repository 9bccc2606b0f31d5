// Who may use which browser, and the connections that are open.
import { Fault } from "../../base/errors";
import type { Herd } from "../../herd/herd";
import { browserAllowedHosts, sharedBrowserEnabled } from "../settings";
import type { Place, Pool } from "./pool";
import { openRelay, type Relay } from "./relay";

/** A session, or without `sessionId` the operator. */
export interface User {
  repoPath: string;
  sessionId?: string;
}

export interface Client extends User {
  send(text: string): void;
  /** Its access, or its browser, has ended. */
  end(reason: string): void;
}

export class Access {
  readonly revoked = new Set<string>();
  readonly clients = new Set<Client>();

  constructor(
    private readonly herd: Herd,
    private readonly pool: Pool,
  ) {}

  /** Why the user has no browser; null if it has one. */
  refusal({ repoPath, sessionId }: User): string | null {
    const { settings } = this.herd.context;
    if (!settings.get(sharedBrowserEnabled, repoPath)) return "The Shared Browser is off for this repository.";
    if (!sessionId) return null;
    const record = this.herd.findLive(sessionId)?.record;
    if (!record || record.plain || record.terminal) return "This session has no browser.";
    if (this.revoked.has(sessionId)) return "The operator has revoked this session's use of the browser.";
    const reachesNothing =
      settings.get(browserAllowedHosts, repoPath).length === 0 && !this.pool.previewPorts.has(sessionId);
    if (record.sandboxProfile !== "autonomous" || !reachesNothing) return null;
    return "This session has no preview, and browserAllowedHosts is empty. The operator can add a host.";
  }

  check(user: User): Place {
    const refused = this.refusal(user);
    if (refused) throw new Fault(403, "browser_refused", refused);
    const isConfined = user.sessionId && this.herd.active(user.sessionId).record.sandboxProfile === "autonomous";
    return { repoPath: user.repoPath, confinedId: isConfined ? user.sessionId : undefined };
  }

  async connect(client: Client): Promise<Relay> {
    using cleanup = new DisposableStack();
    const { chromium } = cleanup.use(await this.pool.lease(this.check(client)));
    const relay = await openRelay(chromium, (text) => this.clients.has(client) && client.send(text));
    cleanup.defer(relay.close);
    // Starting a browser takes long enough for access to end meanwhile.
    this.check(client);
    const announce = (): void => this.herd.context.events.publish("browser:changed", { repoPath: client.repoPath });
    this.clients.add(client);
    announce();
    cleanup.defer(() => this.clients.delete(client) && announce());
    void chromium.exited.then(() => this.clients.has(client) && client.end("The browser has stopped."));
    const held = cleanup.move();
    return { receive: (text) => held.disposed || relay.receive(text), close: () => held.dispose() };
  }

  /** Ends every connection and browser that would now be refused. */
  enforce(): Promise<void> {
    for (const client of this.clients) {
      const refused = this.refusal(client);
      if (refused) client.end(refused);
    }
    return this.pool.stop(({ repoPath, confinedId }) => this.refusal({ repoPath, sessionId: confinedId }) !== null);
  }

  async setRevoked(sessionId: string, revoked: boolean): Promise<void> {
    const { db, events } = this.herd.context;
    const { repoPath } = this.herd.task(sessionId).record;
    if (revoked) await db.replaceInto("browser_revocations").values({ sessionId }).execute();
    else await db.deleteFrom("browser_revocations").where("sessionId", "=", sessionId).execute();
    this.revoked[revoked ? "add" : "delete"](sessionId);
    await this.enforce();
    events.publish("browser:changed", { repoPath });
  }
}
