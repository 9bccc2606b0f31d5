import { expect, test } from "bun:test";
import fc from "fast-check";
import { hideImages, isSteer, steerKeys } from "./keys";

const PIECES = [
  "!",
  "/",
  "\\",
  "$name",
  "@file",
  " ",
  "\n",
  "\r",
  "\t",
  "\x1b[201~",
  "\x1b",
  "\x03",
  "\x9b",
  "\u200b",
  "exit",
  "a.png",
];
const texts = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: "binary" })))
  .map((parts) => parts.join(""));
const pasted = (text: string, asCommand = false) =>
  /^\x1b\[200~(.*)\x1b\[201~\r$/s.exec(steerKeys(text, { asCommand }))![1]!;

test("a steer is one paste that can neither end early, nor run, nor stop at a completion", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const body = pasted(hideImages(text));
      expect(body).not.toMatch(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/);
      expect(body.replaceAll("\u200b", "").trim()).not.toMatch(/^[!/]|^exit$/);
      expect(body).not.toMatch(/\.png\s*$/m);
      expect(body).toEndWith(" ");
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a steer is recognised after what agents do to it", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const body = pasted(`${text}x`).replaceAll("\t", "    ").replaceAll("\u200b", "").normalize();
      expect(isSteer(`earlier\n\n<pasted_content id="7a">\n${body}\n</pasted_content id="7a">\n`, `${text}x`)).toBe(
        true,
      );
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test("a short steer is not found inside other words", () => {
  expect(isSteer("book a room", "ok")).toBe(false);
  expect(isSteer("yes, but later", "yes")).toBe(false);
});

test("ordinary text and a command that was meant are typed as they are", () => {
  expect(pasted("Fix a/b!\r\n\tThen exit")).toBe("Fix a/b!\n\tThen exit ");
  expect(pasted(" /compact", true)).toBe("/compact ");
});
