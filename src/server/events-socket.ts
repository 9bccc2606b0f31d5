import { z } from "zod";
import type { Context } from "../base/context";
import type { Frame } from "../base/events";
import type { Caller, Socket, SocketRoute } from "../base/routes";

/** A client this far behind is closed: it reconnects and reads a snapshot, which is cheaper than catching up. */
const MAX_BACKLOG_BYTES = 4 * 2 ** 20;
const TRY_AGAIN_LATER = 1013;

const PresenceReport = z.object({ type: z.literal("presence"), active: z.boolean() });

export function eventsSocket(
  { events, presence }: Pick<Context, "events" | "presence">,
  frameFor: (caller: Caller, frame: Frame) => Frame | null,
): SocketRoute {
  const clients = new Map<Socket, Caller>();
  events.subscribeForClients((frame) => {
    if (clients.size === 0) return;
    const text = JSON.stringify(frame);
    for (const [client, caller] of clients) {
      const shown = frameFor(caller, frame);
      if (!shown) continue;
      if (client.getBufferedAmount() <= MAX_BACKLOG_BYTES) client.send(shown === frame ? text : JSON.stringify(shown));
      else if (clients.delete(client)) client.close(TRY_AGAIN_LATER, "too far behind");
    }
  });
  return {
    summary: "Every change, as {event, data} text frames",
    scope: "read",
    agents: "any",
    open(socket, { caller }) {
      clients.set(socket, caller);
      return {
        message(data) {
          const active = reportedPresence(String(data));
          if (active !== undefined && caller.kind === "operator") presence.report(socket, active);
        },
        close() {
          clients.delete(socket);
          presence.report(socket, false);
        },
      };
    },
  };
}

function reportedPresence(text: string): boolean | undefined {
  try {
    return PresenceReport.parse(JSON.parse(text)).active;
  } catch {
    return undefined;
  }
}
