// An agent's lasting identity on this machine. A server that starts takes over the seat of one that has ended.
import { renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { writePrivateFile } from "../../base/files";
import { identify, isRunning, type ProcessId } from "./ancestry";
import { attempt, listDir, readJson, statePath } from "./local-files";

const KEEP_SEAT_MS = 30 * 24 * 3600_000;

export interface Seat {
  /** Known only to this machine and the hub. */
  resumeKey: string;
  box: string;
  agentPid: number;
  /** False when an earlier agent in the same folder had it: its name and mail carry over, but not its claims. */
  isSameAgent: boolean;
  /** Keeps it from being pruned, and makes it the first choice of the next server. */
  touch(): void;
}

const digest = (value: unknown): string => Bun.CryptoHasher.hash("sha256", JSON.stringify(value), "hex").slice(0, 32);

const stamp = ({ pid, started }: ProcessId): string => `${pid}-${digest(started).slice(0, 8)}`;

/** `place` is all that two servers must share to count as one agent's: hub, workspace, folder and program. */
export function takeSeat(place: string[], agent: ProcessId): Seat {
  const dir = statePath("seats");
  const prefix = digest([hostname(), ...place]);
  // The holder is part of the name, so a rename takes a seat atomically.
  const ownPath = (key: string): string => join(dir, `${prefix}.${key}.${stamp(identify(process.pid))}`);
  const seat = (resumeKey: string, isSameAgent: boolean): Seat => ({
    resumeKey,
    isSameAgent,
    agentPid: agent.pid,
    box: `box-${digest(resumeKey)}`,
    touch: () => attempt(() => utimesSync(ownPath(resumeKey), new Date(), new Date())),
  });
  const record = (key: string): boolean =>
    attempt(() => (writePrivateFile(ownPath(key), JSON.stringify(agent)), true)) ?? false;

  const free = listDir(dir).flatMap((file) => {
    const [owner, key = "", holder = ""] = file.split(".");
    const path = join(dir, file);
    const usedAt = attempt(() => statSync(path).mtimeMs) ?? Date.now();
    if (Date.now() - usedAt > KEEP_SEAT_MS) attempt(() => rmSync(path));
    const pid = Number.parseInt(holder, 10);
    if (owner !== prefix || file.endsWith(".tmp") || (pid !== process.pid && stamp(identify(pid)) === holder))
      return [];
    const last = readJson<ProcessId>(path);
    const isSame = last?.pid === agent.pid && last.started === agent.started;
    return last && (isSame || !isRunning(last)) ? [{ path, key, isSame, usedAt }] : [];
  });
  for (const { path, key, isSame } of free.sort((a, b) => Number(b.isSame) - Number(a.isSame) || b.usedAt - a.usedAt)) {
    if (!attempt(() => (renameSync(path, ownPath(key)), true))) continue;
    record(key);
    return seat(key, isSame);
  }
  const key = digest(crypto.randomUUID());
  // With nowhere to write, the agent's process is the identity.
  return record(key) ? seat(key, false) : seat(digest([prefix, agent]), true);
}
