// The bridge between one `/pty/:id` WebSocket and a host. Its wire protocol is in docs/terminal.md.
import { errorMessage } from "../base/errors";
import { log } from "../base/log";
import type { Socket, SocketHandler } from "../base/routes";
import { dial, type ServerLink, versionFault } from "./dial";
import { dataFrame, Link } from "./link";
import { clampSize, MAX_UNREAD_INPUT_BYTES, type Size } from "./protocol";
import { CLOSE_GONE, parseResizes } from "./pty-frames";

export interface ViewerOptions extends Size {
  /** Sends the terminal's size as a text frame, before each snapshot and on each change. */
  sizes?: boolean;
  /** Never sets the size. */
  passive?: boolean;
  /** Takes the size on arrival, as if it had typed: for a viewer that can show no other size than its own. */
  claim?: boolean;
}

const CLOSE_TOO_BIG = 1009;
const CLOSE_FAILED = 1011;
/** Past this the bridge stops reading from the host, which in turn skips to a snapshot. */
const MAX_BUFFERED_BYTES = 2 ** 20;
/** Snapshots go out in pieces, since a WebSocket drops a frame that would overfill its buffer. */
const MAX_PIECE_BYTES = 2 ** 20;

export function viewerOptions(url: URL): ViewerOptions {
  const query = url.searchParams;
  const flag = (name: string): boolean => ["1", "true"].includes(query.get(name) ?? "");
  const size = clampSize({ cols: Number(query.get("cols")), rows: Number(query.get("rows")) });
  return { ...size, sizes: flag("sizes"), passive: flag("passive"), claim: flag("claim") };
}

export function attachViewer(socketPath: string, socket: Socket, options: ViewerOptions): SocketHandler {
  /** What the host sent and the WebSocket has no room for yet. */
  const frames: (string | Buffer)[] = [];
  let paused = false;
  let open = true;

  function pump(): void {
    while (frames[0] !== undefined && socket.getBufferedAmount() <= MAX_BUFFERED_BYTES) {
      socket.send(frames[0], false);
      frames.shift();
    }
    if (paused === frames.length > 0) return;
    paused = !paused;
    if (paused) link.socket?.pause();
    else link.socket?.resume();
  }

  function finish(code?: number, reason?: string): void {
    if (!open) return;
    open = false;
    frames.length = 0;
    link.end();
    if (code) socket.close(code, reason);
  }

  const refuseInput = (): void => finish(CLOSE_TOO_BIG, "That is more input than the program is reading");

  function fail(error: unknown): void {
    log.warn(`A viewer could not attach: ${errorMessage(error)}`);
    finish(CLOSE_FAILED, "The terminal cannot be reached");
  }

  const link: ServerLink = new Link({
    message(message) {
      const fault = message.type === "hello" && versionFault(message.version);
      if (fault) return fail(fault);
      if (message.type === "input-refused") return refuseInput();
      if (message.type !== "size" || !options.sizes) return;
      frames.push(JSON.stringify(message.size));
      pump();
    },
    data(bytes) {
      for (let start = 0; start < bytes.length; start += MAX_PIECE_BYTES) {
        frames.push(bytes.subarray(start, start + MAX_PIECE_BYTES));
      }
      pump();
    },
    close: () => finish(CLOSE_GONE, "The terminal is gone"),
  });
  const role = options.passive ? "passive" : options.claim ? "claiming" : "plain";
  link.send({ type: "view", size: clampSize(options), role });
  dial(socketPath, link).then((found) => found || link.lost(), fail);

  return {
    message(data) {
      if (!open) return;
      const { size, input } = parseResizes(typeof data === "string" ? Buffer.from(data) : data);
      if (size) link.send({ type: "resize", size });
      if (input.length > 0) link.write(dataFrame(input));
      if (link.backlog > MAX_UNREAD_INPUT_BYTES) refuseInput();
    },
    drain: pump,
    close: () => finish(),
  };
}
