import { memo, type ReactNode, useMemo } from "react";
import {
  type ChangeData,
  Diff,
  type GutterOptions,
  type HunkData,
  type HunkTokens,
  markEdits,
  tokenize,
} from "react-diff-view";
import code from "../code/code.module.css";
import { type Highlighter, languageOf, MAX_HIGHLIGHTED_CHARS, useHighlighter } from "../code/highlighter";
import styles from "./lines.module.css";
import { Near } from "./near";
import { lineOf, type Piece, sideOf } from "./patch";

/** As in the style sheet. */
export const LINE_PX = 20;
export const HEADING_PX = 26;

/** `plain` is a file with no changes to show. */
export type Layout = "unified" | "split" | "plain";

interface LinesProps {
  path: string;
  pieces: Piece[];
  layout: Layout;
  /** What stands below a line, by its change key. */
  widgets?: Record<string, ReactNode>;
  onComment?(change: ChangeData): void;
}

export function Lines({ pieces, ...rest }: LinesProps): ReactNode {
  return (
    <div className={`${styles.lines} ${code.syntax}`} data-layout={rest.layout}>
      {pieces.map(({ hunk, heading }, index) => (
        <div key={index}>
          {heading && <div className={`${styles.heading} truncate`}>{heading}</div>}
          <Near estimatePx={rowsOf(hunk, rest.layout) * LINE_PX} eager={index === 0}>
            {() => <Table hunk={hunk} {...rest} />}
          </Near>
        </div>
      ))}
    </div>
  );
}

function rowsOf({ changes }: HunkData, layout: Layout): number {
  if (layout !== "split") return changes.length;
  return changes.filter(({ type }, at) => type !== "insert" || changes[at - 1]?.type !== "delete").length;
}

const Table = memo(function Table({
  hunk,
  path,
  layout,
  widgets,
  onComment,
}: Omit<LinesProps, "pieces"> & { hunk: HunkData }) {
  const language = languageOf(path);
  const highlighter = useHighlighter(language);
  const hunks = useMemo(() => [hunk], [hunk]);
  const tokens = useMemo(() => tokensOf(hunk, highlighter, language), [hunk, highlighter, language]);

  function gutter({ change, side, renderDefault }: GutterOptions): ReactNode {
    const number = renderDefault();
    if (!number || side !== sideOf(change)) return number;
    if (!onComment) return <span>{number}</span>;
    const label = `Comment on ${side === "old" ? "removed " : ""}line ${lineOf(change)}`;
    return (
      <button
        type="button"
        aria-label={label}
        onClick={(event) => {
          // Safari leaves the focus in the field that had it.
          event.currentTarget.focus();
          onComment(change);
        }}
      >
        {number}
      </button>
    );
  }

  return (
    <Diff
      diffType="modify"
      viewType={layout === "split" ? "split" : "unified"}
      hunks={hunks}
      tokens={tokens}
      widgets={widgets}
      renderGutter={gutter}
    />
  );
});

function tokensOf(hunk: HunkData, highlighter: Highlighter | null, language: string): HunkTokens | null {
  if (hunk.changes.reduce((sum, { content }) => sum + content.length, 0) > MAX_HIGHLIGHTED_CHARS) return null;
  // The library tokenizes from line 1 on, so it is given a piece that starts there, and the result is moved back.
  const count = { old: 0, new: 0 };
  const first = { old: 1, new: 1 };
  function renumber(side: "old" | "new", line: number): number {
    if (count[side] === 0) first[side] = line;
    return ++count[side];
  }
  const changes = hunk.changes.map((change) =>
    change.type === "normal"
      ? {
          ...change,
          oldLineNumber: renumber("old", change.oldLineNumber),
          newLineNumber: renumber("new", change.newLineNumber),
        }
      : { ...change, lineNumber: renumber(sideOf(change), change.lineNumber) },
  );
  const hunks = [{ ...hunk, changes }];
  const enhancers = [markEdits(hunks, { type: "block" })];
  const refractor = { highlight: (text: string) => highlighter?.highlight(text, language).children };
  const tokens = tokenize(
    hunks,
    highlighter ? { highlight: true, refractor: refractor as never, language, enhancers } : { enhancers },
  );
  const moved: HunkTokens = { old: [], new: [] };
  for (const side of ["old", "new"] as const) {
    tokens[side].forEach((line, index) => (moved[side][first[side] - 1 + index] = line));
  }
  return moved;
}
