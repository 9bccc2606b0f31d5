// What the guard, the shims, preview detection and the preview proxy cost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { programCommand } from "../src/base/programs";
import { SLOT_RUN, withShims } from "../src/machine/slot/shims";
import { standIns, startMachine } from "../test/machine/support";
import { SHEPHERD } from "../test/support/server";
import { type Figure, percentile, startTime, timeMs } from "./measure";

const SESSIONS = 100;
const STARTED_AT_ONCE = 4;
/** Long enough for the sessions to come to rest, and then for five sweeps. */
const SETTLE_MS = 12_000;
const IDLE_MS = 20_000;
const TICK_MS = 10;

const DEV_SERVER = `node -e 'const big = Buffer.alloc(2e7); require("http").createServer((q, r) => r.end(q.url === "/big" ? big : "ok")).listen(process.env.PORT, "127.0.0.1")' &`;

/** A child that has ended adds its page faults to its parent's count. */
function usage(pid: number): { cpuMs: number; childFaults: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ")
    .map(Number);
  return { cpuMs: ((fields[11] ?? 0) + (fields[12] ?? 0)) * TICK_MS, childFaults: fields[8] ?? 0 };
}

async function proxyCost(name: string, ports: number[], path: string, rounds: number): Promise<Figure> {
  const samples = ports.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, port] of ports.entries()) {
      samples[index]?.push(await timeMs(async () => (await fetch(`http://127.0.0.1:${port}${path}`)).bytes()));
    }
  }
  const [proxied = 0, direct = 0] = samples.map((times) => percentile(times, 0.5));
  const value = `${(proxied / direct).toFixed(1)}x (${proxied.toFixed(2)} ms)`;
  return { name, value, baseline: `the dev server itself: ${direct.toFixed(2)} ms` };
}

export default async function machineBench(): Promise<Figure[]> {
  await using machine = await startMachine({ SHEPHERD_PREVIEW_SWEEP_MS: "" });
  const { env, home, stateDir, pid } = machine.server;
  const guard = (name: string, command: string): Promise<Figure> =>
    startTime(name, programCommand("src/machine/guard/guard-main.ts", home, SLOT_RUN), {
      env,
      stdin: JSON.stringify({ cwd: home, permission_mode: "bypassPermissions", tool_input: { command } }),
      target: "≤ 0.5x",
    });
  const shimmed = withShims(stateDir, { ...env, PATH: standIns(join(home, "tools"), { cargo: ":" }) });
  const figures = [
    await guard("Tool guard, a test run", "cd web && npm test 2>&1 | tail -20"),
    await guard("Tool guard, a refused install", "cd /dev/shm && npm ci"),
    await guard("Tool guard, a 200 KB here-document", `cat > a <<EOF\n${"a line of text\n".repeat(14_000)}EOF`),
    await startTime("A light command through its shim", ["/usr/bin/env", "cargo", "fmt"], { env: shimmed }),
    await startTime("shepherd slot run -- true", [SHEPHERD, "slot", "run", "--", "true"], { env }),
  ];

  const { id } = await machine.start(DEV_SERVER);
  const { previewPort, devPort } = await machine.preview(id);
  figures.push(await proxyCost("Preview proxy, a small request", [previewPort, devPort], "/", 500));
  figures.push(await proxyCost("Preview proxy, 20 MB", [previewPort, devPort], "/big", 7));
  if (process.platform !== "linux") return figures;

  const idle = (number: number) =>
    machine.start("true", { name: `idle-${number}`, sandboxProfile: number % 4 === 0 ? "autonomous" : "trusted" });
  for (let count = 1; count < SESSIONS; count += STARTED_AT_ONCE) {
    const length = Math.min(STARTED_AT_ONCE, SESSIONS - count);
    await Promise.all(Array.from({ length }, (_, index) => idle(count + index)));
  }
  await Bun.sleep(SETTLE_MS);
  const before = usage(pid);
  await Bun.sleep(IDLE_MS);
  const after = usage(pid);
  const share = (100 * (after.cpuMs - before.cpuMs)) / IDLE_MS;
  const started = after.childFaults === before.childFaults ? "none" : "some";
  return [
    ...figures,
    {
      name: `Server CPU, ${SESSIONS} idle sessions (a quarter autonomous) and a preview`,
      value: `${share.toFixed(2)}%`,
      target: "≤ 0.5%",
    },
    { name: "Subprocesses started meanwhile", value: started, target: "none" },
  ];
}
