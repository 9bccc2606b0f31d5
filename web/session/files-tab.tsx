import { CornerLeftUp, File, FileSymlink, Folder } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { baseName, sessionPath } from "../data/format";
import { useApi } from "../data/use-api";
import { EmptyState } from "../ui/layout";
import { Windowed } from "../ui/windowed";
import styles from "./browse.module.css";
import { visiblePath } from "./code/visible";
import { FileViewer } from "./file-viewer";
import { Loaded } from "./loaded";
import type { SessionProps } from "./props";
import { useFollowed } from "./use-followed";

const ROW_PX = 28;
const ICONS = { directory: Folder, file: File, symlink: FileSymlink };

const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** The address names either a `file`, which is shown beside its folder, or a `folder`. */
export function FilesTab({ session }: SessionProps): ReactNode {
  const { id } = session;
  const [search] = useSearchParams();
  const file = search.get("file");
  const folder = file === null ? (search.get("folder") ?? "") : parentOf(file);
  const listing = useApi("GET /api/sessions/:id/worktree/files", { params: { id }, query: { path: folder } });
  const entries = useFollowed(listing, id, "session:edited");
  const at = (place: Record<string, string>): string =>
    `${sessionPath(session, "files")}?${new URLSearchParams(place)}`;
  const open = entries.data?.find(({ path }) => path === file);
  return (
    <div className={styles.split} data-showing={file === null ? "side" : "main"}>
      <nav className={`${styles.side} ${styles.files}`} aria-label="Files" data-scroller>
        {folder && (
          <Link href={at({ folder: parentOf(folder) })} title="The folder above">
            <CornerLeftUp aria-hidden />
            <strong className="truncate">{visiblePath(baseName(folder))}</strong>
          </Link>
        )}
        <Loaded resource={entries}>
          {(all) => (
            <Windowed key={folder} items={all} rowPx={ROW_PX}>
              {({ name, path, type }) => {
                const Icon = ICONS[type];
                return (
                  <li key={path}>
                    <Link
                      href={at(type === "directory" ? { folder: path } : { file: path })}
                      aria-current={path === file}
                    >
                      <Icon aria-hidden />
                      <span className="truncate">{visiblePath(name)}</span>
                    </Link>
                  </li>
                );
              }}
            </Windowed>
          )}
        </Loaded>
      </nav>
      <div className={styles.main}>
        {open ? (
          <FileViewer key={open.path} id={id} entry={open} backHref={at({ folder })} />
        ) : file === null ? (
          <EmptyState title="The worktree as it is now">Choose a file to read or download it.</EmptyState>
        ) : (
          (entries.data || entries.error) && (
            <EmptyState title="The worktree has no such file">{visiblePath(file)}</EmptyState>
          )
        )}
      </div>
    </div>
  );
}
