// Reads the parts that the screens of claude and codex are made of. All of it is anchored at the bottom of the screen
// or at the cursor, because the conversation above can hold any text.
import type { Screen } from "../terminal/types";
import { ENTER, moveKeys } from "./keys";
import type { MenuOption, ScreenReading } from "./provider";

export const RULE = /^(?:[─▔]{8}|─.*─$)/;
const NUMBERED = /^(\s*(?:[❯›>↑↓]\s+)?)(\d+)\. +(\S.*)$/;
const KEY_HINT = /\b(?:enter|esc)\b(?! to interrupt)/i;
/** On a phone, the hints under a dialog wrap over this many rows. */
const HINT_ROWS = 3;
/** What the title of a dialog without options keeps of it. */
const TITLE_ROWS = 15;
export const CUT_MARK = "[… the start is not shown here]";

/** The most that a dialog leaves free on its right. */
const MARGIN_COLUMNS = 4;

export const UNKNOWN: ScreenReading = { kind: "unknown" };

/** What stands in the composer that fills the rows from `top` up to `bottom`. */
export function readComposer({ lines, solidLines, cursor }: Screen, top: number, bottom: number): string {
  const textOf = (rows: string[]): string =>
    rows
      .slice(top, bottom)
      .map((line) => line.slice(2))
      .join("\n")
      .trimEnd();
  const [text, solid] = [textOf(lines), textOf(solidLines)];
  // A placeholder is faint, but for its first letter, on which claude draws the cursor.
  const placeholder = cursor.row === top && cursor.col === 2 && [...solid].length <= 1 && solid !== text;
  return (lines[top]?.startsWith("!") ? "!" : "") + (placeholder ? "" : text);
}

export interface Choice {
  label: string;
  number: number | null;
  /** How many options below the selected one it stands. */
  distance: number;
}

export interface Dialog {
  title: string;
  choices: Choice[];
  /** The text under the options, which names the keys. */
  hints: string;
}

const indentOf = (line: string): number => line.search(/\S/);
const oneLine = (rows: string[]): string => rows.join(" ").replace(/\s+/g, " ").trim();

/** The dialog that fills the screen from row `top` down, with its selection on row `pointer`. */
export function readDialog(lines: string[], top: number, pointer: number): Dialog {
  const rows = lines.map((line, row) => (row === pointer ? line.replace(/[❯›>]/, " ") : line));
  const numbered = numberedRows(rows, top, pointer);
  const starts = numbered.length > 0 ? numbered : plainRows(rows, top, pointer);
  const selected = starts.indexOf(pointer);
  const width = Math.max(...lines.map((line) => line.length));
  let end = pointer + 1;
  const choices = starts.map((start, index) => {
    const [, lead = "", number] = NUMBERED.exec(rows[start] ?? "") ?? [];
    const column = number ? lead.length + 1 : indentOf(rows[start] ?? "");
    end = start + 1;
    while (end !== starts[index + 1] && indentOf(rows[end] ?? "") >= column) end++;
    const label = labelOf(rows.slice(start, end), width);
    return { label, number: number ? Number(number) : null, distance: index - selected };
  });
  return { title: titleRows(rows.slice(top, starts[0])).join("\n"), choices, hints: oneLine(rows.slice(end)) };
}

/** The rows of the consecutively numbered list that the pointer is in, or directly under. */
function numberedRows(rows: string[], top: number, pointer: number): number[] {
  const numberAt = (row: number): number => Number(NUMBERED.exec(rows[row] ?? "")?.[2]);
  const anchor = [pointer, pointer - 1].find((row) => numberAt(row) > 0);
  if (anchor === undefined) return [];
  const columnAt = (row: number): number => (rows[row] ?? "").indexOf(". ");
  const found = [anchor];
  for (const step of [-1, 1]) {
    let wanted = numberAt(anchor) + step;
    for (let row = anchor + step; row >= top && row < rows.length && wanted > 0; row += step) {
      if (numberAt(row) !== wanted || Math.abs(columnAt(row) - columnAt(anchor)) > 1) continue;
      found.push(row);
      wanted += step;
    }
  }
  // A form of check boxes ends in a button without a number.
  const button = Math.max(...found) + 1;
  if (/^\s+(Next|Submit)$/.test(rows[button] ?? "")) found.push(button);
  return found.includes(pointer) ? found.sort((a, b) => a - b) : [];
}

/** Options without numbers fill one paragraph. Each starts a sentence, which the rest of a wrapped one does not. */
function plainRows(rows: string[], top: number, pointer: number): number[] {
  const column = indentOf(rows[pointer] ?? "");
  const found = [pointer];
  for (const step of [-1, 1]) {
    for (let row = pointer + step; row >= top && indentOf(rows[row] ?? "") >= column; row += step) {
      if (/^[A-Z][a-z]/.test(rows[row]?.slice(column) ?? "")) found.push(row);
    }
  }
  return found.sort((a, b) => a - b);
}

/** The rows over which a label wraps belong to it. Its description, beside or under it, is left out. */
function labelOf([first = "", ...more]: string[], width: number): string {
  const [label = "", description] = (NUMBERED.exec(first)?.[3] ?? first.trim()).split(/ {2,}/);
  if (description) {
    const column = first.indexOf(description, first.indexOf(label) + label.length);
    return oneLine([label, ...more.map((row) => row.slice(0, column))]);
  }
  const wouldHaveFit = (row: string, index: number): boolean =>
    `${more[index - 1] ?? first} ${row.trim().split(" ")[0]}`.length <= width - MARGIN_COLUMNS;
  const described = more.findIndex(wouldHaveFit);
  return oneLine([label, ...(described < 0 ? more : more.slice(0, described))]);
}

function titleRows(rows: string[]): string[] {
  return rows.map((row) => row.replace(/^\s*│/, "").trim()).filter((row) => /[^─▔╌]/.test(row));
}

export function byArrows({ label, distance }: Choice): MenuOption {
  return { label, send: moveKeys(distance) + ENTER };
}

export function lastRuleAbove(lines: string[], end: number): number {
  return lines.findLastIndex((line, row) => row < end && RULE.test(line));
}

/** Whether the screen ends by naming the keys that close a dialog. */
export function endsInKeyHints(lines: string[]): boolean {
  return KEY_HINT.test(oneLine(lines.filter(Boolean).slice(-HINT_ROWS)));
}

/** A dialog without options, such as a login or a page of help. */
export function awaitingInput(rows: string[]): ScreenReading {
  const start = rows.findIndex((row) => /^\s*https:\/\/\S+$/.test(row));
  const end = rows.findIndex((row, index) => index > start && !/^\s*\S+$/.test(row));
  const link = start < 0 ? "" : oneLine(rows.slice(start, end < 0 ? undefined : end)).replaceAll(" ", "");
  const text = titleRows(rows);
  return {
    kind: "menu",
    shape: "awaiting-input",
    title: (text.length > TITLE_ROWS ? [CUT_MARK, ...text.slice(-TITLE_ROWS)] : text).join("\n"),
    options: [],
    takesText: /Paste code here/.test(oneLine(rows)),
    ...(/oauth|authorize|device/.test(link) && { authUrl: link }),
  };
}
