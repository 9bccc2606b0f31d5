import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseEnvFile } from "./env-file";

test.each([
  ["A=plain", "plain"],
  ["\ufeffA=1\r\n", "1"],
  ["  export A = two words  ", "two words"],
  ["# old line ends\rA=1\r", "1"],
  ["A=pass#word", "pass#word"],
  ["A=1 # why", "1"],
  ["A= # nothing", ""],
  ["A=a=b==", "a=b=="],
  ["A='it # stays' # this goes", "it # stays"],
  [String.raw`A="say \"hi\" to $HOME"`, 'say "hi" to $HOME'],
  ["# A=0\n\nA=1\nA=2", "2"],
])("%j gives %j", (text, value) => {
  expect(parseEnvFile(text, "env")).toEqual({ A: value });
});

test.each(["A secret", "A: secret", 'A="secret', "A='secret' more"])(
  "%j is refused by line, without its text",
  (line) => {
    expect(() => parseEnvFile(`B=1\n${line}`, "env")).toThrow(/^env, line 2: (?!.*secret)/);
  },
);

test("any one-line value survives double quotes", () => {
  const roundTrip = fc.property(fc.string(), (value) => {
    expect(parseEnvFile(`A="${value.replace(/["\\]/g, "\\$&")}"`, "env")).toEqual({ A: value });
  });
  fc.assert(roundTrip, { seed: 1 });
});
