import { expect, test } from "bun:test";
import fc from "fast-check";
import { reviewText } from "./comments";
import { lineOf, piecesOfPatch } from "./patch";

const HEAD = 'diff --git "a/x \\"y" "b/x \\"y"\nindex 1..2 100644\n--- "a/x \\"y"\n+++ "b/x \\"y"\n';
const changesOf = (body: string, paired = false) =>
  piecesOfPatch(HEAD + body, paired).flatMap(({ hunk }) => hunk.changes);

test("every line of a patch is shown once, in order and with its number, whatever it looks like", () => {
  const text = fc.constantFrom(
    "",
    "a",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "diff --git a/x b/x",
    "\\ No newline",
    "Binary files",
  );
  const lines = fc.array(fc.tuple(fc.constantFrom("+", "-", " "), text), { minLength: 1, maxLength: 300, size: "max" });
  fc.assert(
    fc.property(lines, fc.boolean(), (all, paired) => {
      const changes = changesOf(`@@ -7,1 +9,1 @@\n${all.map((line) => `${line.join("")}\n`).join("")}`, paired);
      const without = (sign: string) => all.filter((line) => line[0] !== sign).map((line) => line[1]);
      expect(changes.filter(({ type }) => type !== "insert").map(({ content }) => content)).toEqual(without("+"));
      expect(changes.filter(({ type }) => type !== "delete").map((change) => [lineOf(change), change.content])).toEqual(
        without("-").map((content, index) => [9 + index, content]),
      );
    }),
    { seed: 1 },
  );
});

test("line endings show only where they differ", () => {
  const shown = (body: string) => changesOf(`@@ -1 +1 @@\n${body}`).map(({ content }) => content);
  expect(shown("-a\r\n+b\r\n")).toEqual(["a", "b"]);
  expect(shown("-a\r\n+a\n")).toEqual(["a␍", "a"]);
});

test("a review names each line as it is now, and says when it has gone", () => {
  const comment = (side: "old" | "new", code: string, line: number) => ({
    id: "",
    path: "x",
    side,
    line,
    code,
    text: "Why?",
  });
  const changes = changesOf("@@ -1 +1,2 @@\n-old\n+first\n+moved\n");
  const text = reviewText(
    [comment("new", "gone", 5), comment("new", "moved", 1), comment("old", "old", 1)],
    () => changes,
  );
  expect(text.split("\n\n").slice(1)).toEqual([
    "x:2\n> moved\nWhy?",
    "x:1 (a line that you removed)\n> old\nWhy?",
    "x:5 (as it was when I read it)\n> gone\nWhy?",
  ]);
});
