// Finds listeners where there is no /proc, with one lsof for each look.
import { isWithin } from "../../base/files";
import { run } from "../../base/subprocess";
import { SESSION_MARKER } from "../../herd/sessions/terminal";
import { processTable } from "../../terminal/process-table";
import type { Detector, Listener, Place } from "./detector";

const TIMEOUT_MS = 5000;
const LOOPBACK: Record<string, string> = { "*": "127.0.0.1", "127.0.0.1": "127.0.0.1", "[::1]": "::1" };

export class LsofDetector implements Detector {
  private known = new Map<string, Listener>();

  mayHaveChanged(): boolean {
    return true;
  }

  async look(places: Place[]): Promise<Listener[]> {
    const argv = ["lsof", "-nPw", "-Fpfn", "-iTCP", "-sTCP:LISTEN", "-d", "cwd"];
    const { stdout, stderr, timedOut } = await run(argv, { timeoutMs: TIMEOUT_MS, cwd: "/" });
    if (timedOut || stdout === "") throw new Error(`lsof failed: ${stderr.trim() || "it gave no answer"}`);
    const found = new Map<string, Listener>();
    for (const block of stdout.split(/^p/m)) {
      const pid = Number.parseInt(block, 10);
      const cwd = /^fcwd\nn(.*)/m.exec(block)?.[1] ?? "";
      const place = places.find(({ folders }) => folders.some((folder) => isWithin(folder, cwd)));
      if (!place || pid === place.agentPid || pid === process.pid) continue;
      for (const [, address = "", port] of block.matchAll(/^f\d+\nn(.*):(\d+)$/gm)) {
        const [key, host] = [`${pid}:${port}`, LOOPBACK[address]];
        const listener = host && (this.known.get(key) ?? (await describe(pid, place.id, { key, host, port })));
        if (listener) found.set(key, listener);
      }
    }
    this.known = found;
    return [...found.values()];
  }
}

async function describe(
  pid: number,
  sessionId: string,
  socket: { key: string; host: string; port?: string },
): Promise<Listener | null> {
  const row = await processTable.read(pid);
  if (!row) return null;
  const isMarked = (await processTable.marked([row], `${SESSION_MARKER}=${sessionId}`)).length > 0;
  return { ...socket, port: Number(socket.port), sessionId, processes: [row], isMarked };
}
