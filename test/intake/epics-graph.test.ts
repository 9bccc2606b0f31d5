import { expect, test } from "bun:test";
import fc from "fast-check";
import { graphOf, outlineOf } from "../../src/intake/epics/graph";

const SLUG = "owner/repo";
const graph = (body: string) => {
  const outline = outlineOf({ body, subIssues: [] }, SLUG);
  return outline && graphOf(100, outline, (number) => (number === 404 ? undefined : { blockedBy: null }));
};
const fenced = (...lines: string[]) => ["```epic-dag", ...lines, "```"].join("\n");

const url = (number: number) => `https://github.com/Owner/repo/issues/${number}`;
const spelling = fc.constantFrom(
  (n: number) => `#${n}`,
  (n: number) => `owner/repo#${n}`,
  (n: number) => `**#${n}**`,
  (n: number) => `<${url(n)}>`,
  (n: number) => `[the title](${url(n)})`,
  (n: number) => `http://localhost:3000/git/owner/repo/issues/${n}`,
  url,
);
const box = fc.constantFrom("- [ ] ", "* [x] ", "+ [X] ", "  - [ ]  ", "1. [ ] ", "\t- [] ");
const style = fc.record({
  spell: spelling,
  box,
  bullet: fc.oneof(box, fc.constantFrom("", "- ", "* ", "  ")),
  arrow: fc.constantFrom(" <- ", "<-", " ← ", " <-- "),
  comma: fc.constantFrom(", ", ",", " ", " and "),
  words: fc.constantFrom("", " Add the schema", " (see #77)", " - after #77", "  ", " — needs #77"),
});
const body = fc.record({
  edges: fc.array(fc.tuple(fc.uniqueArray(fc.nat(7)), style), { minLength: 1, maxLength: 8 }),
  newline: fc.constantFrom("\n", "\r\n"),
  fence: fc.constantFrom(
    ["```epic-dag", "```"],
    ["~~~ Epic-DAG ", "~~~"],
    ["````epic-dag", "````"],
    ["```epic-dag", ""],
  ),
  before: fc.constantFrom(
    "",
    "\ufeffSee #55.",
    "```\n- [ ] #66\n```",
    "<!--\n- [ ] #66\n-->",
    "- [ ] Write the docs for #66",
  ),
});

test("a body gives the same graph however it is typed", () => {
  const property = fc.property(body, ({ edges, newline, fence, before }) => {
    const children = edges.map(([blockers], index) => ({
      number: index + 1,
      blockedBy: blockers.filter((other) => other < index).map((other) => other + 1),
    }));
    const typed = (lines: string[]) => [...before.split("\n"), ...lines].join(newline);
    const drawn = children.map(({ number, blockedBy }, index) => {
      const { spell, bullet, arrow, comma, words } = edges[index][1];
      return bullet + spell(number) + (blockedBy.length > 0 ? arrow + blockedBy.map(spell).join(comma) : "") + words;
    });
    expect(graph(typed([fence[0], ...drawn, fence[1]]))).toEqual({ source: "markdown", children, warnings: [] });
    const ticked = edges.map(([, { box, spell, words }], index) => box + spell(index + 1) + words);
    expect(graph(typed(ticked))?.children).toEqual(children.map(({ number }) => ({ number, blockedBy: [] })));
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});

test("a repeated child counts once, and its edges add up", () => {
  expect(graph(fenced("#1", "#2", "#3 <- #1", "#3 <- #2, #1"))?.children.at(-1)).toEqual({
    number: 3,
    blockedBy: [1, 2],
  });
});

test("what is left out is named, and so is a cycle", () => {
  const found = graph(
    fenced("#1 <- #1, #9", "#2 <- #4", "#3 <- #2", "#4 <- #3", "else/where#5", "#404", "#100", "#6 -> #7"),
  );
  expect(found?.children.map(({ blockedBy }) => blockedBy)).toEqual([[], [4], [2], [3]]);
  const named = [
    '"#6 -> #7"',
    "else/where#5",
    "#404 is not",
    "#100 is the epic",
    "itself",
    "#9",
    "#2 <- #4 <- #3 <- #2",
  ];
  expect(found?.warnings).toEqual(named.map((words) => expect.stringContaining(words)));
});

test("any text is read without a failure, and hostile text quickly", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."#12<-[]x( \n", "```epic-dag\n") }), (text) => void graph(text)),
    { seed: 8 },
  );
  for (const unit of [" ", "[", "(", "http://a/", "a/", "<!--", "- "])
    expect(graph(fenced(unit.repeat(20_000)))).toBeNull();
});
