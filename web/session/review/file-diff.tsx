import { ChevronDown, ChevronRight, FileText } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { type ChangeData, getChangeKey } from "react-diff-view";
import { Link } from "wouter";
import type { DiffFile } from "../../../src/herd/worktree/wire";
import { randomKey } from "../../data/api";
import { cell, useCell } from "../../data/cell";
import { sessionPath } from "../../data/format";
import { Button } from "../../ui/button";
import buttons from "../../ui/button.module.css";
import { DiffStat } from "../../ui/figures";
import { Badge } from "../../ui/layout";
import { visiblePath } from "../code/visible";
import { CommentCard } from "./comment-card";
import { locate } from "./comments";
import { HEADING_PX, type Layout, LINE_PX, Lines } from "./lines";
import { lineOf, piecesOfPatch, sideOf } from "./patch";
import { editing, type Review } from "./review";
import styles from "./review.module.css";
import { type DiffSource, useWholeFile } from "./use-diff";

/** As in the style sheet. */
export const FILE_HEADER_PX = 37;
const NOTE_PX = 44;
const CONTEXT_LINES = 6;
/** A longer change is mostly a lock file or generated code, and would bury the files after it. */
const UNASKED_LINES = 2000;

/** The long files that were asked for, which stay open when they are scrolled away and back. */
const asked = cell<string[]>([]);

/** A file's height before it has been drawn. */
export function estimatePx({ additions, deletions, status, truncated }: DiffFile): number {
  const lines = additions + deletions;
  if (lines === 0 || lines > UNASKED_LINES || truncated) return FILE_HEADER_PX + NOTE_PX;
  const whole = status === "added" || status === "deleted";
  return FILE_HEADER_PX + HEADING_PX + (lines + (whole ? 0 : CONTEXT_LINES)) * LINE_PX;
}

export interface FileDiffProps {
  file: DiffFile;
  source: DiffSource & { desig: string };
  layout: Layout;
  /** Without it, lines take no comments. */
  review?: Review;
  folded?: boolean;
  onFold?(path: string): void;
}

export function FileDiff({ folded, onFold, ...body }: FileDiffProps): ReactNode {
  const { path, oldPath, status, additions, deletions } = body.file;
  const Chevron = folded ? ChevronRight : ChevronDown;
  const name = (
    <span className="mono truncate" title={visiblePath(path)}>
      {oldPath !== undefined && <span className="faint">{visiblePath(oldPath)} → </span>}
      {visiblePath(path)}
    </span>
  );
  return (
    <>
      <div className={styles.fileHeader}>
        {onFold ? (
          <button type="button" aria-expanded={!folded} onClick={() => onFold(path)}>
            <Chevron aria-hidden />
            {name}
          </button>
        ) : (
          name
        )}
        {status !== "modified" && <Badge>{status}</Badge>}
        {additions + deletions > 0 && <DiffStat size={{ files: 1, additions, deletions }} />}
        {status !== "deleted" && (
          <Link
            href={`${sessionPath(body.source, "files")}?${new URLSearchParams({ file: path })}`}
            className={buttons.button}
            data-variant="quiet"
            data-square
            aria-label={`Open ${visiblePath(path)}`}
            title="Open the whole file"
          >
            <FileText aria-hidden />
          </Link>
        )}
      </div>
      {!folded && <AskFirst {...body} />}
    </>
  );
}

function AskFirst(props: FileDiffProps): ReactNode {
  const { file, source } = props;
  const key = `${source.id} ${file.path}`;
  const keys = useCell(asked);
  const lines = file.additions + file.deletions;
  const commented = props.review?.comments.some(({ path }) => path === file.path);
  if (lines <= UNASKED_LINES || commented || keys.includes(key)) return <Body {...props} />;
  return (
    <div className={styles.ask}>
      <Button onClick={() => asked.set([...keys, key])}>Show {lines.toLocaleString("en")} changed lines</Button>
    </div>
  );
}

function Body({ file: listed, source, layout: wanted, review }: FileDiffProps): ReactNode {
  const file = useWholeFile(source, listed);
  const { path, patch, status } = file;
  // A new or deleted file would leave half of a split view empty.
  const layout = status === "added" || status === "deleted" ? "unified" : wanted;
  const pieces = useMemo(() => piecesOfPatch(patch ?? "", layout === "split"), [patch, layout]);
  if (patch === undefined && !file.truncated && file.additions + file.deletions > 0) {
    return <div style={{ height: estimatePx(listed) - FILE_HEADER_PX }} aria-busy />;
  }

  const comments = review?.comments.filter((comment) => comment.path === path) ?? [];
  const changes = comments.length > 0 ? pieces.flatMap(({ hunk }) => hunk.changes) : [];
  const cards: Record<string, ReactNode[]> = {};
  for (const comment of comments) {
    const change = locate(comment, changes);
    const card = review && <CommentCard key={comment.id} comment={comment} review={review} adrift={!change} />;
    (cards[change ? getChangeKey(change) : "adrift"] ??= []).push(card);
  }

  function startComment(change: ChangeData): void {
    const id = randomKey();
    review?.add({ id, path, side: sideOf(change), line: lineOf(change), code: change.content, text: "" });
    editing.set(id);
  }

  return (
    <>
      {cards.adrift}
      {pieces.length > 0 ? (
        <Lines path={path} pieces={pieces} layout={layout} widgets={cards} onComment={review && startComment} />
      ) : (
        <p className={styles.note}>{file.error ?? whyNoLines(file)}</p>
      )}
    </>
  );
}

function whyNoLines({ binary, truncated, status }: DiffFile): string {
  if (binary) return "A binary file.";
  if (truncated) return "This change is too large to show here.";
  if (status === "renamed") return "Renamed, with the same content.";
  return status === "modified" ? "Only its mode changed." : "An empty file.";
}
