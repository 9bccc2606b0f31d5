// Chosen cases for the train, with exact counts.
import { expect, test } from "bun:test";
import type { ForgeTraits } from "./forge";
import { Scene } from "./scene";
import { MINUTE } from "./world";

const TEN = [..."abcdefghij"];

/** Ready pull requests, in the order of `ids`, and a train that is still off. */
async function ready(ids: string[], traits: Partial<ForgeTraits> = {}) {
  const scene = new Scene(1, traits);
  scene.trainIsOn = false;
  for (const id of ids) {
    scene.start(id);
    await scene.world.run(1000);
  }
  return scene;
}

async function counts(scene: Scene) {
  scene.switchTrain(true);
  const { world, left } = await scene.finish();
  expect(world.violations, world.log.join("\n")).toEqual([]);
  const {
    "train run": runs = 0,
    "base run": baseRuns = 0,
    "steer by train": woken = 0,
    alert: alerts = 0,
  } = world.counts;
  return { runs, baseRuns, woken: woken + (world.counts["steer by pr"] ?? 0), alerts, left: left.length };
}

test("ten independent pull requests take one run", async () => {
  expect(await counts(await ready(TEN))).toEqual({ runs: 1, baseRuns: 0, woken: 0, alerts: 0, left: 0 });
});

test.each(TEN)("with %s as the bad one of ten, the rest land within seven runs", async (bad) => {
  const scene = await ready(TEN);
  scene.repo.faults.push({ causes: [bad, "outside"], cure: "cured" });
  scene.pushToBase("outside");
  Object.assign(scene.agents.get(bad)?.task ?? {}, { manner: "idle" });
  await scene.world.run(1000);
  const result = await counts(scene);
  expect(result).toMatchObject({ baseRuns: 1, woken: 1, left: 1 });
  expect(result.runs).toBeLessThanOrEqual(7);
});

test("restarts during the run cost no further one", async () => {
  const scene = await ready(["a", "b", "c"]);
  scene.world.after(MINUTE / 2, () => scene.crash());
  scene.world.after(3 * MINUTE, () => scene.crash());
  expect(await counts(scene)).toMatchObject({ runs: 1, left: 0 });
});

test("a flake wakes nobody", async () => {
  const scene = await ready(["a", "b"]);
  scene.forge.traits.flakes = 1;
  scene.world.chance = (probability) => probability === 0.3;
  expect(await counts(scene)).toMatchObject({ runs: 3, woken: 0, left: 0 });
});

test("a broken base wakes nobody, alerts once, and lets the train go when it is mended", async () => {
  const scene = await ready(["a", "b", "c"]);
  scene.repo.faults.push({ causes: ["break"], cure: "mend" });
  scene.pushToBase("break");
  scene.world.after(180 * MINUTE, () => scene.pushToBase("mend"));
  expect(await counts(scene)).toMatchObject({ woken: 0, alerts: 1, left: 0 });
});

test("a base that is not the tested tree stops the train, which alerts and tests it", async () => {
  const scene = await ready(["a", "b", "c"]);
  scene.forge.traits.races = 1;
  scene.world.chance = (probability) => probability === 0.5;
  expect(await counts(scene)).toEqual({ runs: 2, baseRuns: 1, woken: 0, alerts: 1, left: 0 });
});

test("a merge queue is handed the pull requests, and the train runs nothing itself", async () => {
  const scene = await ready(["a", "b", "c"], { rule: "queue" });
  expect(await counts(scene)).toMatchObject({ runs: 0, woken: 0, left: 0 });
  expect(scene.world.counts.enqueue).toBe(3);
});

test("a guard holds a merge back with its reason, and the base is looked at again after it", async () => {
  const scene = await ready(["a", "b"]);
  const { conductor } = scene.server;
  const reasons: unknown[] = [];
  let asked = 0;
  conductor.guards.push(async () => {
    if (++asked < 3) return "Another machine is merging.";
    if (asked > 3) return null;
    reasons.push(conductor.runs()[0]?.waiting.reason, scene.world.counts.merge);
    scene.pushToBase("theirs");
    return null;
  });
  expect(await counts(scene)).toMatchObject({ runs: 2, alerts: 0, left: 0 });
  expect([...reasons, asked]).toEqual(["Another machine is merging.", undefined, 5]);
});
