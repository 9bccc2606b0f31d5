// Any account can bind a free loopback port, so a stored token goes only to a port that this account listens on.
import { closeSync, existsSync, openSync, readSync } from "node:fs";

export type PortOwner = "us" | "another user" | "nobody";

export interface TcpListener {
  /** In hexadecimal, as the kernel prints it. */
  address: string;
  port: number;
  uid: number;
}

const LISTENING_ROW = /^ *\d+: (\w+):(\w{4}) \S+ 0A \S+ \S+ \S+ +(\d+)/;
/** Any address, 127.x.x.x, or ::1. */
const TAKES_LOOPBACK = /^0+$|7F$|^0{24}01000000$/;
const USUAL_LOOPBACK = { hostname: "127.0.0.1", address: "0100007F" };
/** One row of /proc/net/tcp. */
const READ_BYTES = 150;

export function portOwner(
  hostname: string,
  port: number,
  uid: number | undefined = process.geteuid?.(),
  listeners: Iterable<TcpListener> = kernelListeners(),
): PortOwner {
  let owner: PortOwner = "nobody";
  for (const listener of listeners) {
    if (listener.port !== port) continue;
    const isOurs = listener.uid === uid;
    if (!isOurs && TAKES_LOOPBACK.test(listener.address)) return "another user";
    // A listener on the very address gets all of its connections.
    if (hostname === USUAL_LOOPBACK.hostname && listener.address === USUAL_LOOPBACK.address) return "us";
    // A proxy such as tailscaled may hold the same port on an address of its own, beside ours.
    if (owner !== "us") owner = isOurs ? "us" : "another user";
  }
  return owner;
}

/** Row by row, and only the listeners, which come first: the whole of both tables costs the kernel about 10 ms. */
function* kernelListeners(): Generator<TcpListener> {
  for (const path of ["/proc/net/tcp", "/proc/net/tcp6"].filter((table) => existsSync(table))) {
    for (const row of rowsOf(path)) {
      const [, address, port = "", uid] = LISTENING_ROW.exec(row) ?? [];
      if (address) yield { address, port: Number.parseInt(port, 16), uid: Number(uid) };
      else if (!row.includes("local_address")) break;
    }
  }
}

function* rowsOf(path: string): Generator<string> {
  const [descriptor, buffer] = [openSync(path, "r"), Buffer.alloc(READ_BYTES)];
  try {
    let partial = "";
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      const rows = (partial + buffer.toString("latin1", 0, size)).split("\n");
      partial = rows.pop() ?? "";
      yield* rows;
    }
  } finally {
    closeSync(descriptor);
  }
}
