import { join } from "node:path";
import { statusLine } from "../src/agents/claude/status-line";
import { seedUsage, submit, whileDown } from "../test/intake/usage-harness";
import { startHerd } from "../test/support/herd";
import { pullHelpers } from "../test/support/pulls";
import { type Figure, percentile, startTime, timeMs } from "./measure";

const DAYS = 90;
const RUNS_PER_DAY = 500;
const HELD = 300;

async function median(rounds: number, work: () => unknown): Promise<number> {
  const samples: number[] = [];
  for (let round = 0; round < rounds; round++) samples.push(await timeMs(work));
  return percentile(samples, 0.5);
}

export default async function usageBench(): Promise<Figure[]> {
  await using herd = await startHerd();
  const { api, server } = herd;
  pullHelpers(herd);
  const { command } = statusLine({ dir: server.home, repoPath: herd.repo, env: server.env }) as { command: string };
  const stdin = JSON.stringify({ path: join(server.home, "x".repeat(1500)) });
  const figures = [
    await startTime("Claude's status line, whole process", ["sh", "-c", command], { env: server.env, stdin }),
  ];

  const start = () => submit(herd, "Add retries", { agentProvider: "quick" });
  const startMs = await median(5, start);
  const against = (name: string, ms: number, baseMs: number, baseline: string): Figure => ({
    name,
    value: `${(ms / baseMs).toFixed(2)}x (${ms.toFixed(1)} ms)`,
    baseline: `${baseline}: ${baseMs.toFixed(1)} ms`,
  });
  await seedUsage(herd, "quick", 85);
  figures.push(against(`Holding a task, up to ${HELD} held`, await median(HELD, start), startMs, "starting one"));
  const events = await server.events();
  const releaseMs = await timeMs(async () => {
    const started = new Promise((resolve) =>
      events.socket.addEventListener("message", ({ data }) => data.includes('"session:new"') && resolve(null)),
    );
    await api.call("PATCH /api/settings", { body: { usageHoldPct: 90 } });
    await started;
  });
  events.close();
  figures.push(against(`From usage falling to the first of ${HELD} running`, releaseMs, startMs, "starting one"));

  await whileDown(herd, (db) => {
    db.run("DELETE FROM held_tasks");
    db.run(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < ${DAYS * RUNS_PER_DAY - 1})
      INSERT INTO usage_tokens SELECT date('now', 'localtime', -(i / ${RUNS_PER_DAY}) || ' days'), 'run' || i,
        'role' || (i % 5), '/code/repo' || (i % 20), 'session' || (i / 5), i, 1, 2, 3 FROM n`);
  });
  const healthMs = await median(50, () => api.call("GET /api/health"));
  for (const days of [7, DAYS]) {
    const ms = await median(9, () => api.call("GET /api/usage/tokens", { query: { days } }));
    figures.push(against(`Tokens of ${days} days, ${RUNS_PER_DAY} runs a day`, ms, healthMs, "GET /api/health"));
  }
  return figures;
}
