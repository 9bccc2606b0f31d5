import { ChevronLeft, Download } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { errorMessage } from "../../src/base/errors";
import type { FileEntry } from "../../src/herd/worktree/wire";
import { api } from "../data/api";
import buttons from "../ui/button.module.css";
import { Age } from "../ui/figures";
import { EmptyState, Spacer } from "../ui/layout";
import styles from "./browse.module.css";
import { visiblePath } from "./code/visible";
import { Lines } from "./review/lines";
import { NearScroller } from "./review/near";
import { type Piece, piecesOfText } from "./review/patch";
import review from "./review/review.module.css";

const MAX_TEXT_BYTES = 2 * 2 ** 20;
const MAX_IMAGE_BYTES = 20 * 2 ** 20;
/** SVG can hold scripts, so it is shown as text. */
const IMAGE = /\.(png|jpe?g|gif|webp|avif)$/i;

type Content = { pieces: Piece[] } | { image: Blob } | { refusal: string };

async function read(
  id: string,
  { path, size }: Pick<FileEntry, "path" | "size">,
  signal: AbortSignal,
): Promise<Content> {
  const response = await api.raw("GET /api/sessions/:id/worktree/download", {
    params: { id },
    query: { path },
    signal,
  });
  // A link's own size says nothing of its target's.
  if (Number(response.headers.get("content-length") ?? size) > (IMAGE.test(path) ? MAX_IMAGE_BYTES : MAX_TEXT_BYTES)) {
    await response.body?.cancel();
    return { refusal: "It is too large. Download it instead." };
  }
  if (IMAGE.test(path)) return { image: await response.blob() };
  const text = await response.text();
  return text.includes("\0")
    ? { refusal: "It is a binary file. Download it instead." }
    : { pieces: piecesOfText(text) };
}

export function FileViewer({ id, entry, backHref }: { id: string; entry: FileEntry; backHref: string }): ReactNode {
  const { path, size, modifiedAt } = entry;
  const [content, setContent] = useState<Content>();
  useEffect(() => {
    const ended = new AbortController();
    read(id, { path, size }, ended.signal).then(
      setContent,
      (error: unknown) => ended.signal.aborted || setContent({ refusal: errorMessage(error) }),
    );
    return () => ended.abort();
  }, [id, path, size, modifiedAt]);
  const download = `/api/sessions/${id}/worktree/download?${new URLSearchParams({ path })}`;
  return (
    <div className={review.view}>
      <div className={review.toolbar}>
        <Link
          href={backHref}
          className={`${buttons.button} phone-only`}
          data-variant="quiet"
          data-square
          aria-label="Back to the folder"
        >
          <ChevronLeft aria-hidden />
        </Link>
        <span className="mono truncate">{visiblePath(path)}</span>
        <span className="faint desktop-only">
          changed <Age at={modifiedAt} ago />
        </span>
        <Spacer />
        <a href={download} download className={buttons.button} data-variant="quiet">
          <Download aria-hidden />
          Download
        </a>
      </div>
      <NearScroller label="Content" className={review.scroller}>
        {content && "pieces" in content && <Lines path={path} pieces={content.pieces} layout="plain" />}
        {content && "image" in content && <Picture image={content.image} name={visiblePath(entry.name)} />}
        {content && "refusal" in content && (
          <EmptyState title="This file cannot be shown">{content.refusal}</EmptyState>
        )}
      </NearScroller>
    </div>
  );
}

function Picture({ image, name }: { image: Blob; name: string }): ReactNode {
  function load(element: HTMLImageElement): () => void {
    const url = URL.createObjectURL(image);
    element.src = url;
    return () => URL.revokeObjectURL(url);
  }
  return <img ref={load} className={styles.picture} alt={name} />;
}
