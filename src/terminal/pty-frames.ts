// What both ends of a `/pty/:id` WebSocket know.
import type { Size } from "./protocol";

/** The session's terminal is gone, so connecting again is of no use. */
export const CLOSE_GONE = 4001;

const RESIZE_PREFIX = "\0resize:";

export function resizeFrame({ cols, rows }: Size): string {
  return `${RESIZE_PREFIX}${cols}:${rows}\n`;
}

/** Splits a client's frame into the last of the resizes that lead it and the keystrokes that follow. */
export function parseResizes(frame: Buffer): { size: Size | null; input: Buffer } {
  let size: Size | null = null;
  let input = frame;
  while (input[0] === 0 && input.toString("latin1", 0, RESIZE_PREFIX.length) === RESIZE_PREFIX) {
    const end = input.indexOf("\n") + 1 || input.length;
    const [cols, rows] = input.toString("latin1", RESIZE_PREFIX.length, end).split(":");
    size = { cols: Number(cols) || 0, rows: Number(rows) || 0 };
    input = input.subarray(end);
  }
  return { size, input };
}
