import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { bunCommand } from "../../src/base/programs";
import { run } from "../../src/base/subprocess";
import { commitFiles, writeFiles } from "../support/scratch";
import { thread, workspace } from "./harness";

const PROGRAM = `
import type { ClassifyRule } from "shepherd/classify";
import "shepherd/classify";
import { appendJournalItem, extractShepherdJournal } from "shepherd/journal";
import { createPrShepherd, createPrShepherdMcpServer, PrShepherdValidationError } from "shepherd/pr";

export const rule: ClassifyRule = (item) => ({ suppress: item.kind === "pr-comment" });
const shepherd = createPrShepherd();
const tick = await shepherd.iterate();
const summary = await shepherd.iterate({ prs: [42] });
const { patch } = await shepherd.buildSuggestionPatch({ threadId: "PRRT_1", message: "Rename" });
const refused = await shepherd.apply({ operations: [] }).catch((error) => error instanceof PrShepherdValidationError);
const journal = extractShepherdJournal(appendJournalItem("", "- a").body);
console.log(JSON.stringify({
  shown: tick.action === "fix_code" && [...tick.fix.threads, ...tick.fix.actionableComments].map(({ id }) => id),
  rows: summary.prs.length,
  patch,
  refused,
  entries: journal.ok && journal.journal?.entries,
  server: typeof createPrShepherdMcpServer().connect,
}));
`;

function consumer() {
  const space = workspace();
  const headSha = commitFiles(space.cwd, { "src/file.ts": "old\n" });
  const threads = [thread("PRRT_1", {}, { body: "```suggestion\nnew\n```" })];
  space.github.addPr({ headSha, threads, comments: [{ id: "IC_hidden" }] });
  mkdirSync(join(space.cwd, "node_modules"));
  symlinkSync(packageRoot, join(space.cwd, "node_modules/shepherd"));
  writeFiles(space.cwd, {
    "use.mts": PROGRAM,
    "use.mjs": new Bun.Transpiler({ loader: "ts" }).transformSync(PROGRAM),
    ".pr-shepherd/classification/hide.mts":
      'export default (item: { id: string }) => ({ suppress: item.id === "IC_hidden" });',
    ".pr-shepherd/classification/broken.mts": "\nexport default (: =>",
  });
  return space;
}

test.each([
  ["Node", ["node"]],
  ["Bun", bunCommand()],
])("the exports work on %s", async (_, runtime) => {
  using space = consumer();
  const { stdout, stderr } = await run([...runtime, "use.mjs"], space);
  expect(stderr).toMatch(/^(pr-shepherd: \S+broken.mts:2: .*\n)+$/);
  expect(JSON.parse(stdout)).toEqual({
    shown: ["PRRT_1"],
    rows: 1,
    patch: expect.stringContaining("-old\n+new\n"),
    refused: true,
    entries: ["- a"],
    server: "function",
  });
});

test("their types check in a strict Node project", async () => {
  using space = consumer();
  writeFiles(space.cwd, { "use.mts": `${PROGRAM}\n// @ts-expect-error\ntick.nope;` });
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"];
  const { stdout, code } = await run([join(packageRoot, "node_modules/.bin/tsc"), ...flags, "use.mts"], space);
  expect([stdout, code]).toEqual(["", 0]);
});
