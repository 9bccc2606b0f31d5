import { expect, test } from "bun:test";
import { parseThresholds, readBands } from "./bands";

const healthy = { reviews: { total: 0, errors: 0 }, incidents: [], repos: [], deadCode: 0 };
const read = (band, health) =>
  readBands({ ...healthy, ...health }, parseThresholds(""), 0).find((it) => it.band === band);

test.each([
  [14, 100, 0],
  [15, 100, 1],
  [29, 100, 1],
  [3, 10, 2],
  [9, 9, 0],
  [0, 0, 0],
])("%d critic errors of %d is tier %d", (errors, total, tier) => {
  const reading = read("critic_error_rate", { reviews: { errors, total } });
  expect([reading.tier, reading.text.startsWith("below min sample")]).toEqual([tier, total < 10]);
});

test.each([
  [9, 3, 0],
  [10, 2, 0],
  [10, 3, 1],
  [24, 5, 1],
  [25, 4, 1],
  [25, 5, 2],
  [500, 1, 0],
])("%d incidents in %d sessions is tier %d", (occurrences, sessions, tier) => {
  const incidents = ["reply", "stall"].map((kind) => ({ kind, occurrences, sessions }));
  expect(read("incident_spike", { incidents })).toMatchObject({ subject: "stall", tier });
});

test.each([
  [0.61, 100, 0],
  [0.6, 10, 1],
  [0.41, 100, 1],
  [0.4, 10, 2],
  [0, 8, 2],
  [0, 7, 0],
])("a first-pass rate of %d over %d is tier %d", (value, n, tier) => {
  expect(read("first_pass_collapse", { repos: [{ repoPath: "/a", firstPassRate: { value, n } }] }).tier).toBe(tier);
});

test.each([
  [0, 0],
  [1, 1],
  [2, 1],
  [3, 3],
  ["knip failed", 0],
])("dead code %p is tier %d", (deadCode, tier) => {
  expect(read("dead_code_drift", { deadCode }).tier).toBe(tier);
});

test("a bad threshold keeps its default, and its neighbours still change", () => {
  const parsed = parseThresholds('{"critic_error_rate":{"tier1":0.2,"tier2":"x"},"incident_spike":7}');
  const defaults = parseThresholds("{");
  expect(parsed).toEqual({ ...defaults, critic_error_rate: { minSample: 10, tier1: 0.2, tier2: 0.3 } });
});
