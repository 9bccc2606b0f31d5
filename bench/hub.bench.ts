import { globSync, watch } from "node:fs";
import { join } from "node:path";
import { bin, TEAM_TOKEN, workbench } from "../test/hub/support";
import { hasPostgres, startPostgres } from "../test/support/postgres";
import { until } from "../test/support/until";
import { type Figure, percentile, startTime, timeMs } from "./measure";

const AGENTS = 1000;
const CALLERS = 10;
const ROUND_MS = 2000;

type Bench = ReturnType<typeof workbench>;
type Hub = Awaited<ReturnType<Bench["hub"]>>;

const globsOf = (n: number) => [`packages/p${n}/src/**`, `docs/p${n}/*.md`];

async function post(hub: Hub, path: string, body: object) {
  const response = await fetch(hub.url + path, {
    method: "POST",
    headers: { authorization: `Bearer ${TEAM_TOKEN}` },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function callsPerSecond(call: (n: number) => Promise<unknown>, limit = Number.POSITIVE_INFINITY) {
  let calls = 0;
  const start = performance.now();
  const caller = async () => {
    while (calls < limit && performance.now() - start < ROUND_MS) await call(calls++);
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));
  return Math.round((calls / (performance.now() - start)) * 1000);
}

/** Leaves the hub with 1,000 agents that hold claims. */
async function throughput(hub: Hub, database: string, target: string): Promise<Figure[]> {
  const sessions: string[] = [];
  const work = (n: number, intent: string) =>
    post(hub, "/work", {
      sessionId: sessions[n % AGENTS],
      intent,
      pathGlobs: globsOf(n % AGENTS),
      compact: true,
      holdAnnouncements: true,
    });
  for (let n = 0; n < AGENTS; n++) {
    sessions.push((await hub.join(`person${n}`)).sessionId);
    await work(n, "Edit this package");
  }
  const renew = (n: number) => work(n, "Edit this package");
  await callsPerSecond(renew);
  const renewals = await callsPerSecond(renew);
  const fresh = await callsPerSecond((n) => work(n, `New claim ${n}`), 2 * AGENTS);
  const baseline = `GET /health: ${await callsPerSecond(() => hub.get("/health"))}`;
  return [
    {
      name: `\`work\` calls a second on ${database}; 1,000 agents, 10 callers`,
      value: `${renewals}`,
      baseline,
      target,
    },
    { name: "The same, each a new claim", value: `${fresh}`, baseline },
  ];
}

async function client(bench: Bench, hub: Hub): Promise<Figure[]> {
  const repo = bench.repo("one");
  const agent = await bench.agent(repo, { HUB_URL: hub.url, HUMAN: "alex" });
  const size = async (...pathGlobs: string[]) =>
    `${Buffer.byteLength(await agent.call("work", { intent: "Edit", pathGlobs }))} bytes`;
  const figures: Figure[] = [
    { name: "Text to the model for one `work`, 1,000 agents", value: await size(...globsOf(7)), target: "≤ 4 KB" },
    { name: "The same, in conflict with all of them", value: await size("**"), target: "≤ 4 KB" },
  ];

  const [box = ""] = globSync(join(bench.home, ".shepherd/inbox/box-*"));
  const { sessionId } = await hub.join("sam");
  const [delays, trips]: [number[], number[]] = [[], []];
  for (let n = 0; n < 50; n++) {
    const filed = Promise.withResolvers<void>();
    const watcher = watch(box, (_, file) => /^\d.*\.json$/.test(file ?? "") && filed.resolve());
    delays.push(
      await timeMs(() =>
        Promise.all([filed.promise, post(hub, "/announce", { sessionId, body: "Hello", target: "alex-1" })]),
      ),
    );
    watcher.close();
    trips.push(await timeMs(() => hub.get("/health")));
  }
  const baseline = `one request to the hub: ${percentile(trips, 0.5).toFixed(1)} ms`;
  figures.push({
    name: "Announcement to inbox, p50",
    value: `${percentile(delays, 0.5).toFixed(1)} ms`,
    baseline,
    target: "≤ 100 ms",
  });

  await until("the inbox is empty", async () => (await agent.call("sync")).endsWith("ANNOUNCEMENTS\nnone"));
  const { hooks } = await Bun.file(join(bench.home, ".claude/settings.json")).json();
  const installed = ["sh", "-c", hooks.PreToolUse[0].hooks[0].command];
  const options = (tool_name: string, target?: string) => ({
    env: bench.env,
    target,
    stdin: JSON.stringify({ hook_event_name: "PreToolUse", cwd: repo, tool_name, tool_input: { file_path: "a.ts" } }),
  });
  return [
    ...figures,
    await startTime("Hook with nothing waiting, as installed, through `sh -c`", installed, options("Read", "≤ 0.5x")),
    await startTime("The same, as `shepherd-inbox-hook`", [bin("shepherd-inbox-hook")], options("Read", "≤ 0.5x")),
    await startTime("Hook before an edit, against 3,000 claims", installed, options("Edit")),
  ];
}

async function onPostgres(): Promise<Figure[]> {
  const postgres = await startPostgres({ durable: true });
  try {
    await using bench = workbench();
    return await throughput(await bench.hub({ DATABASE_URL: await postgres.createDatabase() }), "PostgreSQL", "≥ 500");
  } finally {
    await postgres.stop();
  }
}

export default async function hubFigures(): Promise<Figure[]> {
  const postgres = hasPostgres ? await onPostgres() : [];
  await using bench = workbench();
  const hub = await bench.hub();
  return [...(await throughput(hub, "SQLite", "≥ 2,000")), ...postgres, ...(await client(bench, hub))];
}
