import type { Screen } from "../../terminal/types";
import type { MenuOption, ScreenReading } from "../provider";
import {
  awaitingInput,
  byArrows,
  type Choice,
  CUT_MARK,
  endsInKeyHints,
  readComposer,
  lastRuleAbove,
  readDialog,
  UNKNOWN,
} from "../screen";

/** The composer is the box between the last two rules. */
const PROMPT = /^[❯!](\s|$)/;
/** A dialog is indented. In the conversation, the same glyph stands in the first column. */
const POINTER = /^ {1,6}❯ /;
const QUEUED = /^❯\sPress up to /;
const CONTINUES = /\bcontinuing (automatically|shortly)/i;
/** It stands in for a command of some thousand characters. */
const WITHHELD_COMMAND = /^Bash command\b[^]*^\(value cannot be shown in full\b/m;
const MORE_ABOVE = /↑ \d+ more line/;
const FREE_TEXT = /^(\[.\] )?Type something/;

export function readClaudeScreen(screen: Screen): ScreenReading {
  const { lines } = screen;
  if (!screen.bracketedPaste) return UNKNOWN;
  const bottom = lastRuleAbove(lines, lines.length);
  const first = lastRuleAbove(lines, bottom) + 1;
  const boxed = first > 0 && lines.slice(first, bottom).every((line, row) => (row ? /^(\s|$)/ : PROMPT).test(line));
  if (boxed && first < bottom) {
    const searching = lines.slice(bottom).some((line) => /^\s*(search prompts|no matching prompt)/.test(line));
    const focused = screen.cursor.row >= first && screen.cursor.row < bottom && !searching;
    if (!focused) return UNKNOWN;
    const draft = readComposer(screen, first, bottom);
    const queued = draft === "" && QUEUED.test(lines[first] ?? "");
    const continues = lines.slice(bottom).some((line) => CONTINUES.test(line));
    return { kind: "composer", draft, ...(queued && { queued }), ...(continues && { continues }) };
  }

  const pointer = lines.findLastIndex((line) => POINTER.test(line));
  const top = lastRuleAbove(lines, pointer) + 1;
  const hinted = endsInKeyHints(lines);
  if (pointer >= 0 && !lines.slice(top).some((line) => /^[❯●✻]/.test(line))) {
    const { title, choices, hints } = readDialog(lines, top, pointer);
    const numbered = choices.some((choice) => choice.number !== null);
    // A menu begins with a rule, so without one it is taller than the screen.
    const cut = numbered && top === 0 && (MORE_ABOVE.test(hints) || lines[0] !== "");
    if (numbered ? hinted || (top > 0 && choices.length > 1) : /enter to/i.test(hints)) {
      if (WITHHELD_COMMAND.test(title)) return { ...menu(title, choices), withheld: true };
      return cut ? { ...menu(`${CUT_MARK}\n${title}`, choices), cut } : menu(title, choices);
    }
  }
  return hinted ? awaitingInput(lines.slice(lastRuleAbove(lines, lines.length) + 1)) : UNKNOWN;
}

function menu(title: string, choices: Choice[]): Extract<ScreenReading, { kind: "menu" }> {
  const freeText = choices.find(({ label }) => FREE_TEXT.test(label));
  // With the selection on the text field, a digit would be typed into it.
  const digitsWork = freeText?.distance !== 0;
  const options = choices
    .filter((choice) => choice !== freeText)
    .map((choice): MenuOption => {
      const { label, number } = choice;
      return digitsWork && number !== null && number < 10 ? { label, send: String(number) } : byArrows(choice);
    });
  const asksTrust = choices.every(({ number }) => number === null);
  const trust = asksTrust ? options.find(({ label }) => label.startsWith("Yes, I trust this")) : undefined;
  return { kind: "menu", shape: "menu", title, options, takesText: Boolean(freeText), ...(trust && { trust }) };
}
