import { expect, test } from "bun:test";
import fc from "fast-check";
import { appendJournalItem, extractShepherdJournal, reconcileShepherdJournal, validateJournalItem } from ".";

const block = (...items) =>
  `<details>\n<summary>Shepherd Journal</summary>\n\n${items.map((it) => `${it}\n`).join("")}</details>`;
const entries = (body) => extractShepherdJournal(body).journal?.entries;

test("the first item makes the block, and a duplicate changes nothing", () => {
  const first = appendJournalItem("Intro\n", "- one");
  expect(first).toEqual({ body: `Intro\n\n${block("- one")}`, mutated: true, sectionExisted: false });
  expect(appendJournalItem(first.body, "- one\n")).toEqual({ body: first.body, mutated: false, sectionExisted: true });
  expect(appendJournalItem(`${first.body}\n\nOutro`, "- two\n  more").body).toBe(
    `Intro\n\n${block("- one", "- two\n  more")}\n\nOutro`,
  );
});

test("a body from the web editor keeps its CRLF, and entries come back with LF", () => {
  const body = `Intro\n\n${block("- one\n  more")}\n`.replaceAll("\n", "\r\n");
  expect(entries(body)).toEqual(["- one\n  more"]);
  expect(appendJournalItem(body, "- two").body).toBe(body.replace("</details>", "- two\r\n</details>"));
});

test("a legacy section is converted where it stands", () => {
  const body = "Intro\n\n## Shepherd Journal\n\n- old\n## Notes\n\n- not an entry\n";
  expect(extractShepherdJournal(body)).toEqual({ ok: true, journal: { format: "legacy", entries: ["- old"] } });
  expect(appendJournalItem(body, "- new").body).toBe(
    `Intro\n\n${block("- old", "- new")}\n\n## Notes\n\n- not an entry\n`,
  );
});

test.each([
  ["a fence", `\`\`\`\n${block("- x")}\n\`\`\``],
  ["a comment", `<!--\n${block("- x")}\n-->`],
  ["raw HTML", `<pre>\n${block("- x")}\n</pre>`],
  ["a quote", block("- x").replace(/^/gm, "> ")],
  ["a list", `- example\n\n${"## Shepherd Journal\n\n- x".replace(/^/gm, "  ")}`],
])("a look-alike in %s is no journal", (_, body) => {
  expect(extractShepherdJournal(body)).toEqual({ ok: true, journal: null });
  expect(entries(appendJournalItem(body, "- real").body)).toEqual(["- real"]);
});

test.each([
  ["second one", `${block("- a")}\n\n${block("- b")}`],
  ["second one", `${block("- a")}\n${block("- b")}`],
  ["second one", `${block("- b")}\n\n## Shepherd Journal\n\n- a`],
  ["inside another", `<details>\n<summary>More</summary>\n\n${block("- a")}\n\n</details>`],
  ["not closed", block("- a").replace("</details>", "")],
  ["other than list items", block("- a", "\nprose\n")],
  ["blank line", block("- a").replace("\n\n", "\n")],
  ["other text", "## Shepherd Journal\n\nprose\n\n- a"],
  ["5000 lines", block(...Array(5000).fill("- a"))],
  ["100 deep", `${">".repeat(5000)} Shepherd Journal`],
])("a malformed journal is refused: %s", (words, body) => {
  expect(extractShepherdJournal(body).error).toContain(words);
  expect(() => appendJournalItem(body, "- new")).toThrow(words);
});

test.each(["```\ncode", "<!-- note", "<details>\n\ntext"])("nothing is appended after the unclosed %j", (body) => {
  expect(() => appendJournalItem(body, "- new")).toThrow("unclosed");
});

test.each(["", "text", "-", "-x", "- a\n- b", "- a\n# heading", "- a\n\nprose", "- a\n</details>"])(
  "%j is no item",
  (text) => {
    expect(validateJournalItem(text).ok).toBe(false);
  },
);

test("reconciling keeps every live entry", () => {
  const live = `Old\n\n${block("- a", "- b")}`;
  expect(reconcileShepherdJournal("New", live)).toEqual({ ok: true, body: `New\n\n${block("- a", "- b")}` });
  expect(reconcileShepherdJournal(block("- a", "- b", "- c"), live).ok).toBe(true);
  expect(reconcileShepherdJournal(block("- a"), live).error).toContain("- b");
  expect(reconcileShepherdJournal("## Shepherd Journal\n\n- a\n- b", live).error).toContain("back into");
  expect(reconcileShepherdJournal("```\nopen", live).ok).toBe(false);
});

test("whatever the body, an append refuses or adds exactly its item and loses no text", () => {
  const piece = fc.constantFrom(
    ..."|text|- item|  more|```|<!--|-->|> quote|## Shepherd Journal|## Other|<details>|</details>".split("|"),
    block("- kept"),
  );
  const body = fc
    .tuple(fc.array(piece, { maxLength: 8 }), fc.constantFrom("\n", "\r\n", "\n\n"))
    .map(([all, end]) => all.join(end));
  const holds = (before) => {
    let after;
    try {
      after = appendJournalItem(before, "- new").body;
    } catch (error) {
      return expect(error.message).toMatch(/journal/i);
    }
    expect(entries(after)).toEqual([...(entries(before) ?? []), "- new"]);
    for (const word of ["text", "quote", "Other", "more"])
      expect(after.split(word).length).toBe(before.split(word).length);
    expect(reconcileShepherdJournal(after, before)).toEqual({ ok: true, body: after });
  };
  fc.assert(fc.property(body, holds), { seed: 1, numRuns: 400 });
});
