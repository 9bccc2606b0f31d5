import { toFault } from "../base/errors";
import type { Board } from "./board-wire";
import type { Core } from "./core";

/** A burst of changes costs one read. */
const GATHER_MS = 100;
/** Agents go offline and claims run out with no signal. This also keeps the connection from counting as idle. */
const REREAD_MS = 5000;

/**
 * Server-sent events: `board`, with a whole snapshot, at once and after each change; `error` before it ends.
 * `read` checks the caller's right again each time, so a revoked token stops hearing.
 */
export function boardStream(core: Core, workspaceId: string, read: () => Promise<Board>, ended: AbortSignal): Response {
  let open = true;
  let changed = true;
  let last = "";
  let wake = (): void => undefined;
  const unsubscribe = core.signals.subscribe((signal) => {
    if (signal.kind !== "anything" && signal.workspaceId !== workspaceId) return;
    changed = true;
    wake();
  });
  const stop = (): void => {
    open = false;
    unsubscribe();
    wake();
  };
  const pause = (ms: number, wakeable: boolean): Promise<void> =>
    new Promise((resolve) => {
      const cancel = core.clock.after(ms, resolve);
      if (!wakeable) return;
      wake = () => {
        cancel();
        resolve();
      };
    });
  ended.addEventListener("abort", stop);

  async function next(): Promise<string> {
    if (last && !changed) await pause(REREAD_MS, true);
    if (last && open) await pause(GATHER_MS, false);
    if (!open) return "";
    changed = false;
    try {
      const board = await read();
      const previous = last;
      last = JSON.stringify({ ...board, serverTime: null });
      return last === previous ? ": unchanged\n\n" : `event: board\ndata: ${JSON.stringify(board)}\n\n`;
    } catch (error) {
      stop();
      const { status, code } = toFault(error);
      return `event: error\ndata: ${JSON.stringify({ status, code })}\n\n`;
    }
  }

  let cancelled = false;
  // Pulled, so a slow reader is sent the latest snapshot and no backlog.
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const text = await next();
      if (cancelled) return;
      if (text) controller.enqueue(new TextEncoder().encode(text));
      if (!open) controller.close();
    },
    cancel() {
      cancelled = true;
      stop();
    },
  });
  return new Response(body, {
    headers: { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" },
  });
}
