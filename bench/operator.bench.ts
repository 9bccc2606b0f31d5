// What the operator tools and the browser's relay add to the things that they stand in front of.
import { join } from "node:path";
import { startChromium } from "../src/assistant/browser/chromium";
import { DevTools } from "../src/assistant/browser/devtools";
import { systemClock } from "../src/base/clock";
import type { Context } from "../src/base/context";
import { startHerd } from "../test/support/herd";
import { type Figure, percentile, startTime, timeMs } from "./measure";

const ROUNDS = 200;

async function ratio(name: string, ours: () => unknown, baseline: string, theirs: () => unknown): Promise<Figure> {
  const [a, b]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    a.push(await timeMs(ours));
    b.push(await timeMs(theirs));
  }
  const [own, other] = [percentile(a, 0.5), percentile(b, 0.5)];
  const value = `${(own / other).toFixed(2)}x (${own.toFixed(2)} ms)`;
  return { name, value, baseline: `${baseline}: ${other.toFixed(2)} ms` };
}

async function evaluator(devtools: DevTools): Promise<() => Promise<unknown>> {
  const { targetId } = await devtools.call("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await devtools.call("Target.attachToTarget", { targetId, flatten: true });
  return () => devtools.call("Runtime.evaluate", { expression: "1" }, String(sessionId));
}

export default async function (): Promise<Figure[]> {
  await using herd = await startHerd();
  const { url, token, env, home } = herd.server;
  await herd.rested((await herd.start("SAY: Ready.")).id);
  const headers = { authorization: `Bearer ${token}` };
  const mcp = (method: string, params?: object) => () =>
    fetch(`${url}/api/mcp`, {
      method: "POST",
      headers: { ...headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    }).then((response) => response.text());
  const list = () => herd.api.call("GET /api/sessions");
  const stdin = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" })}\n`;
  const figures = [
    await ratio("sessions_list over MCP", mcp("tools/call", { name: "sessions_list" }), "its route", list),
    await startTime(
      "shepherd mcp, from its start to the tool list",
      [join(import.meta.dir, "../bin/shepherd"), "mcp"],
      { env, stdin },
    ),
    { name: "The full tool list", value: `${(await mcp("tools/list")()).length} bytes` },
  ];

  await herd.api.call("PUT /api/repo-config", { query: { repo: herd.repo }, body: { sharedBrowserEnabled: true } });
  const socket = new WebSocket(`${url.replace("http", "ws")}/browser/operator?repo=${herd.repo}`, { headers });
  const relayed = new DevTools((text) => socket.send(text));
  socket.onmessage = ({ data }) => relayed.receive(data);
  await new Promise((resolve) => (socket.onopen = resolve));
  const context = { env, clock: systemClock, settings: { get: () => null, table: [] } } as unknown as Context;
  const direct = await startChromium(context, join(home, "direct"));
  try {
    const [ours, theirs] = [await evaluator(relayed), await evaluator(direct.devtools)];
    return [...figures, await ratio("A DevTools command through the relay", ours, "Chromium's pipe", theirs)];
  } finally {
    socket.close();
    await direct.close();
  }
}
