import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { builtInProviders } from "../../src/agents/registry";
import { closingQuestion } from "../../src/agents/transcripts";
import { scratch } from "../support/scratch";

const { dir, remove } = scratch();
afterAll(remove);
const path = join(dir, "transcript.jsonl");

const EXPECTED = {
  claude: { tokens: { input: 200, output: 40, cacheRead: 100, cacheWrite: 20 }, steer: "C-BUSY-TOOL one\ntwo" },
  codex: { tokens: { input: 100, output: 20, cacheRead: 50, cacheWrite: 0 }, steer: "- dash first\nSAY: hello" },
};

describe.each(["claude", "codex"] as const)("%s", (id) => {
  const { follow, messages, tookSteer } = builtInProviders.get(id)!.transcripts!;
  const fixture = `${import.meta.dir}/fixtures/${id}/transcript.jsonl`;
  const bytes = readFileSync(fixture);
  const reply = (text: string) =>
    JSON.stringify(
      id === "claude"
        ? { type: "assistant", message: { content: [{ type: "text", text }] } }
        : {
            type: "event_msg",
            payload: { type: "item_completed", item: { type: "AgentMessage", content: [{ text }] } },
          },
    );

  test("counts tokens once, and ends on the usage limit", async () => {
    expect(await follow(fixture, null)).toMatchObject({
      offset: bytes.length,
      tokens: EXPECTED[id].tokens,
      failure: { reason: "usage_limit", resetAt: id === "claude" ? 1798897763000 : null },
    });
  });

  test("finds a steer only after the offset, and never in what the agent said", async () => {
    expect(await tookSteer(fixture, 0, EXPECTED[id].steer)).toBe(true);
    expect(await tookSteer(fixture, bytes.length - 1000, EXPECTED[id].steer)).toBe(false);
    expect(await tookSteer(fixture, 0, "hello")).toBe(false);
  });

  test("gives the same summary wherever the writing was cut", async () => {
    const whole = await follow(fixture, null);
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(bytes.length)), async (cuts) => {
        let summary = null;
        for (const cut of [...cuts.toSorted((a, b) => a - b), bytes.length]) {
          writeFileSync(path, bytes.subarray(0, cut));
          summary = JSON.parse(JSON.stringify(await follow(path, summary)));
        }
        expect(summary).toEqual(whole);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test("reads lines of any length from either end, past torn ones", async () => {
    const sizes = fc.array(fc.constantFrom(1, 300, 180_000, 400_000), { minLength: 1, maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(sizes, fc.integer({ min: 1, max: 7 }), async (lengths, limit) => {
        const texts = lengths.map((length, index) => `${index}${"羊".repeat(length)}`);
        const whole = texts.map((text) => `${reply(text)}\n{"type":"event_msg","torn\nnull\n\n`).join("");
        writeFileSync(path, whole + reply("half written"));
        const found = await messages(path, { limit, includeUser: false });
        expect(found?.map(({ text }) => Bun.hash(text))).toEqual(texts.slice(-limit).map((text) => Bun.hash(text)));
        const { offset, lastMessage } = await follow(path, null);
        expect([offset, lastMessage?.[0]]).toEqual([Buffer.byteLength(whole), texts.at(-1)![0]]);
      }),
      { seed: 2, numRuns: 20 },
    );
  });

  test("adds nothing for a missing file, and starts over on one that has shrunk", async () => {
    const before = await follow(fixture, null);
    expect(await follow(join(dir, "missing"), before)).toEqual(before);
    expect(await messages(join(dir, "missing"), { limit: 5, includeUser: true })).toBeNull();
    writeFileSync(path, `${reply("anew")}\n`);
    expect(await follow(path, before)).toMatchObject({ lastMessage: "anew", failure: null, tokens: { input: 0 } });
  });
});

test.each([
  ["Shall I go on?", true],
  ["**Merge it?** Tell me.\n\n- a\n\n- b", true],
  ["On continue ?", true],
  ["続けますか？", true],
  ["Why? Because.\n\na\n\nb\n\nc", false],
  ["See https://example.test/a?b=1 for more.", false],
  ["I used `a? b` and a ? b : c.", false],
  ["Done:\n```sql\nWHERE id = ?\n\n```", false],
])("%j ends on a question: %p", (text, asks) => {
  expect(closingQuestion(text)).toEqual(asks ? { text, options: [] } : null);
});
