import { expect, test } from "bun:test";
import fc from "fast-check";
import { keysBetween, withControl } from "./edits";

test("the keys between two texts turn a line editor's first into the second", () => {
  const line = fc.array(fc.constantFrom("a", "b", " ", "é", "語", "😀"));
  fc.assert(
    fc.property(line, line, (before, after) => {
      const edited = [...before];
      for (const key of keysBetween(before.join(""), after.join(""))) {
        if (key === "\x7f") edited.pop();
        else edited.push(key);
      }
      expect(edited).toEqual(after);
    }),
    { seed: 1 },
  );
});

test("Ctrl makes a control character of the keys that have one", () => {
  expect(["c", "C", "[", " ", "1"].map(withControl)).toEqual(["\x03", "\x03", "\x1b", "\0", "1"]);
});
