import { expect, test } from "bun:test";
import fc from "fast-check";
import { logExcerpt } from "./log-excerpt";

const log = (...lines) => `\ufeff${lines.map((line) => `2027-01-01T00:00:00.0000000Z ${line}\r\n`).join("")}`;
const EXIT = "##[error]Process completed with exit code 1.";
const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index}`);

test("the excerpt is the failed step's output, cleaned", () => {
  const text = log(
    "##[group]Run lint",
    "##[endgroup]",
    "##[error]a matcher's mark in a step that passed",
    "##[group]Run npm test",
    "env:",
    "##[endgroup]",
    "\x1b[31mFAIL\x1b[0m a.test",
    "",
    "npm warn old",
    EXIT,
    "Post job cleanup.",
  );
  expect(logExcerpt(text, ["^npm warn"])).toBe(`Run npm test\nFAIL a.test\n${EXIT}`);
});

test("a long step keeps its first error and its end", () => {
  const excerpt = logExcerpt(
    log("##[group]Run make", ...numbered(9), "a.c:1: \x1b[31merror: no", ...numbered(5000), EXIT),
    [],
  );
  expect(excerpt).toStartWith("a.c:1: error: no\n");
  expect(excerpt).toEndWith(`line 4999\n${EXIT}`);
});

test.each([[undefined], [2]])("a gate job is reduced to its unsuccessful jobs (indent %p)", (indent) => {
  const jobs = JSON.stringify({ unit: { result: "success" }, e2e: { result: "failure", outputs: {} } }, null, indent);
  const text = log(
    "##[group]Run gate",
    'echo "Job results: $X"',
    "##[endgroup]",
    ...`Job results: ${jobs}`.split("\n"),
    EXIT,
  );
  expect(logExcerpt(text, [])).toBe(`Job results:\ne2e: failure\n${EXIT}`);
});

test("a log with no steps gives the lines around its first error, else its last lines", () => {
  expect(logExcerpt([...numbered(50), "fatal: no", ...numbered(50)].join("\n"), []).split("\n")).toHaveLength(33);
  expect(logExcerpt(numbered(50).join("\n"), [])).toBe(numbered(50).slice(-28).join("\n"));
});

test("any log gives at most 4,000 characters and no control byte", () => {
  const line = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom(EXIT, "##[group]Run x", "Job results: {", '"a":null}', "\x1b]0;t\x07", "error ".repeat(900)),
  );
  const holds = (lines) => {
    const excerpt = logExcerpt(lines.join("\n"), []);
    expect(excerpt.length).toBeLessThanOrEqual(4000);
    expect(excerpt).not.toMatch(/[\x00-\x08\x0b-\x1f]/);
  };
  fc.assert(fc.property(fc.array(line, { maxLength: 60, size: "max" }), holds), { seed: 1, numRuns: 200 });
});
