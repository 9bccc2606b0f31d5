// Finding and ending processes. A process is named by its id and start time together, because ids are reused.
import { signalProcess } from "../base/subprocess";
import { processTable } from "./process-table";

export interface ProcessRef {
  pid: number;
  /** Only to be compared with another reading for the same id. */
  started: string;
}

interface EndOptions {
  signal?: NodeJS.Signals;
  /** How long they have to end by themselves before they are killed. */
  graceMs?: number;
}

/** Enough for an agent to write out its transcript. */
const GRACE_MS = 2000;
/** A process in an uninterruptible call, as on a dead network mount, outlasts even a kill. */
const KILL_WAIT_MS = 5000;
const FIRST_RECHECK_MS = 2;
const MAX_RECHECK_MS = 50;
/** Each round finds what was forked during the one before. */
const MAX_ROUNDS = 10;

/** Null when no such process runs. */
export async function startTime(pid: number): Promise<string | null> {
  return (await processTable.read(pid))?.started ?? null;
}

/** Those of `roots` that still run, with their children and the members of their sessions, to any depth. */
export async function withDescendants(roots: ProcessRef[]): Promise<ProcessRef[]> {
  if (roots.length === 0) return [];
  const all = await processTable.list();
  const found = new Set(
    all.filter((row) => roots.some((root) => root.pid === row.pid && root.started === row.started)),
  );
  for (const { pid } of found) {
    for (const row of all) if (row.parent === pid || row.session === pid) found.add(row);
  }
  return [...found];
}

/** What a session's leader left behind. Call it as the leader exits, before its id can be reused. */
export async function sessionMembers(leader: number): Promise<ProcessRef[]> {
  return (await processTable.list()).filter((row) => row.session === leader);
}

/** Signals them, kills those that stay, and resolves once they are gone, with any that could not be ended. */
export async function endProcesses(processes: ProcessRef[], options: EndOptions = {}): Promise<ProcessRef[]> {
  const { signal = "SIGTERM", graceMs = GRACE_MS } = options;
  // A stopped process handles no signal until it is continued.
  await signalAll(processes, [signal, "SIGCONT"]);
  const stubborn = await withDescendants(await waitForExit(processes, graceMs));
  await signalAll(stubborn, ["SIGKILL"]);
  return waitForExit(stubborn, KILL_WAIT_MS);
}

/** Ends every other process that was started with exactly `envName=value`, and resolves with how many there were. */
export async function killMarked(envName: string, value: string, options: EndOptions = {}): Promise<number> {
  if (!envName || !value) throw new Error("A process marker needs a name and a value.");
  let count = 0;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    // The start time is read before the environment and again before each signal, so all three are of one process.
    const others = (await processTable.list()).filter(({ pid }) => pid !== process.pid);
    const marked = await processTable.marked(others, `${envName}=${value}`);
    if (marked.length === 0) break;
    const left = await endProcesses(marked, round === 0 ? options : { ...options, graceMs: 0 });
    count += marked.length;
    if (left.length > 0) break;
  }
  return count;
}

/** Resolves with those that still run after `ms`. Nothing announces the exit of a process that is not our child. */
export async function waitForExit(processes: ProcessRef[], ms: number): Promise<ProcessRef[]> {
  const deadline = performance.now() + ms;
  let left = processes;
  for (let pause = FIRST_RECHECK_MS; ; pause = Math.min(MAX_RECHECK_MS, pause * 2)) {
    const running = await Promise.all(left.map(isRunning));
    left = left.filter((_, index) => running[index]);
    if (left.length === 0 || performance.now() >= deadline) return left;
    await Bun.sleep(pause);
  }
}

async function isRunning({ pid, started }: ProcessRef): Promise<boolean> {
  return (await startTime(pid)) === started;
}

async function signalAll(processes: ProcessRef[], signals: NodeJS.Signals[]): Promise<void> {
  for (const target of processes) {
    if (target.pid === process.pid || !(await isRunning(target))) continue;
    for (const signal of signals) signalProcess(target.pid, signal);
  }
}
