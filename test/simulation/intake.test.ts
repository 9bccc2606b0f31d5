import { expect, test } from "bun:test";
import { IntakeScene } from "./intake";

const RUNS = 120;

/** SIMULATION_SEED=17 repeats one run, and SIMULATION_SEED=1-50000 tries many. Even seeds run an epic. */
const [first = 1, last = process.env.SIMULATION_SEED ? first : RUNS] =
  process.env.SIMULATION_SEED?.split("-").map(Number) ?? [];

test("the drain and epics start each issue once, lose none and end, whatever happens", async () => {
  const reached = new Set<string>();
  const failures: string[] = [];
  let story = "";
  for (let seed = first; seed <= last; seed++) {
    const world = await new IntakeScene(seed, seed % 2 === 0).finish();
    for (const what of Object.keys(world.counts)) reached.add(what);
    if (world.violations.length === 0) continue;
    failures.push(`seed ${seed}: ${[...new Set(world.violations)].join("; ")}`);
    story ||= world.log.slice(-60).join("\n");
  }
  expect(failures, story).toEqual([]);
  if (last - first + 1 < RUNS) return;
  const events = ["crash", "cut off", "outage", "failed launch", "distrust", "merge", "rerun", "repair"];
  expect(events.filter((what) => !reached.has(what))).toEqual([]);
}, 600_000);
