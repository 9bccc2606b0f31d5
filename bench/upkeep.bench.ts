import { startServer } from "../test/support/server";
import { deliveries, seed, signals } from "../test/upkeep/seed";
import { type Figure, percentile, timeMs } from "./measure";

export default async function (): Promise<Figure[]> {
  await using server = await startServer();
  const repos = Array.from({ length: 20 }, (_, n) => `/code/repo-${n}`);
  seed(server.stateDir, "deliveries", deliveries(repos, 10_000, 3000_000));
  seed(
    server.stateDir,
    "signals",
    ["reply", "critic", "block"].flatMap((kind) => signals("/code/repo-0", kind, 3000, 1500)),
  );
  const figures: Figure[] = [];
  for (const range of ["7d", "all"] as const) {
    const [lens, health]: [number[], number[]] = [[], []];
    const read = () => server.api.call("GET /api/usage/delivery", { query: { range } });
    const { mergedTasks } = (await read()).totals;
    for (let round = 0; round < 15; round++) {
      lens.push(await timeMs(read));
      health.push(await timeMs(() => server.api.call("GET /api/health")));
    }
    const [ours, floor] = [percentile(lens, 0.5), percentile(health, 0.5)];
    figures.push({
      name: `Delivery lens over ${mergedTasks} tasks and 9,000 signals`,
      value: `${(ours / floor).toFixed(0)}x (${ours.toFixed(1)} ms)`,
      baseline: `GET /api/health: ${floor.toFixed(2)} ms`,
      target: "≤ 100 ms",
    });
  }
  return figures;
}
