// Which port a session is given, and which of those it listens on is its dev server.
import { join } from "node:path";
import type { Context } from "../../base/context";
import type { SessionRecord } from "../../herd/sessions/record";
import { readWithin } from "../../sandbox/agent-files";

/** Below the ports that the kernel hands out by itself, and above those that services usually take. */
const SESSION_PORTS = { first: 20_000, count: 10_000 };
const USUAL_PORTS = [5173, 5174, 4321, 4173, 3000, 8000, 8080];

/** The same after a restart. Each instance counts from a place of its own. */
export function sessionPort({ stateDir }: Pick<Context, "stateDir">, { number }: SessionRecord): number {
  return SESSION_PORTS.first + ((Bun.hash.crc32(stateDir) + number) % SESSION_PORTS.count);
}

/** The ports that are likely to be a dev server, best first. */
export function likelyPorts(context: Context, record: SessionRecord): number[] {
  const named = readWithin(record.worktreePath, join(record.worktreePath, ".shepherd-preview"));
  return [Number(named), sessionPort(context, record), ...USUAL_PORTS];
}

export function byLikelihood<T extends { port: number }>(listeners: T[], likely: number[]): T[] {
  const rank = ({ port }: T): number => (likely.includes(port) ? likely.indexOf(port) : likely.length + port);
  return listeners.toSorted((a, b) => rank(a) - rank(b));
}
