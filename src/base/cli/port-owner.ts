// Any account can bind a free loopback port, so a stored token goes only to a port that this account listens on.
import { readOptionalFile } from "../env-file";

export type PortOwner = "us" | "another user" | "nobody";

const LISTENING = /^ *\d+: (\w+):(\w{4}) \S+ 0A \S+ \S+ \S+ +(\d+)/gm;
/** As the kernel prints them: any address, 127.x.x.x, or ::1. */
const TAKES_LOOPBACK = /^0+$|7F$|^0{24}01000000$/;

/** Judges the text of Linux's /proc/net/tcp and tcp6. */
export function ownerInTable(table: string, port: number, uid: number): PortOwner {
  const listeners = [...table.matchAll(LISTENING)].filter(([, , hex = ""]) => Number.parseInt(hex, 16) === port);
  const foreign = listeners.filter(([, , , owner]) => Number(owner) !== uid);
  if (listeners.length === 0) return "nobody";
  // A proxy such as tailscaled may hold the same port on an address of its own.
  const isOurs = foreign.length < listeners.length && !foreign.some(([, address = ""]) => TAKES_LOOPBACK.test(address));
  return isOurs ? "us" : "another user";
}

export async function portOwner(port: number): Promise<PortOwner> {
  const tables = await Promise.all(["/proc/net/tcp", "/proc/net/tcp6"].map(readOptionalFile));
  return ownerInTable(tables.join(""), port, process.geteuid?.() ?? -1);
}
