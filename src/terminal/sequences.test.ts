import { expect, test } from "bun:test";
import fc from "fast-check";
import { Link } from "./link";
import { parseResizes } from "./pty-frames";
import { readInput, WholeSequences, withoutQueries } from "./sequences";
import { StatusRecords } from "./status";

test("output is passed on whole and in order, wherever it was cut", () => {
  const piece = fc.constantFrom(
    "a",
    "日",
    "🐑",
    "\n",
    "\x1b[1;31m",
    "\x1b]0;é\x07",
    "\x1b]8;;x\x1b\\",
    "\x1b(B",
    "\x1b7",
  );
  fc.assert(
    fc.property(fc.array(piece), fc.integer({ min: 1, max: 9 }), (pieces, step) => {
      const [bytes, sequences] = [Buffer.from(pieces.join("")), new WholeSequences()];
      const seams = pieces.map((_, count) => pieces.slice(0, count).join("")).concat(pieces.join(""));
      let passed = "";
      for (let start = 0; start < bytes.length; start += step) {
        passed += sequences.push(bytes.subarray(start, start + step));
        expect(seams).toContain(passed);
      }
      expect(passed).toBe(pieces.join(""));
    }),
    { seed: 1 },
  );
});

test("an endless sequence is not kept, and what follows it comes through", () => {
  const sequences = new WholeSequences();
  let passed = sequences.push(Buffer.from("before\x1b]52;c;"));
  for (let count = 0; count < 80; count++) passed += sequences.push(Buffer.alloc(2 ** 16, "A"));
  passed += sequences.push(Buffer.from("\x07after"));
  expect(passed.length).toBeLessThan(2 ** 20);
  expect(passed.replaceAll("A", "")).toBe("before\x1b]x\x07after");
});

test("queries are taken from the stream, and drawing is left alone", () => {
  for (const query of ["[c", "[>0q", "[?u", "[>5u", "[6n", "[?1007$p", "]10;?\x07", "]52;c;?\x07", "]7501;?\x1b\\"]) {
    expect(withoutQueries(`a\x1b${query}b`)).toBe("a\x1b\\b");
  }
  const drawing = "\x1b[2 q\x1b[u\x1b[3S\x1b[0m\x1b]0;why;?\x07\x1b]8;;https://example.test/?q\x07\x1b]52;c;QQ==\x07";
  expect(withoutQueries(drawing)).toBe(drawing);
});

test.each([
  ["a key", "a", "a", true],
  ["Escape", "\x1b", "\x1b", true],
  ["Shift-F3", "\x1b[1;2R", "\x1b[1;2R", true],
  ["focus and mouse", "\x1b[I\x1b[<35;1;2M\x1b[M \xff!", "\x1b[I\x1b[<35;1;2M\x1b[M \xff!", false],
  ["replies", "\x1b[?1;2c\x1b[12;1R\x1b]11;rgb:0/0/0\x1b\\\x1bP>|term\x1b\\\x1b[?997;1n\x1b[?1;2$y", "", false],
  ["a key after a reply", "\x1b[?1;2c\x1b[A", "\x1b[A", true],
])("input: %s", (_, sent, kept, typed) => {
  expect(readInput(Buffer.from(sent, "latin1"))).toEqual({ input: Buffer.from(kept, "latin1"), typed });
});

test("resizes are told from keystrokes, Ctrl-Space included", () => {
  const frame = Buffer.from("\0resize:1:2\n\0resize:80:24\nls");
  expect(parseResizes(frame)).toEqual({ size: { cols: 80, rows: 24 }, input: Buffer.from("ls") });
  expect(parseResizes(Buffer.from("\0"))).toEqual({ size: null, input: Buffer.from("\0") });
});

test("a link delivers every message once, however little its socket takes at a time", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "grapheme" })), fc.integer({ min: 1, max: 40 }), (messages, room) => {
      const received = [];
      const [sender, receiver] = [new Link(), new Link({ message: (message) => received.push(message) })];
      for (const message of messages) sender.send(message);
      sender.opened({
        write(bytes) {
          receiver.received(bytes.subarray(0, room));
          return Math.min(room, bytes.length);
        },
      });
      while (sender.backlog > 0) sender.drained();
      expect(received).toEqual(messages);
    }),
    { seed: 1 },
  );
});

test("a dialog outranks the main record until it is cleared, and each return to rest is a turn", () => {
  const records = new StatusRecords();
  const after = (body) => [records.apply(body, 0), records.status?.state, records.turns];
  expect(after("state=idle:app=codex")).toEqual([true, "idle", 0]);
  expect(after("state=blocked:kind=permission:id=startup/hooks:msg=w6k=")).toEqual([true, "blocked", 0]);
  expect(records.status).toEqual({ state: "blocked", kind: "permission", message: "é", at: 0 });
  expect(after("state=working")).toEqual([true, "blocked", 0]);
  expect(after("state=clear:id=startup/hooks")).toEqual([true, "working", 0]);
  expect(after("state=dancing")).toEqual([false, "working", 0]);
  expect(after("state=done")).toEqual([true, "done", 1]);
  expect(after("state=idle")).toEqual([true, "idle", 1]);
  expect(after("state=clear")).toEqual([true, undefined, 1]);
});

test.each([
  ["idle done", 1],
  ["idle error", 1],
  ["idle done done idle done", 2],
  ["idle working blocked working done", 1],
  ["idle idle", 0],
  ["done", 0],
])("the records %s make %d turn(s)", (states, turns) => {
  const records = new StatusRecords();
  for (const state of states.split(" ")) records.apply(`state=${state}`, 0);
  expect(records.turns).toBe(turns);
});
