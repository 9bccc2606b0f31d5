// The platform's list of running processes. One that has exited but is not yet reaped does not count.
import { errorCode } from "../base/errors";
import { run } from "../base/subprocess";

export interface ProcessRow {
  pid: number;
  parent: number;
  /** The id of its session's leader; of its group's where the platform does not tell. */
  session: number;
  started: string;
}

export interface ProcessTable {
  list(): Promise<ProcessRow[]>;
  read(pid: number): Promise<ProcessRow | null>;
  /** Those whose environment had the entry `NAME=value` when they started. */
  marked(rows: ProcessRow[], entry: string): Promise<ProcessRow[]>;
}

/** Files read at once: enough to keep the I/O threads busy, and far below the limit on open files. */
const BATCH = 32;

async function readAll<In, Out>(items: In[], read: (item: In) => Promise<Out | null>): Promise<Out[]> {
  const results: (Out | null)[] = [];
  for (let start = 0; start < items.length; start += BATCH) {
    results.push(...(await Promise.all(items.slice(start, start + BATCH).map(read))));
  }
  return results.filter((result) => result !== null);
}

/** Empty for a process that is gone, or is another user's. */
async function readProc(pid: number, file: string): Promise<string> {
  try {
    return await Bun.file(`/proc/${pid}/${file}`).text();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(errorCode(error) ?? "")) return "";
    throw error;
  }
}

export const procTable: ProcessTable = {
  async list() {
    const { readdir } = await import("node:fs/promises");
    return readAll((await readdir("/proc")).map(Number).filter(Boolean), procTable.read);
  },
  async read(pid) {
    const stat = await readProc(pid, "stat");
    // The program's name comes before these, and may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, parent, , session] = fields;
    const started = fields[19];
    if (!started || state === "Z" || state === "X") return null;
    return { pid, parent: Number(parent), session: Number(session), started };
  },
  marked: (rows, entry) =>
    readAll(rows, async (row) => ((await readProc(row.pid, "environ")).split("\0").includes(entry) ? row : null)),
};

async function ps(...args: string[]): Promise<string[]> {
  const result = await run(["ps", ...args], { env: { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" } });
  // It exits with 1, silently, when the process asked for is gone.
  if (result.code !== 0 && (result.code !== 1 || result.stderr)) throw new Error(`ps failed: ${result.stderr}`);
  return result.stdout.split("\n").map((line) => line.trim());
}

async function psRows(...selection: string[]): Promise<ProcessRow[]> {
  return (await ps(...selection, "-o", "pid=,ppid=,pgid=,stat=,lstart=")).flatMap((line) => {
    const [pid, parent, group, state, ...started] = line.split(/\s+/);
    if (!state || state.startsWith("Z")) return [];
    return { pid: Number(pid), parent: Number(parent), session: Number(group), started: started.join(" ") };
  });
}

export const psTable: ProcessTable = {
  list: () => psRows("-A"),
  read: async (pid) => (await psRows("-p", String(pid)))[0] ?? null,
  async marked(rows, entry) {
    const commands = async (flags: string): Promise<Map<number, string>> =>
      new Map((await ps(flags, "-o", "pid=,command=")).map((line) => [Number.parseInt(line, 10), line]));
    // ps appends the environment to the arguments, where the same words would be no marker.
    const [plain, withEnvironment] = await Promise.all([commands("axww"), commands("axeww")]);
    return rows.filter(({ pid }) => {
      const [command, whole] = [plain.get(pid), withEnvironment.get(pid)];
      return command && whole?.startsWith(command) && `${whole.slice(command.length)} `.includes(` ${entry} `);
    });
  },
};

export const processTable: ProcessTable = process.platform === "linux" ? procTable : psTable;
