// Of a CLI that we do not know, only two kinds of question can be recognised, and only at the cursor.
import type { Screen } from "../../terminal/types";
import { ENTER } from "../keys";
import type { MenuOption, ScreenReading } from "../provider";
import { byArrows, readDialog } from "../screen";

const YES_NO = /(?:[[(]y(?:es)?\/no?(?:\/[^\])]*)?[\])]|\(Y\)es\/\(N\)o.*)\s*(?:\[\w+\])?[\s:?>]*$/i;
const OPTION = /^\s*(?:[❯›>]\s*)?[[(]?(\d+)[.)\]]\s+(\S.*)$/;
const POINTER = /^\s*[❯›>] \d+\. /;
/** What tells a menu from an answer that merely ends in a list, above the CLI's usual prompt. */
const ASKS_FOR_CHOICE = /\b(?:choose|choice|select|selection|pick|option|number|which|enter)\b|\d ?- ?\d|#\?/i;

export function readDeclaredScreen({ lines, cursor }: Screen): ScreenReading {
  const last = lines.findLastIndex((line, row) => line !== "" && (row <= cursor.row || !cursor.visible));
  const line = lines[last] ?? "";
  if (YES_NO.test(line)) {
    const options = [
      { label: "Yes", send: `y${ENTER}` },
      { label: "No", send: `n${ENTER}` },
    ];
    return { kind: "menu", shape: "yes-no", title: line.trim(), options, takesText: false };
  }
  const end = OPTION.test(line) ? last : lines.findLastIndex((text, row) => row < last && text !== "");
  const asks = end === last || ASKS_FOR_CHOICE.test(line) || /^\s*[^\s>❯›].*[:?]$/.test(line);
  return (asks && numberedMenu(lines, end)) || { kind: "composer", draft: "" };
}

/** The list that ends on row `end` and counts up from 1. */
function numberedMenu(lines: string[], end: number): ScreenReading | null {
  const count = Number(OPTION.exec(lines[end] ?? "")?.[1]);
  const start = end - count + 1;
  if (!(count >= 2 && start >= 0)) return null;
  const rows = lines.slice(start, end + 1);
  if (rows.some((row, index) => Number(OPTION.exec(row)?.[1]) !== index + 1)) return null;
  const pointer = rows.findIndex((row) => POINTER.test(row));
  const options: MenuOption[] =
    pointer >= 0
      ? readDialog(rows, 0, pointer).choices.map(byArrows)
      : rows.map((row, index) => ({ label: OPTION.exec(row)?.[2] ?? "", send: `${index + 1}${ENTER}` }));
  const title = lines.slice(0, start).findLast(Boolean)?.trim() ?? "";
  return { kind: "menu", shape: "menu", title, options, takesText: false };
}
