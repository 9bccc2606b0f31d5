// The memory brake, and how many slots the machine can bear.
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import type { Clock } from "../../base/clock";

const GIB = 2 ** 30;
/** Memory frees and fills in bursts, so the brake stays on this long after the last sign of pressure. */
const CALM_MS = 30_000;

export interface Memory {
  totalBytes: number;
  availableBytes: number;
  /** The share of the last ten seconds in which every task waited for memory. */
  stalledPct: number;
}

export function defaultSlots(): number {
  return Math.max(1, Math.floor(Math.min(availableParallelism() / 16, totalmem() / (32 * GIB))));
}

/** Null where the system does not tell. */
export function readMemory(): Memory | null {
  const figure = (path: string, pattern: RegExp): number =>
    existsSync(path) ? Number(pattern.exec(readFileSync(path, "latin1"))?.[1]) : Number.NaN;
  const availableBytes = 1024 * figure("/proc/meminfo", /^MemAvailable: +(\d+)/m);
  if (Number.isNaN(availableBytes)) return null;
  try {
    return { totalBytes: totalmem(), availableBytes, stalledPct: figure("/proc/pressure/memory", /full avg10=(\S+)/) };
  } catch {
    // A kernel with pressure accounting switched off has the file, and refuses to read it.
    return { totalBytes: totalmem(), availableBytes, stalledPct: 0 };
  }
}

export function isShort({ totalBytes, availableBytes, stalledPct }: Memory): boolean {
  return availableBytes < Math.min(4 * GIB, totalBytes * 0.15) || stalledPct > 20;
}

/** Gives the question whether the brake is on. */
export function memoryBrake(clock: Clock, read: () => Memory | null = readMemory): () => boolean {
  let shortAt = Number.NEGATIVE_INFINITY;
  return () => {
    const memory = read();
    if (memory && isShort(memory)) shortAt = clock.now();
    return clock.now() - shortAt < CALM_MS;
  };
}
