// The listening sockets of this machine's network, and of each sandbox that has one of its own.
import { readdirSync, readFileSync } from "node:fs";
import { provenance, readProc, readProcLink, unlessGone } from "../proc";
import type { Place } from "./detector";

const LISTENING_ROW = /^ *\d+: (\w+):(\w{4}) \S+ 0A \S+ \S+ \S+ +\d+ +\d+ +(\d+)/gm;

interface Network {
  /** A process that is in it. */
  pid: number | "self";
  counts: string;
  sockets: Socket[];
}

export interface Socket {
  inode: string;
  port: number;
  host: string | null;
}

/** The kernel prints each word of an address with its bytes reversed. Null for one that is not on loopback. */
function loopbackOf(address: string): string | null {
  if (/^0+$/.test(address)) return address.length === 8 ? "127.0.0.1" : "::1";
  if (/^0{24}01000000$/.test(address)) return "::1";
  const v4 = /^(?:0{16}FFFF0000)?(\w{6}7F)$/.exec(address)?.[1];
  return v4 ? Buffer.from(v4, "hex").reverse().join(".") : null;
}

/** The tables cost the kernel milliseconds, and these counters microseconds. */
function socketCounts(pid: Network["pid"]): string {
  const counts = ["sockstat", "sockstat6"].map((name) => {
    try {
      return /^TCP6?: inuse (\d+)/m.exec(readFileSync(`/proc/${pid}/net/${name}`, "latin1"))?.[1];
    } catch (error) {
      return unlessGone("gone")(error);
    }
  });
  return counts.join();
}

async function socketsOf(pid: Network["pid"]): Promise<Socket[]> {
  const tables = await Promise.all([readProc(pid, "net/tcp"), readProc(pid, "net/tcp6")]);
  return [...tables.join("").matchAll(LISTENING_ROW)].flatMap(([, address = "", port = "", inode = ""]) => {
    const host = loopbackOf(address);
    return host ? { inode, port: Number.parseInt(port, 16), host: pid === "self" ? host : null } : [];
  });
}

function newestPid(): string | undefined {
  return readFileSync("/proc/loadavg", "latin1").split(" ").at(-1);
}

export class Networks {
  /** By namespace. */
  private known = new Map<string, Network>();
  /** By process; null for one in the machine's own network, or in that of no session. */
  private members = new Map<number, { namespace: string; sessionId: string } | null>();
  /** Set while there are sandboxes to look for, since only a new process can bring a new one. */
  private lastPid: string | undefined;

  mayHaveChanged(): boolean {
    if (this.known.size === 0 || (this.lastPid !== undefined && this.lastPid !== newestPid())) return true;
    return this.known.values().some(({ pid, counts }) => socketCounts(pid) !== counts);
  }

  /** A sandbox whose counters stand still is read again only while its session is busy. */
  async sockets(places: Place[]): Promise<Socket[]> {
    const own = await readProcLink("self", "ns/net");
    const isolated = new Map(places.filter((place) => place.isolated).map((place) => [place.id, place]));
    this.lastPid = isolated.size > 0 ? newestPid() : undefined;
    if (isolated.size > 0) await this.findMembers(own);
    const known: typeof this.known = new Map();
    const visit = async (namespace: string, pid: Network["pid"], isBusy: boolean): Promise<void> => {
      const [before, counts] = [this.known.get(namespace), socketCounts(pid)];
      const sockets = before?.counts === counts && !isBusy ? before.sockets : await socketsOf(pid);
      known.set(namespace, { pid, counts, sockets });
    };
    await visit(own, "self", true);
    for (const [pid, member] of this.members) {
      const place = isolated.get(member?.sessionId ?? "");
      if (member && place && !known.has(member.namespace)) await visit(member.namespace, pid, place.isBusy);
    }
    this.known = known;
    return [...known.values()].flatMap((network) => network.sockets);
  }

  private async findMembers(own: string): Promise<void> {
    const members: typeof this.members = new Map();
    for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
      let member = this.members.get(pid);
      if (member === undefined) {
        const namespace = (await readProcLink(pid, "ns/net")) || own;
        const { sessionId } = namespace === own ? { sessionId: null } : await provenance(pid);
        member = sessionId ? { namespace, sessionId } : null;
      }
      members.set(pid, member);
    }
    this.members = members;
  }
}
