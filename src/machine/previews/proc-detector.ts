// Finds listeners in /proc. It starts no subprocess, and looks at processes only for a socket that it has not seen.
import { readFileSync } from "node:fs";
import { readdir, readlink } from "node:fs/promises";
import { isWithin } from "../../base/files";
import { type ProcessRow, procTable } from "../../terminal/process-table";
import { provenance, readProc, unlessGone } from "../proc";
import { JOB_VARIABLE } from "../slot/heavy";
import type { Detector, Listener, Place } from "./detector";

const LISTENING_ROW = /^ *\d+: (\w+):(\w{4}) \S+ 0A \S+ \S+ \S+ +\d+ +\d+ +(\d+)/gm;

interface Network {
  /** A process that is in it. */
  pid: number | "self";
  counts: string;
}

interface Socket {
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

async function socketsOf({ pid }: Network): Promise<Socket[]> {
  const tables = await Promise.all([readProc(pid, "net/tcp"), readProc(pid, "net/tcp6")]);
  return [...tables.join("").matchAll(LISTENING_ROW)].flatMap(([, address = "", port = "", inode = ""]) => {
    const host = loopbackOf(address);
    return host ? { inode, port: Number.parseInt(port, 16), host: pid === "self" ? host : null } : [];
  });
}

const link = (pid: number | "self", name: string): Promise<string> =>
  readlink(`/proc/${pid}/${name}`).catch(unlessGone(""));

async function socketInodes(pid: number): Promise<string[]> {
  const descriptors = await readdir(`/proc/${pid}/fd`).catch(unlessGone([]));
  const targets = await Promise.all(descriptors.map((descriptor) => link(pid, `fd/${descriptor}`)));
  return targets.flatMap((target) => /^socket:\[(\d+)]/.exec(target)?.[1] ?? []);
}

export class ProcDetector implements Detector {
  private networks: Network[] = [];
  /** By inode; null for a socket that is no session's. */
  private owners = new Map<string, Listener | null>();
  private markers = new Map<string, { sessionId: string | null; isCheck: boolean }>();

  mayHaveChanged(): boolean {
    return this.networks.length === 0 || this.networks.some(({ pid, counts }) => socketCounts(pid) !== counts);
  }

  async look(places: Place[]): Promise<Listener[]> {
    let table: Promise<ProcessRow[]> | undefined;
    const processes = (): Promise<ProcessRow[]> => (table ??= this.readProcesses());
    const isolated = new Set(places.filter((place) => place.isolated).map((place) => place.id));
    const inside = isolated.size > 0 ? await this.sandboxMembers(await processes(), isolated) : [];
    this.networks = ["self" as const, ...inside].map((pid) => ({ pid, counts: socketCounts(pid) }));
    const sockets: Socket[] = [];
    for (const network of this.networks) sockets.push(...(await socketsOf(network)));
    const fresh = sockets.filter(({ inode }) => !this.owners.has(inode));
    const found = fresh.length > 0 ? await this.attribute(fresh, await processes(), places) : null;
    this.owners = new Map(sockets.map(({ inode }) => [inode, found?.get(inode) ?? this.owners.get(inode) ?? null]));
    return [...this.owners.values()].flatMap((listener) => listener ?? []);
  }

  private markerOf({ pid, started }: ProcessRow): { sessionId: string | null; isCheck: boolean } | undefined {
    return this.markers.get(`${pid} ${started}`);
  }

  private async readProcesses(): Promise<ProcessRow[]> {
    const rows = (await procTable.list()).filter(({ pid }) => pid !== process.pid);
    const markers: typeof this.markers = new Map();
    for (const row of rows) {
      const known = this.markerOf(row);
      const { sessionId, entries } = known ? { ...known, entries: [] } : await provenance(row.pid);
      const isCheck = known?.isCheck ?? entries.some((entry) => entry.startsWith(`${JOB_VARIABLE}=`));
      markers.set(`${row.pid} ${row.started}`, { sessionId, isCheck });
    }
    this.markers = markers;
    return rows;
  }

  /** One process of each sandbox's network. */
  private async sandboxMembers(rows: ProcessRow[], ids: Set<string>): Promise<number[]> {
    const members = new Map<string, number>();
    for (const row of rows.filter((it) => ids.has(this.markerOf(it)?.sessionId ?? ""))) {
      const network = await link(row.pid, "ns/net");
      if (network && !members.has(network)) members.set(network, row.pid);
    }
    members.delete(await link("self", "ns/net"));
    return [...members.values()];
  }

  private async attribute(sockets: Socket[], rows: ProcessRow[], places: Place[]): Promise<Map<string, Listener>> {
    const found = new Map<string, Listener>();
    for (const row of rows) {
      const { sessionId: marker = null, isCheck } = this.markerOf(row) ?? {};
      const marked = places.find(({ id }) => id === marker);
      const cwd = marked ? "" : await link(row.pid, "cwd");
      const place = marked ?? places.find(({ folders }) => cwd && folders.some((folder) => isWithin(folder, cwd)));
      // The servers of a test run must not get our probe.
      if (!place || isCheck || row.pid === place.agentPid) continue;
      const held = new Set(await socketInodes(row.pid));
      const own = sockets.filter(({ inode }) => held.has(inode));
      // A sandbox's bridge listens on behalf of the proxy and of this server.
      if (own.length === 0 || (await readProc(row.pid, "cmdline")).includes("/bundles/bridge-main.ts-")) continue;
      for (const { inode: key, port, host } of own) {
        const processes = [...(found.get(key)?.processes ?? []), row];
        found.set(key, { key, sessionId: place.id, port, host, processes, isMarked: marked !== undefined });
      }
    }
    return found;
  }
}
