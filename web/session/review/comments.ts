// Line comments that have not been sent yet, and the steer that they become.
import type { ChangeData } from "react-diff-view";
import { visiblePath } from "../code/visible";
import { lineOf, type Side, sideOf } from "./patch";

export interface Comment {
  id: string;
  path: string;
  side: Side;
  line: number;
  /** The line as it read. */
  code: string;
  text: string;
}

/** The line that a comment is about, which edits may have moved. Undefined once no line reads as it did. */
export function locate({ side, line, code }: Comment, changes: ChangeData[]): ChangeData | undefined {
  const distance = (change: ChangeData): number => Math.abs(lineOf(change) - line);
  const alike = changes.filter((change) => sideOf(change) === side && change.content === code);
  return alike.sort((a, b) => distance(a) - distance(b))[0];
}

/** `changesOf` gives a file's lines as they are now. */
export function reviewText(comments: Comment[], changesOf: (path: string) => ChangeData[]): string {
  const entries = comments
    .toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line)
    .map((comment) => {
      const now = locate(comment, changesOf(comment.path));
      const note = comment.side === "old" ? " (a line that you removed)" : now ? "" : " (as it was when I read it)";
      const place = `${visiblePath(comment.path)}:${now ? lineOf(now) : comment.line}${note}`;
      return `${place}\n> ${comment.code}\n${comment.text.trim()}`;
    });
  return [
    "I reviewed your changes. Address each comment below; the line after > is quoted from the file.",
    ...entries,
  ].join("\n\n");
}
