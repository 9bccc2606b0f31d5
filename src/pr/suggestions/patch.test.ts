import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { gitSync, scratch, writeFiles } from "../../../test/support/scratch";
import { parseSuggestion } from "./parse";
import { fileLines, replacementLines, unifiedDiff } from "./patch";

test.each([
  ["```suggestion\na\n```", ["a"]],
  ["Try:\r\n```suggestion\r\n  a\r\n```\r\n```suggestion\r\nb\r\n```", ["  a"]],
  ["```suggestion\n```", []],
  ["```suggestion\n\n```", [""]],
  ["> ```suggestion\n> a\n>\n>   b\n> ```", ["a", "", "  b"]],
  ["  ```suggestion\n    a\n  ```", ["  a"]],
  ["````suggestion\n```js\na\n```\n````", ["```js", "a", "```"]],
  ["```suggestion\n```js\na\n```\n```", null],
  ["````suggestion\n```suggestion\na\n```\n````", null],
  ["```suggestion\na", null],
  ["a suggestion", null],
])("%j suggests %j", (body, lines) => expect(parseSuggestion(body)).toEqual(lines));

test.each([
  ["echoes on both sides are dropped", "a\nb\nc\n", ["a", "B", "c"], ["B\n"]],
  ["a line that is meant to equal its neighbour stays", "a\nb\nc\n", ["c"], ["c\n"]],
  ["a second closing brace stays", "{\n}\n}\n", ["x", "}"], ["x\n", "}\n"]],
  ["CRLF is kept", "a\r\nb\r\nc\r\n", ["x", "y"], ["x\r\n", "y\r\n"]],
  ["a missing final newline is kept", "a\nb", ["x", "y"], ["x\n", "y"]],
])("%s", (_, content, lines, expected) => {
  expect(replacementLines(fileLines(content), { path: "f", startLine: 2, endLine: 2, lines })).toEqual(expected);
});

test("git applies any patch, and the file becomes what was suggested", () => {
  using folder = scratch();
  gitSync(folder.dir, "init", "-q");
  const cases = fc.record({
    lines: fc.array(fc.constantFrom("a", "b", "", "-- a/x", "++ b", "@@", "\\", "é"), { minLength: 1, maxLength: 9 }),
    added: fc.array(fc.constantFrom("x", "-- y", " z"), { maxLength: 3 }),
    ending: fc.constantFrom("\n", "\r\n"),
    closed: fc.boolean(),
    at: fc.nat(),
    span: fc.nat(),
    name: fc.constantFrom("f", "a b", 'q"\t\\', "ü"),
  });
  const samples = fc
    .sample(cases, { seed: 1, numRuns: 300 })
    .map(({ lines, added, ending, closed, at, span, name }, index) => {
      const file = fileLines(`${lines.join(ending)}.${closed ? ending : ""}`);
      const [path, start] = [`${index}${name}`, at % file.length];
      const count = 1 + (span % (file.length - start));
      const replacement = replacementLines(file, { path, startLine: start + 1, endLine: start + count, lines: added });
      expect(replacement.map((line) => line.replace(/\r?\n/, ""))).toEqual(added);
      writeFiles(folder.dir, { [path]: file.join("") });
      return {
        path,
        patch: unifiedDiff(path, file, start, count, replacement),
        expected: file.toSpliced(start, count, ...replacement).join(""),
      };
    });
  writeFiles(folder.dir, { "all.patch": samples.map(({ patch }) => patch).join("") });
  gitSync(folder.dir, "apply", "all.patch");
  for (const { path, expected } of samples) expect(readFileSync(join(folder.dir, path), "utf8")).toBe(expected);
});
