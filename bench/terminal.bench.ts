import { readFileSync } from "node:fs";
import type { Socket, SocketHandler } from "../src/base/routes";
import { startTerminal } from "../src/terminal/client";
import { attachViewer } from "../src/terminal/viewer";
import { findProgram } from "../test/support/programs";
import { cleanEnv, scratch } from "../test/support/scratch";
import { until } from "../test/support/until";
import { type Figure, percentile, timeMs } from "./measure";

const SIZE = { cols: 120, rows: 40 };
const FLOOD_BYTES = 50e6;
const FLOOD_ROUNDS = 3;
const KEYSTROKES = 1500;
const HOSTS = 100;
/** A host packs its emulator after 5 s without output, and the allocator then takes a moment to give memory back. */
const SETTLE_MS = 9000;
const IDLE_MS = 10_000;
const MS_PER_TICK = 10;

const logLine = (index: number, coloured: boolean) => {
  const level = coloured ? `\x1b[3${index % 8}minfo\x1b[0m` : "info";
  return `${String(index).padStart(8)} ${level} compiled src/module-${(index * 7919) % 1000}/index.ts in ${index % 97} ms, ${Bun.hash(String(index)).toString(16)}\n`;
};

function log(bytes: number, coloured: boolean): string {
  let text = "";
  for (let index = 0; text.length < bytes; index++) text += logLine(index, coloured);
  return text;
}

/** The least that a bridge to tmux's control mode must do: unescape `%output` lines, and send keys. */
function tmuxBridge(tmux: string[], env: Record<string, string>, socket: Socket): SocketHandler {
  const client = Bun.spawn([...tmux, "-C", "attach"], { env, stdin: "pipe" });
  void (async () => {
    let rest = Buffer.alloc(0);
    for await (const chunk of client.stdout) {
      const bytes = Buffer.concat([rest, chunk]);
      const output = Buffer.allocUnsafe(bytes.length);
      let [start, length] = [0, 0];
      for (let end = bytes.indexOf(10); end >= 0; start = end + 1, end = bytes.indexOf(10, start)) {
        if (bytes.toString("latin1", start, start + 8) !== "%output ") continue;
        for (let at = bytes.indexOf(32, start + 8) + 1; at < end; at++) {
          const escaped = bytes[at] === 92;
          output[length++] = escaped
            ? ((bytes[++at] & 7) << 6) | ((bytes[++at] & 7) << 3) | (bytes[++at] & 7)
            : bytes[at];
        }
      }
      rest = bytes.subarray(start);
      if (length > 0) socket.send(output.subarray(0, length));
    }
  })();
  return {
    message(keys) {
      client.stdin.write(`send-keys -H ${Buffer.from(keys).toHex().replace(/../g, "$& ")}\n`);
      client.stdin.flush();
    },
    close: () => client.kill(),
  };
}

/** A WebSocket through `bridge`, on which `ask` types and waits for a piece of output. */
async function view(bridge: (socket: Socket) => SocketHandler) {
  let handler: SocketHandler;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request, self) => void self.upgrade(request),
    websocket: {
      open: (socket) => void (handler = bridge(socket)),
      message: (_, data) => handler.message?.(data),
      drain: () => handler.drain?.(),
      close: () => handler.close?.(),
    },
  });
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}`);
  await new Promise((resolve) => (socket.onopen = resolve));
  const ask = (keys: string, awaited: string) =>
    new Promise<number>((resolve) => {
      let [tail, received] = ["", 0];
      socket.onmessage = ({ data }) => {
        received += data.length;
        tail = (tail + data.subarray(-200).toString("latin1")).slice(-200);
        if (tail.includes(awaited)) resolve(received);
      };
      socket.send(keys);
    });
  // What the first keys print while tmux is still attaching does not always arrive.
  await until("the shell answers", () => Promise.race([ask("echo $((6*7))ready\r", "42ready"), Bun.sleep(500)]));
  return { ask, [Symbol.dispose]: () => void server.stop(true) };
}

async function againstTmux(dir: string, tmuxPath: string): Promise<Figure[]> {
  const env = cleanEnv(dir);
  const tmux = [tmuxPath, "-S", `${dir}/tmux.sock`, "-f", `${dir}/tmux.conf`];
  await Bun.write(`${dir}/tmux.conf`, "set -g history-limit 5000\nset -g status off\n");
  Bun.spawnSync([...tmux, "new", "-d", "-x", `${SIZE.cols}`, "-y", `${SIZE.rows}`, "sh"], { env, cwd: dir });
  const terminal = await startTerminal({ socketPath: `${dir}/host.sock`, argv: ["sh"], cwd: dir, env, ...SIZE });
  try {
    using ours = await view((socket) => attachViewer(terminal.socketPath, socket, SIZE));
    using theirs = await view((socket) => tmuxBridge(tmux, env, socket));
    const medians = async (rounds: number, work: (viewer: typeof ours, round: number) => Promise<unknown>) => {
      const [a, b]: [number[], number[]] = [[], []];
      for (let round = 0; round < rounds; round++) {
        a.push(await timeMs(() => work(ours, round)));
        b.push(await timeMs(() => work(theirs, round)));
      }
      return [percentile(a, 0.5), percentile(b, 0.5)] as const;
    };

    const [echo, tmuxEcho] = await medians(KEYSTROKES, ({ ask }, round) =>
      round % 2 ? ask("\x7f", "\b") : ask("x", "x"),
    );
    const figures: Figure[] = [
      {
        name: "Keystroke echo through a WebSocket, median",
        value: `${(echo / tmuxEcho).toFixed(2)}x the time (${echo.toFixed(3)} ms)`,
        baseline: `tmux -C: ${tmuxEcho.toFixed(3)} ms`,
        target: "≤ 1.0x",
      },
    ];
    for (const kind of ["plain", "coloured"]) {
      await Bun.write(`${dir}/flood`, log(FLOOD_BYTES, kind === "coloured"));
      let least = Number.POSITIVE_INFINITY;
      const [flood, tmuxFlood] = await medians(FLOOD_ROUNDS, async (viewer) => {
        const received = await viewer.ask("cat flood; echo $((6*7))done\r", "42done");
        if (viewer === ours) least = Math.min(least, received);
      });
      // A viewer that falls behind skips to a snapshot, which would be no fair win.
      const delivered = least >= FLOOD_BYTES ? "every byte" : `only ${(least / 1e6).toFixed(0)} MB`;
      figures.push({
        name: `50 MB of ${kind} log through a terminal to a WebSocket`,
        value: `${(tmuxFlood / flood).toFixed(2)}x the speed (${flood.toFixed(0)} ms, ${delivered})`,
        baseline: `tmux -C: ${tmuxFlood.toFixed(0)} ms`,
        target: "≥ 2x",
      });
    }
    return figures;
  } finally {
    Bun.spawnSync([...tmux, "kill-server"], { env });
    await terminal.close();
  }
}

async function idleHosts(dir: string): Promise<Figure[]> {
  await Bun.write(`${dir}/history`, `${log(450_000, true)}end\n`);
  const spec = { argv: ["sh", "-c", "cat history; exec cat"], cwd: dir, env: cleanEnv(dir), ...SIZE };
  const terminals = [];
  try {
    for (let index = 0; index < HOSTS; index++) {
      const terminal = await startTerminal({ ...spec, socketPath: `${dir}/${index}.sock` });
      terminals.push(terminal);
      await until("the scrollback is full", async () => (await terminal.text(1)) === "end");
    }
    const pids = terminals.map(({ state }) => state.hostPid);
    const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
    const proc = (path: string) => readFileSync(`/proc/${path}`, "utf8");
    const ticks = (pid: number) => sum(proc(`${pid}/stat`).split(" ").slice(13, 15).map(Number));
    const cpuMs = () => sum(pids.map(ticks)) * MS_PER_TICK;
    await Bun.sleep(SETTLE_MS);
    const before = cpuMs();
    await Bun.sleep(IDLE_MS);
    const percent = ((cpuMs() - before) / IDLE_MS) * 100;
    const megabytes = sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(proc(`${pid}/smaps_rollup`))?.[1]))) / 1024;
    const name = `${HOSTS} idle hosts with 5,000 lines of scrollback`;
    return [
      { name: `${name}: PSS of each`, value: `${(megabytes / HOSTS).toFixed(1)} MB`, target: "≤ 12 MB" },
      { name: `${name}: CPU of all`, value: `${percent.toFixed(2)}% of a core`, target: "about 0" },
    ];
  } finally {
    await Promise.all(terminals.map((terminal) => terminal.close()));
  }
}

export default async function terminalFigures(): Promise<Figure[]> {
  using folder = scratch();
  const tmux = findProgram("tmux");
  return [
    ...(tmux ? await againstTmux(folder.dir, tmux) : []),
    ...(process.platform === "linux" ? await idleHosts(folder.dir) : []),
  ];
}
