// Archiving ends a session's processes. This catches one that got away and burns a core.
import { log } from "../../base/log";
import type { Herd } from "../../herd/herd";
import { designation } from "../../herd/sessions/record";
import { procTable } from "../../terminal/process-table";
import { endProcesses, type ProcessRef } from "../../terminal/processes";
import { provenance, readProc } from "../proc";

/** The unit of the times in /proc, whatever the kernel's own tick. */
const TICKS_PER_SECOND = 100;

export interface ReaperRules {
  mode: string;
  minCpu: number;
  minAgeS: number;
}

type Sessions = Pick<Herd, "records" | "serial" | "tell">;

async function cpuTicks(pid: number): Promise<number> {
  const stat = await readProc(pid, "stat");
  const [user, system] = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11);
  return Number(user) + Number(system);
}

/** Gives the ids of the runaways that it found. */
export async function reapRunaways(herd: Sessions, { mode, minCpu, minAgeS }: ReaperRules): Promise<number[]> {
  if (process.platform !== "linux" || /^(0|off|false)$/i.test(mode)) return [];
  const nowTicks = Number.parseFloat(await Bun.file("/proc/uptime").text()) * TICKS_PER_SECOND;
  const found: number[] = [];
  // The start time is read before the other facts and again before the signal, so that all are of one process.
  for (const row of await procTable.list()) {
    const ageTicks = nowTicks - Number(row.started);
    if (row.pid === process.pid || ageTicks < minAgeS * TICKS_PER_SECOND) continue;
    if (!((await cpuTicks(row.pid)) / ageTicks >= minCpu)) continue;
    const { sessionId } = await provenance(row.pid);
    if (sessionId && (await reap(herd, sessionId, row, mode.toLowerCase() !== "observe"))) found.push(row.pid);
  }
  return found;
}

/** Takes its turn with the session, which therefore cannot be restored between the proof and the signal. */
function reap(herd: Sessions, id: string, target: ProcessRef, armed: boolean): Promise<boolean> {
  return herd.serial.run(id, async () => {
    const record = await herd.records.find(id);
    if (record?.id !== id || record.archivedAt === null) return false;
    const what = `process ${target.pid} (${(await readProc(target.pid, "comm")).trim()})`;
    log.info(`The reaper ${armed ? "kills" : "would kill"} ${what}, a runaway of ${designation(record)}.`);
    if (!armed) return true;
    const left = await endProcesses([target], { signal: "SIGKILL" });
    if (left.length === 0) await herd.tell(id, "reaped", `Killed ${what}, which ran on after the archive.`);
    return true;
  });
}
