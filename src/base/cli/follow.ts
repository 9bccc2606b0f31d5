import { errorMessage, Fault } from "../errors";
import type { Connection } from "./connection";
import { warn } from "./output";

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30_000;
/** A connection that died without a word, as when a laptop sleeps, shows by not answering a ping in this time. */
const PING_MS = 30_000;

/** `/events` replays nothing, so a reader takes a snapshot at each `connected`. Frames are never lost meanwhile. */
export type Happening = { kind: "connected" } | { kind: "frames"; frames: string[] };

/**
 * Hands `/events` to `handle`, one call at a time, until that returns something. It reconnects for as long as the
 * server is down, but fails when the first connection does, or when the server refuses.
 */
export async function followEvents<T>(
  connection: Pick<Connection<unknown>, "openSocket">,
  handle: (happening: Happening) => Promise<T | undefined> | T | undefined,
): Promise<T> {
  let retryMs: number | undefined;
  for (;;) {
    try {
      for await (const happening of happenings(connection)) {
        const result = await handle(happening);
        if (result !== undefined) return result;
        retryMs = FIRST_RETRY_MS;
      }
      warn("the connection dropped; reconnecting");
    } catch (error) {
      if (retryMs === undefined || !(error instanceof Fault && error.status >= 500)) throw error;
      warn(`trying again in ${retryMs / 1000} s. ${errorMessage(error)}`);
    }
    retryMs ??= FIRST_RETRY_MS;
    await Bun.sleep(retryMs);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }
}

async function* happenings(connection: Pick<Connection<unknown>, "openSocket">): AsyncGenerator<Happening> {
  const frames: string[] = [];
  let wake = (): void => {};
  let hasAnswered = true;
  const socket = (await connection.openSocket("/events", (opening) => {
    opening.addEventListener("message", (message) => {
      frames.push(String(message.data));
      wake();
    });
    opening.addEventListener("close", () => wake());
    opening.addEventListener("pong", () => {
      hasAnswered = true;
    });
  })) as WebSocket & Pick<Bun.WebSocket, "ping" | "terminate">;
  const pinger = setInterval(() => {
    if (!hasAnswered) return socket.terminate();
    hasAnswered = false;
    socket.ping();
  }, PING_MS);
  try {
    yield { kind: "connected" };
    while (frames.length > 0 || socket.readyState === WebSocket.OPEN) {
      if (frames.length > 0) yield { kind: "frames", frames: frames.splice(0) };
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    clearInterval(pinger);
    socket.close();
  }
}
