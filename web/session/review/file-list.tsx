import { MessageSquare } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { DiffFile } from "../../../src/herd/worktree/wire";
import { type Cell, useCell } from "../../data/cell";
import { baseName } from "../../data/format";
import { SearchInput } from "../../ui/field";
import { Windowed } from "../../ui/windowed";
import { visiblePath } from "../code/visible";
import type { Comment } from "./comments";
import styles from "./review.module.css";

const ROW_PX = 28;

interface FileListProps {
  files: DiffFile[];
  comments?: Comment[];
  /** The file at the top of the view. */
  current: Cell<string>;
  onChoose(path: string): void;
}

export function FileList({ files, comments = [], current, onChoose }: FileListProps): ReactNode {
  const [filter, setFilter] = useState("");
  const reading = useCell(current) || files[0]?.path;
  const shown = files.filter(({ path }) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <nav className={styles.list} aria-label="Changed files">
      <SearchInput label="Filter files" value={filter} onChange={({ target }) => setFilter(target.value)} />
      <div data-scroller>
        <Windowed items={shown} rowPx={ROW_PX}>
          {({ path, status }) => (
            <li key={path}>
              <button
                type="button"
                title={visiblePath(path)}
                aria-current={path === reading}
                onClick={() => onChoose(path)}
              >
                <span className={styles.status} data-status={status} role="img" aria-label={status}>
                  {status.charAt(0).toUpperCase()}
                </span>
                <span className="truncate">
                  {visiblePath(baseName(path))}{" "}
                  <span className="faint">{visiblePath(path.slice(0, Math.max(0, path.lastIndexOf("/"))))}</span>
                </span>
                {comments.some((comment) => comment.path === path) && (
                  <MessageSquare role="img" aria-label="Has comments" />
                )}
              </button>
            </li>
          )}
        </Windowed>
      </div>
    </nav>
  );
}
