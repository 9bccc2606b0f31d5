import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { connectTerminal } from "../src/terminal/client";
import { PROVIDERS, startHerd, type TestHerd } from "../test/support/herd";
import { commitFiles, writeFiles } from "../test/support/scratch";
import { steerStorm } from "../test/support/steer-storm";
import { until } from "../test/support/until";
import { type Figure, percentile, timeMs } from "./measure";

const IDLE_SESSIONS = 100;
const IDLE_WINDOW_MS = 60_000;
const TICKS_PER_SECOND = 100;

/** From the host parsing the agent's status record to a client holding the `/events` frame. */
async function statusLatency(herd: TestHerd): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const agentProvider of PROVIDERS) {
    const started = performance.now();
    const { id } = await herd.start("SAY: ready", { agentProvider });
    const created = performance.now() - started;
    await herd.rested(id);
    using events = await herd.server.events();
    const terminal = await connectTerminal(join(herd.server.stateDir, "sessions", id, "agent.sock"));
    const [recordedAt, framedAt, receipts]: number[][] = [[], [], []];
    terminal?.onChange(() => {
      const status = terminal.state.status;
      if (status?.state === "done" && !recordedAt.includes(status.at)) recordedAt.push(status.at);
    });
    recordedAt.push(terminal?.state.status?.at ?? 0);
    events.socket.addEventListener("message", ({ data }) => {
      if (data.includes('"session:status"') && data.includes('"done"')) framedAt.push(Date.now());
    });
    for (let turn = 0; turn < 20; turn++) {
      await herd.steer(id, `SLEEP: 100\nSAY: turn ${turn}`);
      await herd.rested(id);
    }
    terminal?.disconnect();
    for (const steer of (await herd.steers(id)).slice(1)) receipts.push((steer.settledAt ?? 0) - steer.createdAt);
    const delays = framedAt.map((at) => at - (recordedAt.findLast((recorded) => recorded <= at) ?? 0));
    const [p50, worst] = [percentile(delays, 0.5), percentile(delays, 1)];
    figures.push(
      {
        name: `${agentProvider}: state change to /events frame`,
        value: `p50 ${p50} ms, worst ${worst} ms`,
        baseline: "a 1 s poll",
        target: "p50 ≤ 50 ms",
      },
      { name: `${agentProvider}: steer accepted to receipt`, value: `p50 ${percentile(receipts, 0.5)} ms` },
      { name: `${agentProvider}: POST /api/sessions, the server's first`, value: `${created.toFixed(0)} ms` },
    );
  }
  return figures;
}

async function storms(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const provider of PROVIDERS) {
    await using herd = await startHerd({ bypassPermissions: false });
    const { lost, doubled, approvedBySteer, kills, menus } = await steerStorm(herd, provider, 200);
    const value = `${lost.length} lost, ${doubled.length} doubled, ${approvedBySteer} typed into a menu`;
    figures.push({ name: `${provider}: 200 steers, ${kills} server kills, ${menus} menus`, value, target: "0, 0, 0" });
  }
  return figures;
}

/** CPU ticks of a process, and of the children that it has waited for, which is how a subprocess would show. */
function usage(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ")
    .map(Number);
  return { ticks: fields[11] + fields[12], childFaults: fields[8] };
}

const pssMb = (pid: number) =>
  Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1]) / 1024;
const children = (pid: number) =>
  globSync(`/proc/${pid}/task/*/children`)
    .flatMap((file) => readFileSync(file, "utf8").split(" "))
    .filter(Boolean);

async function idleCost(herd: TestHerd): Promise<Figure[]> {
  const ids: string[] = [];
  for (let n = 0; n < IDLE_SESSIONS; n++) {
    ids.push((await herd.start("SAY: ready", { name: `idle ${n}`, agentProvider: n % 10 ? "claude" : "codex" })).id);
    if (n % 4 === 3) await Promise.all(ids.slice(-4).map(herd.rested));
  }
  const restart = await timeMs(() => herd.server.restart());
  await Bun.sleep(20_000); // Hosts pack their emulators away once idle.
  const { pid } = herd.server;
  const before = usage(pid);
  await Bun.sleep(IDLE_WINDOW_MS);
  const after = usage(pid);
  const spawned = after.childFaults > before.childFaults ? "some" : children(pid).length;
  const share = (100 * (after.ticks - before.ticks)) / TICKS_PER_SECOND / (IDLE_WINDOW_MS / 1000);
  const hosts = await Promise.all(ids.map(async (id) => pssMb((await herd.pids(id)).host)));
  return [
    { name: "100 idle sessions: subprocesses a minute", value: `${spawned}`, baseline: "409", target: "0" },
    {
      name: "100 idle sessions: server CPU",
      value: `${share.toFixed(2)}% of a core`,
      baseline: "2.25%",
      target: "≤ 0.5%",
    },
    {
      name: "100 idle sessions: a host's memory (PSS)",
      value: `${percentile(hosts, 0.5).toFixed(1)} MB`,
      baseline: "20 MB",
      target: "≤ 12 MB",
    },
    { name: "100 idle sessions: server's memory (PSS)", value: `${pssMb(pid).toFixed(0)} MB` },
    { name: "100 idle sessions: stop and start of the server", value: `${restart.toFixed(0)} ms` },
  ];
}

async function churn(herd: TestHerd): Promise<Figure[]> {
  writeFiles(herd.server.stateDir, {
    "agents.toml": '[cat]\ncommand = ["sh", "-c", "echo ready; exec cat"]\nprompt = "typed"\n',
  });
  const repoPath = await herd.addRepo("churn");
  commitFiles(repoPath, Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`src/${n}.txt`, `${n}\n`])));
  const [starts, archives, memory]: number[][] = [[], [], []];
  for (let n = 1; n <= 200; n++) {
    let id = "";
    starts.push(await timeMs(async () => ({ id } = await herd.start("task", { repoPath, agentProvider: "cat" }))));
    archives.push(await timeMs(() => herd.api.call("DELETE /api/sessions/:id", { params: { id } })));
    if (n % 100 === 0) memory.push(pssMb(herd.server.pid));
  }
  await until(
    "no host is left",
    () => globSync("sessions/*/*.sock", { cwd: herd.server.stateDir }).length === PROVIDERS.length,
  );
  return [
    {
      name: "start and archive, 200 files",
      value: `p50 ${percentile(starts, 0.5).toFixed(0)} ms and ${percentile(archives, 0.5).toFixed(0)} ms`,
    },
    {
      name: "server's memory after 100 and 200 tasks made and archived",
      value: memory.map((mb) => `${mb.toFixed(0)} MB`).join(", "),
      target: "level",
    },
  ];
}

export default async function (): Promise<Figure[]> {
  const figures: Figure[] = [];
  {
    await using herd = await startHerd();
    figures.push(...(await statusLatency(herd)), ...(await churn(herd)));
  }
  figures.push(...(await storms()));
  await using herd = await startHerd();
  return [...figures, ...(await idleCost(herd))];
}
