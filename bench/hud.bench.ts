// The real bundle in Chromium. The herd behind it is synthetic, since 500 real agents do not fit on one machine.
import type { Page } from "playwright-core";
import type { Block, Hold } from "../src/herd/wire";
import { serveWeb } from "../src/server/web";
import { launchBrowser } from "../test/support/browser";
import { startServer } from "../test/support/server";
import { sampleSession } from "../test/web/herd-samples";
import type { Figure } from "./measure";
import { mainThreadTasksMs } from "./trace";

const SESSIONS = 500;
const EVENT_INTERVAL_MS = 20;
const STREAM_MS = 5000;

const MENU: Block = {
  id: "menu",
  shape: "menu",
  title: "Do you want to proceed?",
  options: ["Yes", "Yes, and do not ask again", "No"].map((label) => ({ label, send: "" })),
  takesText: false,
  tail: [],
};

/** What it does not make up, it asks of `real`, an empty server. */
function startSyntheticServer(real: { url: string; token: string }) {
  const sessions = Array.from({ length: SESSIONS }, (_, n) => sampleSession(n));
  const holds: Record<string, Hold> = {};
  const blocks: Record<string, Block> = {};
  const answers: Record<string, unknown> = {
    sessions,
    holds,
    blocks,
    questions: {},
    login: {},
    messages: { messages: [{ text: "The totals now match the invoice." }] },
  };
  const sockets = new Set<Bun.ServerWebSocket>();
  const sentBytes = new Map<string, number>();
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    websocket: {
      open: (socket) => void (socket.data === "/events" && sockets.add(socket)),
      close: (socket) => void sockets.delete(socket),
      message() {},
    },
    async fetch(request, self) {
      const { pathname, search } = new URL(request.url);
      if (self.upgrade(request, { data: pathname })) return;
      if (pathname.startsWith("/api/")) {
        const madeUp = answers[pathname.split("/").at(-1) ?? ""];
        const headers = { authorization: `Bearer ${real.token}` };
        return Response.json(madeUp ?? (await (await fetch(real.url + pathname + search, { headers })).json()));
      }
      const response = (await serveWeb(request)) ?? new Response(null, { status: 404 });
      sentBytes.set(pathname, (await response.clone().bytes()).length);
      return response;
    },
  });

  function publish(event: string, data: unknown) {
    for (const socket of sockets) socket.send(JSON.stringify({ event, data }));
  }

  function setWaiting(id: string, waiting: boolean) {
    if (waiting) [holds[id], blocks[id]] = [{ code: "blocked-menu" }, MENU];
    else for (const table of [holds, blocks]) delete table[id];
    publish("session:block", { id, block: blocks[id] ?? null });
    publish("session:hold", { id, hold: holds[id] ?? null });
  }

  // Every fifth change is one of phase, which sorts the list again, and every 25th moves a row to Needs you.
  let tick = 0;
  const timer = setInterval(() => {
    const session = sessions[(++tick * 7) % SESSIONS];
    if (!session) return;
    const activity = { tool: "Edit", summary: `src/file-${tick}.ts`, at: tick };
    const changes = tick % 5 === 0 ? { phase: session.phase === "idle" ? "working" : "idle" } : { activity };
    Object.assign(session, changes);
    publish("session:changed", { id: session.id, changes });
    if (tick % 25 !== 0) return;
    setWaiting(session.id, true);
    const waiting = Object.keys(holds);
    if (waiting.length > 5) setWaiting(waiting[0] ?? "", false);
  }, EVENT_INTERVAL_MS);

  return {
    url: server.url.origin,
    password: "any",
    sentBytes,
    dropSockets: () => sockets.forEach((socket) => socket.close()),
    [Symbol.dispose]() {
      clearInterval(timer);
      void server.stop(true);
    },
  };
}

async function longestTask(name: string, page: Page, work: () => Promise<unknown>): Promise<Figure> {
  const cpuMs = await mainThreadTasksMs(page, work);
  return {
    name: `HUD, ${SESSIONS} sessions, 50 events/s, ${name}: main-thread tasks over 50 ms of CPU`,
    value: `${cpuMs.filter((ms) => ms > 50).length} of ${cpuMs.length} (longest ${cpuMs[0]?.toFixed(0)} ms)`,
    target: "0",
  };
}

export default async function (): Promise<Figure[]> {
  await using real = await startServer();
  using server = startSyntheticServer(real);
  await using browser = await launchBrowser();
  await using hud = await browser.open(server);
  const { page } = hud;
  const drawn = () => page.locator("[data-row]").nth(15).waitFor();
  await drawn();
  const code = [...server.sentBytes].filter(([path]) => /\.(js|css)$/.test(path));
  const kilobytes = code.reduce((sum, [, bytes]) => sum + bytes, 0) / 1000;

  async function scrollToEnd() {
    await page.mouse.move(700, 500);
    for (let step = 0; step < 40; step++) {
      await page.mouse.wheel(0, 500);
      await Bun.sleep(100);
    }
  }

  return [
    {
      name: "HUD: first load, gzipped JS and CSS",
      value: `${kilobytes.toFixed(0)} KB in ${code.length} files`,
      target: "≤ 250 KB",
    },
    await longestTask("loading", page, () => page.reload().then(drawn)),
    await longestTask("watching", page, () => Bun.sleep(STREAM_MS)),
    await longestTask("scrolling to the end", page, scrollToEnd),
    await longestTask("reconnecting", page, () => Promise.resolve(server.dropSockets()).then(() => Bun.sleep(2000))),
    await longestTask("searching", page, async () => {
      await page.keyboard.press("/");
      await page.keyboard.type("number-42", { delay: 100 });
      for (let key = 0; key < 9; key++) await page.keyboard.press("Backspace", { delay: 100 });
    }),
    await longestTask("opening the grid", page, async () => {
      await page.getByRole("link", { name: "Grid" }).click();
      await Bun.sleep(3000);
    }),
  ];
}
