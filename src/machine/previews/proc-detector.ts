// Finds listeners in /proc. It starts no subprocess, and looks at processes only for a socket that it has not seen.
import { readdir } from "node:fs/promises";
import { isWithin } from "../../base/files";
import { type ProcessRow, procTable } from "../../terminal/process-table";
import { provenance, readProc, readProcLink, unlessGone } from "../proc";
import { JOB_VARIABLE } from "../slot/heavy";
import type { Detector, Listener, Place } from "./detector";
import { Networks, type Socket } from "./networks";

async function socketInodes(pid: number): Promise<string[]> {
  const descriptors = await readdir(`/proc/${pid}/fd`).catch(unlessGone([]));
  const targets = await Promise.all(descriptors.map((descriptor) => readProcLink(pid, `fd/${descriptor}`)));
  return targets.flatMap((target) => /^socket:\[(\d+)]/.exec(target)?.[1] ?? []);
}

export class ProcDetector implements Detector {
  private readonly networks = new Networks();
  /** By inode; null for a socket that is no session's. */
  private owners = new Map<string, Listener | null>();
  private markers = new Map<string, { sessionId: string | null; isCheck: boolean }>();

  mayHaveChanged(): boolean {
    return this.networks.mayHaveChanged();
  }

  async look(places: Place[]): Promise<Listener[]> {
    const sockets = await this.networks.sockets(places);
    const fresh = sockets.filter(({ inode }) => !this.owners.has(inode));
    const found = fresh.length > 0 ? await this.attribute(fresh, await this.readProcesses(), places) : null;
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

  private async attribute(sockets: Socket[], rows: ProcessRow[], places: Place[]): Promise<Map<string, Listener>> {
    const found = new Map<string, Listener>();
    for (const row of rows) {
      const { sessionId: marker = null, isCheck } = this.markerOf(row) ?? {};
      const marked = places.find(({ id }) => id === marker);
      const cwd = marked ? "" : await readProcLink(row.pid, "cwd");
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
