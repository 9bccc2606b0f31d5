// Reads large JSON Lines files a piece at a time, so that the event loop keeps turning. A last line without its line
// feed is still being written, and is left for later.
import { constants, type FileHandle, open } from "node:fs/promises";
import { errorCode } from "../base/errors";
import { pinWithin, writableRoot } from "../sandbox/agent-files";

/** Small enough to be parsed in a millisecond or two. */
const CHUNK_BYTES = 512 * 1024;
const LINE_FEED = 10;

/** Returns true to stop. The line's memory is reused afterwards. */
type Visit = (line: Buffer) => boolean;

/** Null when there is no such file. In a confined agent's home, a link that leads out of it is none. */
export async function withFile<T>(
  path: string,
  read: (file: FileHandle, size: number) => Promise<T>,
): Promise<T | null> {
  const readAt = async (opened: string): Promise<T | null> => {
    await using file = await open(opened, constants.O_RDONLY | constants.O_NONBLOCK);
    const stat = await file.stat();
    return stat.isFile() ? await read(file, stat.size) : null;
  };
  const root = writableRoot(path);
  try {
    return await (root ? pinWithin(root, path, readAt) : readAt(path));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    throw error;
  }
}

/** Visits the lines between two offsets, and returns the offset after the last whole one. */
export async function readForward(file: FileHandle, from: number, size: number, visit: Visit): Promise<number> {
  let offset = from;
  let buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Math.max(0, size - from)));
  while (offset < size) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, size - offset), offset);
    const chunk = buffer.subarray(0, bytesRead);
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      if (visit(chunk.subarray(start, end))) return offset + end + 1;
      start = end + 1;
    }
    if (bytesRead < buffer.length || offset + bytesRead === size) return offset + start;
    if (start === 0) buffer = Buffer.allocUnsafe(buffer.length * 2);
    offset += start;
  }
  return offset;
}

/** Visits the lines from the last to the first. */
export async function readBackward(file: FileHandle, size: number, visit: Visit): Promise<void> {
  let buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size));
  for (let limit = size; limit > 0; ) {
    const from = Math.max(0, limit - buffer.length);
    const { bytesRead } = await file.read(buffer, 0, limit - from, from);
    const chunk = buffer.subarray(0, bytesRead);
    let end = chunk.lastIndexOf(LINE_FEED);
    while (end >= 0) {
      const before = chunk.subarray(0, end).lastIndexOf(LINE_FEED);
      if (before < 0 && from > 0) break;
      if (visit(chunk.subarray(before + 1, end))) return;
      end = before;
    }
    const next = from === 0 ? 0 : from + end + 1;
    if (next === limit) buffer = Buffer.allocUnsafe(buffer.length * 2);
    limit = next;
  }
}
