// A file's lines in pieces that are small enough to draw and highlight within a frame or two.
import { type ChangeData, type HunkData, parseDiff } from "react-diff-view";
import { visible } from "../code/visible";

/** A piece ends at the first blank line after this many, where a comment or a string is least likely to go on. */
const PIECE_LINES = 40;
const MAX_PIECE_LINES = 80;
/** A minified file has lines of megabytes. */
const MAX_LINE_CHARS = 4000;
/** The parser would trip over odd file names, and the names are known already. */
const HEADER = "diff --git a/f b/f\n--- a/f\n+++ b/f";

export interface Piece {
  hunk: HunkData;
  /** The `@@` line, for a piece that starts a hunk. */
  heading?: string;
}

export type Side = "old" | "new";

export const sideOf = (change: ChangeData): Side => (change.type === "delete" ? "old" : "new");
export const lineOf = (change: ChangeData): number =>
  change.type === "normal" ? change.newLineNumber : change.lineNumber;

/** With `paired`, each removed line is followed by the line that replaces it, for a split view. */
export function piecesOfPatch(patch: string, paired: boolean): Piece[] {
  // A file that became a link has two patches.
  const bodies = patch.split("\ndiff --git ").flatMap((part) => {
    const start = part.indexOf("\n@@ ");
    return start < 0 ? [] : [part.slice(start)];
  });
  const options = paired ? { nearbySequences: "zip" as const } : {};
  return cut(bodies.flatMap((body) => parseDiff(HEADER + body, options)[0]?.hunks ?? []));
}

export function piecesOfText(text: string): Piece[] {
  const lines = text.replace(/\n$/, "").split("\n");
  const changes = lines.map((content, index): ChangeData => {
    return { type: "normal", isNormal: true, content, oldLineNumber: index + 1, newLineNumber: index + 1 };
  });
  return cut([{ content: "", oldStart: 1, newStart: 1, oldLines: lines.length, newLines: lines.length, changes }]);
}

function cut(hunks: HunkData[]): Piece[] {
  // Line endings are shown only where they differ, since that may be all that changed.
  const allCrlf = hunks.every((hunk) =>
    hunk.changes.every(({ content }, at) => content.endsWith("\r") || isLast(hunk, at)),
  );
  const pieces: Piece[] = [];
  for (const hunk of hunks) {
    let changes: ChangeData[] = [];
    pieces.push({ hunk: { ...hunk, changes }, heading: visible(hunk.content) });
    for (const change of hunk.changes) {
      const last = changes.at(-1);
      const full = changes.length >= (last?.content ? MAX_PIECE_LINES : PIECE_LINES);
      if (full && !(last?.type === "delete" && change.type === "insert")) {
        changes = [];
        pieces.push({ hunk: { ...hunk, changes } });
      }
      changes.push({ ...change, content: shown(allCrlf ? change.content.replace(/\r$/, "") : change.content) });
    }
  }
  return pieces;
}

/** The last line of a file may have no ending at all, which is not a difference unless it replaces a line. */
function isLast({ changes }: HunkData, at: number): boolean {
  return at === changes.length - 1 && changes[at - 1]?.type !== "delete";
}

function shown(line: string): string {
  const excess = line.length - MAX_LINE_CHARS;
  return visible(excess > 0 ? `${line.slice(0, MAX_LINE_CHARS)} … ${excess} more characters` : line);
}
