import { expect, test } from "bun:test";
import fc from "fast-check";
import { viewerScreen } from "../../test/support/viewer-screen";
import { Emulator } from "./emulator";
import { WholeSequences, withoutQueries } from "./sequences";

const SIZE = { cols: 12, rows: 5 };
const RUNS = { seed: 7501, numRuns: 400 };
const csi = (...bodies) => fc.constantFrom(...bodies.map((body) => `\x1b[${body}`));
const small = fc.integer({ min: 1, max: 13 });

const piece = fc.oneof(
  { weight: 5, arbitrary: fc.constantFrom("a", "word ", "a line that wraps", "日本語", "🐑", "e\u0301", "é", "lqk") },
  { weight: 3, arbitrary: fc.constantFrom("\r\n", "\r\n\r\n\r\n", "\n", "\r", "\t", "\b", "\x1bM", "\x1b7", "\x1b8") },
  fc.tuple(small, small).map(([row, col]) => `\x1b[${row};${col}H`),
  fc.tuple(small, fc.constantFrom(..."ABCDGLMSTX")).map(([count, final]) => `\x1b[${count}${final}`),
  csi(
    "0m",
    "1m",
    "2m",
    "22m",
    "3m",
    "4mlined\x1b[24m",
    "4:3mcurly\x1b[24m",
    "7;9m",
    "31m",
    "94m",
    "42m",
    "49m",
    "38;5;200m",
    "48;2;1;2;3m",
  ),
  csi("J", "G\x1b[1J", "2J", "K", "1K", "2K", "2;4r", "1;3r", "r", "3g", "5 q"),
  fc
    .tuple(fc.constantFrom(1, 25, 1000, 1003, 1004, 1006, 1049, 1049, 2004, 2026), fc.constantFrom("h", "l"))
    .map(([mode, change]) => `\x1b[?${mode}${change}`),
  fc.constantFrom("\x1b(0lqk\x1b(B", "\x1b]8;;https://example.test\x1b\\link\x1b]8;;\x07", "\x1b]0;títle\x07", "\x1b="),
  fc.constantFrom("\x1b[c", "\x1b[6n", "\x1b]11;?\x1b\\", "\x1b]7501;state=idle\x07", "\x1bP$qm\x1b\\", "\x1b[?1$p"),
);

/** A program's output, cut at any bytes, and the write before which a viewer joins. */
const session = fc
  .tuple(fc.array(piece, { minLength: 5, maxLength: 60, size: "max" }), fc.array(fc.nat(), { maxLength: 12 }), fc.nat())
  .map(([pieces, cuts, join]) => {
    const bytes = Buffer.from(pieces.join(""));
    const ends = [...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length];
    const writes = ends.map((end, index) => bytes.toString("latin1", ends[index - 1] ?? 0, end));
    return { writes, joinAt: join % writes.length };
  });

const newEmulator = (replies = []) => new Emulator(SIZE, { reply: (text) => replies.push(text), record() {} });

test("a viewer that joins between any two bytes ends up like one that saw everything, and answers nothing", () => {
  fc.assert(
    fc.property(session, ({ writes, joinAt }) => {
      const [emulator, sequences] = [newEmulator(), new WholeSequences()];
      const [stayed, joined] = [viewerScreen(SIZE), viewerScreen(SIZE)];
      const answers = [];
      joined.write("\x1b[?1049h\x1b[?25l\x1b[41mwhat it showed before");
      joined.xterm.onData((answer) => answers.push(answer));
      stayed.write(Buffer.from(writes.join(""), "latin1"));
      for (const [index, write] of writes.entries()) {
        if (index === joinAt) joined.write(emulator.snapshot());
        const text = sequences.push(Buffer.from(write, "latin1"));
        emulator.write(text);
        if (index >= joinAt) joined.write(withoutQueries(text));
      }
      expect(joined.appearance()).toEqual(stayed.appearance());
      expect(answers).toEqual([]);
    }),
    RUNS,
  );
});

test("packing the emulator changes neither its screen nor its replies", () => {
  fc.assert(
    fc.property(session, ({ writes }) => {
      const [replies, packedReplies] = [[], []];
      const [plain, packed, sequences] = [newEmulator(replies), newEmulator(packedReplies), new WholeSequences()];
      for (const write of writes) {
        const text = sequences.push(Buffer.from(write, "latin1"));
        plain.write(text);
        packed.write(text);
        packed.pack();
      }
      expect(packed.screen()).toEqual(plain.screen());
      expect(packedReplies).toEqual(replies);
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 4 },
  );
});

test.each([
  ["origin mode", "\x1b[2;4r\x1b[?6h\x1b[2;3H", "x\x1b[Hy"],
  ["wrapping turned off", "\x1b[?7la line that does", " not wrap"],
  ["insert mode", "abcdef\r\x1b[4h", "xy"],
  ["line drawing", "\x1b)0\x0e", "lqk"],
  ["tab stops", "\x1b[3g\x1b[4G\x1bH\r", "\tx"],
  ["a combining mark yet to come", "cafe", "\u0301"],
  ["a pending wrap", "abcdefghij日", "x"],
  ["bold after faint", "\x1b[2ma\x1b[22;1mb", "c"],
])("a snapshot keeps %s", (_, before, after) => {
  const [emulator, stayed, joined] = [newEmulator(), viewerScreen(SIZE), viewerScreen(SIZE)];
  emulator.write(before);
  stayed.write(before + after);
  joined.write(emulator.snapshot() + after);
  expect(joined.appearance()).toEqual(stayed.appearance());
});

test("erasing from the last cell upwards loses nothing that follows", () => {
  const emulator = newEmulator();
  emulator.write("before\x1b[5;12H\x1b[1J\x1b[Hafter");
  expect(emulator.text(9)).toBe("after");
});

test("the screen blanks faint cells in solidLines, and text joins wrapped rows", () => {
  const emulator = newEmulator();
  emulator.write("1\r\n2\r\n3\r\na line that wraps\r\n> \x1b[2mTry 日\x1b[0m!\x1b[?2004h\x1b[?25l");
  expect(emulator.screen()).toEqual({
    lines: ["2", "3", "a line that", "wraps", "> Try 日!"],
    solidLines: ["2", "3", "a line that", "wraps", ">       !"],
    cursor: { row: 4, col: 9, visible: false },
    bracketedPaste: true,
  });
  expect(emulator.text(2)).toBe("a line that wraps\n> Try 日!");
  expect(emulator.text(99)).toStartWith("1\n2\n");
});
