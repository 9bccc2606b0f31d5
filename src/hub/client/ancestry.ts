// An MCP server and a hook belong together when one agent started both. This also runs on Node, inside Pi.
import { readFileSync } from "node:fs";
import { attempt } from "./local-files";

/** With its start time, since pids are used again. */
export interface ProcessId {
  pid: number;
  started: string;
}

interface ProcessRow extends ProcessId {
  parent: number;
  name: string;
}

/** Programs that stand between an agent and the commands that it runs. */
const LAUNCHERS = /^-?((ba|da|z|k|fi)?sh|env|timeout|npx|bunx|p?npm( .*)?)$/;
const MAX_DEPTH = 12;

function readProcess(pid: number): ProcessRow | undefined {
  if (process.platform === "linux") {
    const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "";
    const nameEnd = stat.lastIndexOf(")");
    const fields = stat.slice(nameEnd + 2).split(" ");
    if (!fields[19] || fields[0] === "Z") return undefined;
    return { pid, started: fields[19], parent: Number(fields[1]), name: stat.slice(stat.indexOf("(") + 1, nameEnd) };
  }
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const options = { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" } } as const;
  const line = attempt(() => execFileSync("/bin/ps", ["-o", "ppid=,lstart=,comm=", "-p", String(pid)], options));
  const [, parent, started, name = ""] = /^\s*(\d+)\s+(.*? \d{4})\s+(.*)/.exec(line ?? "") ?? [];
  return started ? { pid, started, parent: Number(parent), name: name.replace(/.*\//, "") } : undefined;
}

export function identify(pid: number): ProcessId {
  return { pid, started: readProcess(pid)?.started ?? "" };
}

export function isRunning({ pid, started }: ProcessId): boolean {
  return readProcess(pid)?.started === started;
}

/** The nearest `count` programs from `pid` up that are no mere launchers. The first is the agent. */
export function agentsAbove(pid: number, count: number): ProcessId[] {
  const found: ProcessId[] = [];
  for (let depth = 0, next = pid; found.length < count && depth < MAX_DEPTH && next > 0; depth++) {
    const row = readProcess(next);
    if (!row) break;
    if (!LAUNCHERS.test(row.name)) found.push({ pid: row.pid, started: row.started });
    next = row.parent;
  }
  return found;
}

/** A variable as the agent has it. Codex hands its MCP servers only a few, and none that says where it keeps its files. */
export function agentVariable(name: "SHEPHERD_SESSION_ID" | "CODEX_HOME"): string | undefined {
  if (process.env[name]) return process.env[name];
  const row = readProcess(agentsAbove(process.ppid, 1)[0]?.pid ?? 0);
  const environment = row?.name.startsWith("codex")
    ? attempt(() => readFileSync(`/proc/${row.pid}/environ`, "utf8"))
    : "";
  return (
    environment
      ?.split("\0")
      .find((entry) => entry.startsWith(`${name}=`))
      ?.slice(name.length + 1) || undefined
  );
}
