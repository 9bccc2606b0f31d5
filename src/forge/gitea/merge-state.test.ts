import { expect, test } from "bun:test";
import { matchesGlob } from "./merge-state";

test.each([
  ["CI / test (*)", "CI / test (pull_request)", false, true],
  ["CI*", "CI / a/b", false, true],
  ["{unit,lint}-?", "lint-1", false, true],
  ["node [!0-5]", "node 4", false, false],
  ["[z-a]", "b", false, false],
  ["a.c", "abc", false, false],
  ["release/*", "release/1/2", true, false],
  ["release/**", "release/1/2", true, true],
])("%s against %s", (pattern, text, isBranch, expected) => {
  expect(matchesGlob(pattern, text, { isBranch })).toBe(expected);
});
