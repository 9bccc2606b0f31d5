import type { Screen } from "../../terminal/types";
import { answerText, moveKeys } from "../keys";
import type { ScreenReading } from "../provider";
import {
  awaitingInput,
  byArrows,
  type Dialog,
  endsInKeyHints,
  RULE,
  readComposer,
  readDialog,
  UNKNOWN,
} from "../screen";

const PROMPT = /^[›»!](\s|$)/;
const POINTER = /^ {0,2}[›>] \d+\. /;
const ENTRY = /^[›•◦■✗✔?⚠]|^\s*▸/;
const ELIDED = /^\[… \d+ lines?\]/m;
const FREE_TEXT = "None of the";
/** The second is offered for a folder that is marked as untrusted, as a role's is, and leaves it so. */
const WAYS_IN = ["Trust and continue", "Open restricted"];

export function readCodexScreen(screen: Screen): ScreenReading {
  if (!screen.bracketedPaste) return UNKNOWN;
  const composer = findComposer(screen);
  if (composer) return composer;
  if (!endsInKeyHints(screen.lines)) return UNKNOWN;
  const dialog = findDialog(screen);
  if (!dialog) return awaitingInput(screen.lines.slice(dialogTop(screen.lines, screen.lines.length)));

  const options = dialog.choices.map(byArrows);
  const takesText = dialog.hints.includes("notes") && dialog.choices.some(({ label }) => label.startsWith(FREE_TEXT));
  const trust = takesText ? undefined : options.find(({ label }) => WAYS_IN.includes(label));
  const { title } = dialog;
  const cut = ELIDED.test(title);
  return { kind: "menu", shape: "menu", title, options, takesText, ...(cut && { cut }), ...(trust && { trust }) };
}

/** The cursor shows only where text is taken. Rules frame the composer, or empty rows if the terminal has colours. */
function findComposer(screen: Screen): ScreenReading | null {
  const { cursor, solidLines } = screen;
  const lines = screen.lines.map((line) => (RULE.test(line) ? "" : line));
  const top = lines.findLastIndex((line) => /^\S/.test(line));
  if (!cursor.visible || cursor.row < top || !PROMPT.test(solidLines[top] ?? "")) return null;
  const last = lines.findLastIndex(Boolean);
  const bottom = lines.lastIndexOf("", last);
  // The cursor is in the footer, as in a history search.
  if (bottom <= cursor.row) return UNKNOWN;
  const draft = readComposer(screen, top, bottom);
  // While it starts, codex shows a composer with this bare footer. A dialog may yet take its place, and the Enter.
  const starting = lines.slice(bottom).join("").trim() === "? for shortcuts";
  return starting ? UNKNOWN : { kind: "composer", draft };
}

function findDialog({ lines, solidLines }: Screen): Dialog | null {
  // The same glyph before a prompt in the conversation is faint.
  const pointer = lines.findLastIndex((line, row) => POINTER.test(line[0] === "›" ? (solidLines[row] ?? "") : line));
  if (pointer < 0 || lines.slice(pointer + 1).some((line) => /^[›•■]/.test(line))) return null;
  return readDialog(lines, dialogTop(lines, pointer), pointer);
}

/** No rule sets a dialog off: it starts after the last entry of the conversation, or after two empty rows. */
function dialogTop(lines: string[], end: number): number {
  const entry = lines.findLastIndex((line, row) => row < end && ENTRY.test(line));
  const gap = lines.findLastIndex(
    (line, row) =>
      row < end && line !== "" && !/^\s+\d+\. /.test(line) && lines[row - 1] === "" && lines[row - 2] === "",
  );
  return Math.max(gap, entry < 0 ? 0 : lines.indexOf("", entry));
}

/** Text becomes a note on the selected option, so the selection first moves to the one that chooses nothing. */
export function codexAnswerKeys(text: string, screen: Screen): string {
  const none = findDialog(screen)?.choices.find(({ label }) => label.startsWith(FREE_TEXT));
  return moveKeys(none?.distance ?? 0) + answerText(text);
}
