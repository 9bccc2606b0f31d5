import { expect, test } from "bun:test";
import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "smol-toml";
import { run } from "../../base/subprocess";
import { cleanEnv, scratch, writeFiles } from "../../../test/support/scratch";
import { packageRoot } from "../../base/bundles";
import { codexEditor, migrateLegacyCodex } from "./codex-settings";
import { claudeEditor, cursorEditor } from "./json-settings";

const COMMAND = "'/home/a \"b\"/.shepherd/hooks/shepherd-inbox-hook'";
const OWN_HOOK =
  '[[hooks.PreToolUse]]\nmatcher = "Bash"\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "lint"\n';

test("Codex's config gains the hooks and loses nothing, and removal gives back its text", () => {
  const top = fc.subarray([
    'model = "x" # note\n',
    'text = """\n[features]\nhooks = false\n"""\n',
    "big = 9007199254740993\n",
    "at = 2027-01-01\n",
  ]);
  const tables = fc.shuffledSubarray([
    "[features] # mine\r\napps = false\n",
    '[projects."/a b"]\ntrust_level = "trusted"\n',
    "\n# a comment\n",
    OWN_HOOK,
  ]);
  fc.assert(
    fc.property(top, tables, (first, rest) => {
      const text = [...first, ...rest].join("");
      const added = codexEditor.add(text, COMMAND);
      const { features, hooks } = parse(added, { integersAsBigInt: "asNeeded" });
      expect(features.hooks).toBe(true);
      expect(Object.keys(hooks).sort()).toEqual(["PreToolUse", "SessionStart", "UserPromptSubmit"]);
      expect(hooks.PreToolUse.at(-1)).toEqual({
        matcher: "*",
        hooks: [{ type: "command", command: COMMAND, timeout: 20 }],
      });
      const removed = codexEditor.remove(added);
      if (rest.includes(OWN_HOOK))
        expect([removed.includes(OWN_HOOK), removed.includes("inbox-hook")]).toEqual([true, false]);
      else expect(removed).toBe(text);
    }),
    { seed: 5 },
  );
});

test.each([
  "features.apps = false",
  "features = { apps = false }",
  "features = {}",
  "[features.x]\ny = 1",
  "[features]",
])("hooks can be turned on in %p", (text) => {
  expect(parse(codexEditor.add(text, COMMAND)).features.hooks).toBe(true);
});

test.each([
  [codexEditor, "[features]\nhooks = false", "turns hooks off"],
  [codexEditor, "[hooks.PreToolUse]\na = 1", "not a list"],
  [codexEditor, "hooks = { Stop = [] }", "cannot be added to"],
  [codexEditor, "a = ", "line 1"],
  [claudeEditor, "{ // comment\n}", "not JSON"],
  [claudeEditor, '{"hooks":{"PreToolUse":{}}}', "not a list"],
  [cursorEditor, '{"version":2}', "version"],
])("an odd file is refused with its cause: %#", (editor, text, cause) => {
  expect(() => editor.add(text, COMMAND)).toThrow(cause);
});

test("only the lone legacy block is completed", () => {
  const legacy =
    '[[hooks.UserPromptSubmit]]\ncommand = ["npx", "-y", "--package=@korso/shepherd", "shepherd-inbox-hook"]\n';
  const migrated = migrateLegacyCodex(legacy, COMMAND);
  expect(migrated).toStartWith(legacy);
  expect(Object.values(parse(migrated).hooks).map((groups) => groups.length)).toEqual([1, 1, 1]);
  for (const text of [migrated, legacy + legacy, OWN_HOOK, ""]) expect(migrateLegacyCodex(text, COMMAND)).toBe(text);
  expect(codexEditor.remove(migrated).trim()).toBe("");
});

test("removal keeps a user's handler that shares a group with the hook", () => {
  const group = (...commands) => ({ hooks: { Stop: [{ hooks: commands.map((command) => ({ command })) }] } });
  expect(JSON.parse(claudeEditor.remove(JSON.stringify(group("lint", COMMAND))))).toEqual(group("lint"));
  expect(codexEditor.remove(`${OWN_HOOK}[[hooks.PreToolUse.hooks]]\ncommand = "shepherd-inbox-hook"\n`)).toBe(OWN_HOOK);
});

test("a file keeps its link, mode, line ends and mark, and one that is not UTF-8 is left alone", async () => {
  using home = scratch();
  const original = '\ufeffmodel = "é"\r\n';
  writeFiles(home.dir, {
    "dotfiles/codex.toml": original,
    ".codex/x": "",
    ".claude/settings.json": Buffer.from('{"a":"é"}', "latin1"),
  });
  const [real, link] = [join(home.dir, "dotfiles/codex.toml"), join(home.dir, ".codex/config.toml")];
  symlinkSync(real, link);
  chmodSync(real, 0o664);
  const hooks = (action) => run([`${packageRoot}/bin/shepherd`, "hub", "hooks", action], { env: cleanEnv(home.dir) });
  expect(await hooks("install")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("settings.json was left untouched: it is not UTF-8"),
  });
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o664]);
  expect(readFileSync(real, "utf8")).toMatch(/^\ufeffmodel = "é"\r\n(.*\r\n)+$/);
  expect(JSON.parse((await hooks("install")).stdout).hooks).toMatchObject([{ client: "codex", changed: false }]);
  await hooks("remove");
  expect(readFileSync(real, "utf8")).toBe(original);
});
