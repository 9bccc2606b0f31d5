import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { connect, type NetConnectOpts, type Socket } from "node:net";

/** Several times what any client sends. */
const MAX_HEAD_BYTES = 64 * 1024;
const HEAD_TIMEOUT_MS = 30_000;
/** Linux's flag for a descriptor that only names a file, which is all that a socket can be opened for. */
const O_PATH = 0o10000000;

export function dial(options: NetConnectOpts): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect({ ...options, allowHalfOpen: true }, () => resolve(socket)).on("error", reject);
  });
}

/** Dials a socket file whose path may be long, and never a link that stands in its place. */
export async function dialFile(path: string): Promise<Socket> {
  const descriptor = openSync(path, O_PATH | constants.O_NOFOLLOW);
  try {
    if (!fstatSync(descriptor).isSocket()) throw new Error(`${path} is not a socket`);
    return await dial({ path: `/proc/self/fd/${descriptor}` });
  } finally {
    closeSync(descriptor);
  }
}

/** The lines up to the first empty one. What follows stays in the socket, which is left paused. */
export function readHead(socket: Socket): Promise<string[]> {
  return new Promise((resolve, reject) => {
    let bytes = Buffer.alloc(0);
    const stop = (): void => {
      clearTimeout(timer);
      socket.pause().off("data", take).off("end", fail).off("close", fail);
    };
    const fail = (): void => {
      stop();
      reject(new Error("no whole header came"));
    };
    const take = (chunk: Buffer): void => {
      bytes = Buffer.concat([bytes, chunk]);
      const end = bytes.indexOf("\r\n\r\n");
      if (end < 0) return bytes.length > MAX_HEAD_BYTES ? fail() : undefined;
      stop();
      if (bytes.length > end + 4) socket.unshift(bytes.subarray(end + 4));
      resolve(bytes.toString("latin1", 0, end).split("\r\n"));
    };
    const timer = setTimeout(fail, HEAD_TIMEOUT_MS);
    socket.on("data", take).on("end", fail).on("close", fail);
  });
}

/** Asks the proxy on `socket` for a tunnel to `target`. */
export async function tunnel(socket: Socket, target: string, headers: string[] = []): Promise<Socket> {
  socket.write([`CONNECT ${target} HTTP/1.1`, `Host: ${target}`, ...headers, "", ""].join("\r\n"));
  const [status = ""] = await readHead(socket).catch(() => ["no answer"]);
  if (/^HTTP\/1\.[01] 200/.test(status)) return socket;
  socket.destroy();
  throw new Error(`no tunnel to ${target} (${status.slice(0, 100)})`);
}

export const TUNNEL_OPEN = "HTTP/1.1 200 Connection established\r\n\r\n";

/** Copies both ways until both sides have ended. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.setNoDelay(true).pipe(to);
    from.on("error", () => to.destroy()).on("close", () => to.destroySoon());
    if (from.destroyed) to.destroy();
  }
}
