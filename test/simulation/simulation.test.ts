import { expect, test } from "bun:test";
import { randomScene } from "./scene";

const RUNS = 2000;

/** SIMULATION_SEED=17 repeats one run, and SIMULATION_SEED=1-50000 tries many. */
const [first = 1, last = process.env.SIMULATION_SEED ? first : RUNS] =
  process.env.SIMULATION_SEED?.split("-").map(Number) ?? [];

test("plans, pull requests, the critic, autopilot and the train keep their rules whatever happens", async () => {
  const reached: Record<string, number> = {};
  const failures: string[] = [];
  let story = "";
  for (let seed = first; seed <= last; seed++) {
    const { world } = await randomScene(seed).finish();
    for (const what of Object.keys(world.counts)) reached[what] = (reached[what] ?? 0) + 1;
    if (world.violations.length === 0) continue;
    failures.push(`seed ${seed}: ${[...new Set(world.violations)].join("; ")}`);
    story ||= world.log.slice(-150).join("\n");
  }
  expect(failures, story).toEqual([]);
  if (last - first + 1 < RUNS) return;
  const steers = ["plan", "autopilot", "pr", "critic", "train"].map((source) => `steer by ${source}`);
  const events = ["crash", "outage", "flake", "refusal", "race", "kept apart", "base run", "update", "enqueue", "left"];
  expect([...steers, ...events].filter((what) => (reached[what] ?? 0) < 20)).toEqual([]);
  expect(reached.archive).toBeGreaterThan(RUNS * 0.85);
}, 600_000);

test("a seed repeats its run", async () => {
  const [one, other] = [await randomScene(7).finish(), await randomScene(7).finish()];
  expect(one.world.log).toEqual(other.world.log);
});
