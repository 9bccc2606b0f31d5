import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { readClaudeScreen } from "../../src/agents/claude/screen";
import { readCodexScreen } from "../../src/agents/codex/screen";
import { readDeclaredScreen } from "../../src/agents/declared/screen";
import type { Screen } from "../../src/terminal/types";

const READERS = { claude: readClaudeScreen, codex: readCodexScreen };
const RULE = "─".repeat(40);

/** Captures are plain text: this puts back the cursor and the faint placeholder. */
function screenOf(lines: string[]): Screen {
  const row = lines.findLastIndex((line, index) => /^[❯›]/.test(line) && lines[index - 1]?.startsWith("──"));
  const solidLines = lines.map((line) => line.replace(/^(❯\sP)ress up.*|^(›) Ask Codex.*/, "$1$2"));
  return {
    lines,
    solidLines,
    cursor: { row: Math.max(0, row), col: 2, visible: row >= 0 },
    bracketedPaste: true,
    guard: 0,
  };
}

const captured = (id: string, name: string) =>
  readFileSync(`${import.meta.dir}/fixtures/${id}/screens/${name}.txt`, "utf8")
    .split("\n")
    .map((line) => line.trimEnd());

const COMPOSERS = [
  ...["idle", "working", "interrupted", "queued", "429-retry", "usage-limit"].map((name) => ["claude", name] as const),
  ...["idle", "working", "interrupted", "ask-async", "usage-limit"].map((name) => ["codex", name] as const),
];

const MENUS = [
  ["claude", "api-key", "Detected a custom", 2, "Yes", "\x1b[A\r"],
  ["claude", "ask", "Ask · Question", 2, "Blue", "2"],
  ["claude", "bypass-warning", "WARNING", 2, "Yes, I accept", "\x1b[B\r"],
  ["claude", "permission", "Bash command", 4, "No", "4"],
  ["claude", "plan-approval", "Exit plan mode?", 2, "No", "2"],
  ["claude", "project-mcp", "New MCP server", 3, "Use this MCP server", "\x1b[A\x1b[A\r"],
  ["claude", "trust", "Trust this repository?", 2, "Yes, I trust this repository", "\x1b[B\r"],
  ["codex", "ask-blocking", "Question 1/1", 3, "Blue", "\x1b[B\r"],
  ["codex", "hook-trust", "Hooks need review", 3, "Review hooks", "\r"],
  ["codex", "login", "Welcome to Codex", 3, "Sign in with Device Code", "\x1b[B\r"],
  ["codex", "mcp-approval", "Field 1/1", 4, "Allow for this session", "\x1b[B\r"],
  ["codex", "model-upgrade", "Meet GPT-6 Sol", 2, "Use existing model", "\x1b[B\r"],
  ["codex", "permission", "Would you like to run", 3, "Yes, proceed (y)", "\r"],
  ["codex", "trust", "Folder access", 2, "Trust and continue", "\r"],
] as const;

const DECOYS = [
  "❯ 1. Yes",
  "  ❯ 1. Yes",
  "    2. No",
  "› 1. Yes",
  "  2. No",
  "  3. Maybe",
  "❯ hello",
  "› hello",
  "",
  RULE,
];
const conversation = fc.array(fc.oneof(fc.constantFrom(...DECOYS, "  enter to confirm · esc to cancel"), fc.string()));

test.each(COMPOSERS)("%s %s is an empty composer, whatever the conversation above holds", (id, name) => {
  fc.assert(
    fc.property(conversation, (above) => {
      expect(READERS[id](screenOf([...above, ...captured(id, name)]))).toEqual({
        kind: "composer",
        draft: "",
        ...(id === "claude" && name === "usage-limit" && { continues: true }),
        ...(name === "queued" && { queued: true }),
      });
    }),
    { seed: 1 },
  );
});

test.each(MENUS)("%s %s is a menu, whatever the conversation above holds", (id, name, title, count, label, send) => {
  const menu = READERS[id](screenOf(captured(id, name)));
  if (menu.kind !== "menu") throw new Error(`read as ${menu.kind}`);
  expect(menu.title).toStartWith(title);
  expect(menu.options).toHaveLength(count);
  expect(menu.options).toContainEqual({ label, send });
  expect(menu.takesText).toBe(name.startsWith("ask"));
  expect(menu.trust).toEqual(name === "trust" ? { label, send } : undefined);
  fc.assert(
    fc.property(conversation, (above) => {
      const screen = screenOf([...above, "• Done.", "", ...captured(id, name)]);
      const reading = READERS[id]({ ...screen, cursor: { ...screen.cursor, visible: false } });
      expect(reading).toMatchObject({ kind: "menu", options: menu.options });
    }),
    { seed: 2 },
  );
});

test.each(MENUS)("%s %s is no composer while it is half drawn", (id, name) => {
  const lines = captured(id, name);
  for (let rows = 0; rows < lines.length; rows++) {
    expect(READERS[id](screenOf(lines.slice(0, rows))).kind).not.toBe("composer");
  }
});

test.each(["claude", "codex"] as const)("%s: any draft is read back", (id) => {
  const row = fc.constantFrom("1. Yes", "❯ 2. No", "x", "esc to cancel", RULE);
  fc.assert(
    fc.property(fc.array(row, { minLength: 1 }), (rows) => {
      const box = rows.map((text, index) => `${index > 0 ? " " : id === "claude" ? "❯" : "›"} ${text}`);
      expect(READERS[id](screenOf([RULE, ...box, RULE, "  footer"]))).toEqual({
        kind: "composer",
        draft: rows.join("\n"),
      });
    }),
    { seed: 3 },
  );
});

test("a program that has not started, or has exited, takes nothing", () => {
  expect(readClaudeScreen(screenOf(captured("claude", "first-run-offline"))).kind).toBe("unknown");
  expect(readClaudeScreen({ ...screenOf(captured("claude", "idle")), bracketedPaste: false }).kind).toBe("unknown");
  expect(readCodexScreen(screenOf([RULE, "› Ask Codex to do anything", RULE, "  ? for shortcuts"])).kind).toBe(
    "unknown",
  );
});

test("a login link is joined from its rows", () => {
  const link = ["https://claude.ai/oauth/authorize?z-F433", "WeUP11q4"];
  const lines = [
    "❯ /login",
    RULE,
    "  Login",
    "",
    ...link,
    "",
    "  Paste code here if prompted",
    "  >",
    "",
    "  esc to cancel",
  ];
  expect(readClaudeScreen(screenOf(lines))).toMatchObject({
    shape: "awaiting-input",
    authUrl: link.join(""),
    takesText: true,
  });
});

describe("a declared CLI", () => {
  const read = (...lines: string[]) =>
    readDeclaredScreen({ ...screenOf([...lines, "", ""]), cursor: { row: lines.length - 1, col: 0, visible: true } });

  test.each(["Delete it? [y/N]", "Go on (yes/no)?", "Add file? (Y)es/(N)o/(A)ll [Yes]:"])("asks %s", (line) => {
    expect(read(line)).toMatchObject({ shape: "yes-no", options: [{ send: "y\r" }, { send: "n\r" }] });
    expect(read(`${line} y`, "Done.", ">").kind).toBe("composer");
  });

  test("shows a numbered menu", () => {
    const options = [
      { label: "Red", send: "1\r" },
      { label: "Blue", send: "2\r" },
    ];
    expect(read("Colour", "1) Red", "2) Blue", "Choose:")).toMatchObject({ title: "Colour", options });
    expect(read("Colour", "1. Red", "2. Blue", "")).toMatchObject({ options });
    expect(read("> 1. Red", "  2. Blue")).toMatchObject({ options: [{ send: "\r" }, { send: "\x1b[B\r" }] });
  });

  test("is not at a menu after an answer that ends in a list", () => {
    expect(read("I did:", "1. This", "2. That", ">").kind).toBe("composer");
    expect(read("").kind).toBe("composer");
  });
});
