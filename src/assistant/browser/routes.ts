import { z } from "zod";
import { errorMessage } from "../../base/errors";
import { inBackground } from "../../base/log";
import { route, type Socket, type SocketHandler, type SocketRoutes } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { repoAt } from "../../herd/sessions/create";
import { Ok } from "../../herd/wire";
import { sharedBrowserEnabled } from "../settings";
import { BrowserStatus } from "../wire";
import type { Access, User } from "./access";
import type { Logins } from "./logins";
import type { Pool } from "./pool";
import type { Relay } from "./relay";

const ENDED = 4003;
/** A close frame has room for 123 bytes. */
const REASON_CHARS = 120;
const ok = { ok: true } as const;

export interface Services {
  herd: Herd;
  pool: Pool;
  access: Access;
  logins: Logins;
}

export function browserRoutes({ herd, pool, access, logins }: Services) {
  return {
    "GET /api/browser": route({
      summary: "A repository's Shared Browser: the sessions that may use it, and the logins that they wait for",
      scope: "full",
      query: z.object({ repo: z.string().min(1) }),
      response: BrowserStatus,
      async handle({ query }) {
        const repoPath = await repoAt(herd, query.repo);
        const all = herd.views().map((view) => view.session);
        const sessions = all.filter((session) => session.repoPath === repoPath && !session.plain && !session.terminal);
        return {
          enabled: herd.context.settings.get(sharedBrowserEnabled, repoPath),
          running: pool.isRunning({ repoPath }),
          sessions: sessions.map(({ id, desig }) => {
            const connections = [...access.clients].filter((client) => client.sessionId === id).length;
            return { id, desig, connections, revoked: access.revoked.has(id) };
          }),
          logins: sessions.flatMap(({ id, desig }) => {
            const request = logins.open(id);
            return request ? { id, desig, url: request.url, reason: request.reason, targetId: request.targetId } : [];
          }),
        };
      },
    }),
    "PUT /api/sessions/:id/browser": route({
      summary: "Revoke a session's use of the Shared Browser, which closes its connections, or allow it again",
      scope: "full",
      body: z.strictObject({ revoked: z.boolean() }),
      response: Ok,
      async handle({ params, body }) {
        const { id } = herd.task(params.id);
        if (body.revoked) logins.cancel((other) => other === id);
        await access.setRevoked(id, body.revoked);
        return ok;
      },
    }),
    "POST /api/sessions/:id/browser/login": route({
      summary: "Tell a session that the login it asked for is done, or cancelled",
      scope: "full",
      body: z.strictObject({ outcome: z.enum(["done", "cancelled"]) }),
      response: Ok,
      handle: ({ params, body }) => logins.resolve(herd.task(params.id), body.outcome).then(() => ok),
    }),
  };
}

export function browserSockets({ herd, pool, access }: Services): SocketRoutes {
  function serve(socket: Socket, identify: () => Promise<User>): SocketHandler {
    // Commands may arrive while the browser starts.
    const early: string[] = [];
    let relay: Relay | undefined;
    let user: User | undefined;
    let isClosed = false;
    function end(reason: string): void {
      relay?.close();
      socket.close(ENDED, reason.replace(/[^ -~]/g, "?").slice(0, REASON_CHARS));
    }
    function receive(text: string): void {
      try {
        if (relay) relay.receive(text);
        else early.push(text);
      } catch {
        end("That is not a DevTools command.");
      }
    }
    async function connect(): Promise<void> {
      user = await identify();
      relay = await access.connect({ ...user, send: (text) => socket.send(text), end });
      if (isClosed) relay.close();
      else early.splice(0).forEach(receive);
    }
    connect().catch((error: unknown) => end(errorMessage(error)));
    return {
      message: (data) => receive(String(data)),
      close() {
        isClosed = true;
        relay?.close();
        if (user && !user.sessionId) inBackground("Passing on logins", pool.reseed(user.repoPath));
      },
    };
  }
  return {
    "/browser/operator": {
      summary: "DevTools of the Shared Browser of ?repo=, for the live view",
      scope: "full",
      open: (socket, { url }) =>
        serve(socket, async () => ({ repoPath: await repoAt(herd, url.searchParams.get("repo") ?? "") })),
    },
    "/browser/sessions/:id": {
      summary: "DevTools of the browser that a session may use",
      scope: "full",
      agents: "self",
      open: (socket, { params }) =>
        serve(socket, async () => {
          const { id, record } = herd.task(params.id);
          return { repoPath: record.repoPath, sessionId: id };
        }),
    },
  };
}
