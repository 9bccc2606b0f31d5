import { expect, test } from "bun:test";
import { needsYou } from "./arrange";

test.each([
  [undefined, true],
  ["connected", true],
  ["disconnected", false],
])("whether a question needs the operator, with the connection %p, is %p", (state, expected) => {
  expect(needsYou({ hold: { code: "question" }, connection: state && { state, since: 0 } })).toBe(expected);
});
