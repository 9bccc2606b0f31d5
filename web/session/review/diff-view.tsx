import { PanelLeft } from "lucide-react";
import { memo, type ReactNode, useCallback, useLayoutEffect, useRef, useState, useSyncExternalStore } from "react";
import type { DiffFile } from "../../../src/herd/worktree/wire";
import { useCommands } from "../../app/commands";
import { type Cell, cell, useStored } from "../../data/cell";
import { plural } from "../../data/format";
import { IconButton } from "../../ui/button";
import { DiffStat } from "../../ui/figures";
import { Spacer } from "../../ui/layout";
import { Segmented } from "../../ui/tabs";
import { CommentCard } from "./comment-card";
import { estimatePx, FILE_HEADER_PX, FileDiff, type FileDiffProps } from "./file-diff";
import { FileList } from "./file-list";
import { KeepPlace } from "./keep-place";
import { Near, NearScroller } from "./near";
import styles from "./review.module.css";

const LAYOUTS: { value: "unified" | "split"; label: string }[] = [
  { value: "unified", label: "Unified" },
  { value: "split", label: "Split" },
];

const phone = matchMedia("(max-width: 760px)");
function watchWidth(listener: () => void): () => void {
  phone.addEventListener("change", listener);
  return () => phone.removeEventListener("change", listener);
}

/** The file at the top of each diff that has been opened, so that a reader comes back to it. */
const places = new Map<string, Cell<string>>();
function placeIn({ id, checkpoint }: FileDiffProps["source"]): Cell<string> {
  const key = `${id} ${checkpoint}`;
  const place = places.get(key) ?? cell("");
  places.set(key, place);
  return place;
}

const boxesIn = (column: HTMLElement | null): HTMLElement[] => [...(column?.children ?? [])] as HTMLElement[];

function scrollToFile(column: HTMLElement | null, path: string): void {
  boxesIn(column)
    .find((box) => box.dataset.name === path)
    ?.scrollIntoView();
}

interface DiffViewProps extends Pick<FileDiffProps, "source" | "review"> {
  files: DiffFile[];
  /** Whether the list of files starts open, where there is room. */
  listed?: boolean;
  /** Controls at the end of the toolbar. */
  children?: ReactNode;
}

export function DiffView({ files, source, review, listed = false, children }: DiffViewProps): ReactNode {
  const narrow = useSyncExternalStore(watchWidth, () => phone.matches);
  const [layout, setLayout] = useStored<"unified" | "split">("diff-layout", "unified");
  const [listOpen, setListOpen] = useState(listed && !narrow);
  const [folded, setFolded] = useState<string[]>([]);
  const column = useRef<HTMLDivElement>(null);
  const place = placeIn(source);
  const fold = useCallback(
    (path: string) => setFolded((all) => (all.includes(path) ? all.filter((other) => other !== path) : [...all, path])),
    [],
  );

  function show(path = ""): void {
    scrollToFile(column.current, path);
    if (narrow) setListOpen(false);
  }
  function notePlace({ scrollTop }: HTMLElement): void {
    place.set(boxesIn(column.current).findLast((box) => box.offsetTop <= scrollTop + 2)?.dataset.name ?? "");
  }
  const step = (by: number): void =>
    show(
      files[
        Math.max(
          0,
          files.findIndex(({ path }) => path === place.get()),
        ) + by
      ]?.path,
    );
  useLayoutEffect(() => scrollToFile(column.current, place.get()), [place]);
  useCommands("Diff", [
    { title: "Next file", keys: "j", run: () => step(1) },
    { title: "Previous file", keys: "k", run: () => step(-1) },
  ]);

  const sum = (field: "additions" | "deletions"): number => files.reduce((total, file) => total + file[field], 0);
  const adrift = review?.comments.filter((comment) => !files.some(({ path }) => path === comment.path));
  return (
    <div className={styles.view}>
      <div className={styles.toolbar}>
        <IconButton
          icon={PanelLeft}
          label="List of files"
          aria-pressed={listOpen}
          onClick={() => setListOpen(!listOpen)}
        />
        <span>{plural(files.length, "file")}</span>
        <DiffStat size={{ files: files.length, additions: sum("additions"), deletions: sum("deletions") }} />
        <Spacer />
        {!narrow && <Segmented label="Layout" options={LAYOUTS} value={layout} onChange={setLayout} />}
        {children}
      </div>
      <div className={styles.panes}>
        {listOpen && <FileList files={files} comments={review?.comments} current={place} onChoose={show} />}
        <NearScroller label="Changes" className={styles.scroller} onScroll={notePlace}>
          {review &&
            adrift?.map((comment) => <CommentCard key={comment.id} comment={comment} review={review} adrift />)}
          <div ref={column}>
            {files.map((file) => (
              <FileBox
                key={file.path}
                file={file}
                source={source}
                layout={narrow ? "unified" : layout}
                review={review}
                folded={folded.includes(file.path)}
                onFold={fold}
              />
            ))}
          </div>
          <KeepPlace column={column} version={files} />
        </NearScroller>
      </div>
    </div>
  );
}

const commentsOn = ({ review, file }: FileDiffProps): string =>
  JSON.stringify(review?.comments.filter(({ path }) => path === file.path));

const sameFile = (a: DiffFile, b: DiffFile): boolean =>
  a === b || (a.patch !== undefined && a.patch === b.patch && a.oldPath === b.oldPath);

/** A key stroke in a comment, or an edit of one file, draws only that file again. */
const FileBox = memo(
  function FileBox(props: FileDiffProps) {
    const height = props.folded ? FILE_HEADER_PX : estimatePx(props.file);
    return (
      <Near name={props.file.path} className={styles.file} estimatePx={height}>
        {() => <FileDiff {...props} />}
      </Near>
    );
  },
  (a, b) =>
    sameFile(a.file, b.file) && a.layout === b.layout && a.folded === b.folded && commentsOn(a) === commentsOn(b),
);
