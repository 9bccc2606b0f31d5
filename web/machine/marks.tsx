import { AppWindow, Hourglass } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useCell } from "../data/cell";
import { sessionPath } from "../data/format";
import type { SessionProps } from "../session/props";
import { Button } from "../ui/button";
import { Dialog, DialogActions, openDialog } from "../ui/dialog";
import { Badge } from "../ui/layout";
import { openInTab, previews, previewUrl, slot } from "./live";

export function PreviewMark({ session }: SessionProps): ReactNode {
  const preview = useCell(previews)?.[session.id];
  const [, navigate] = useLocation();
  if (!preview) return null;
  const [url, path] = [previewUrl(preview), sessionPath(session, "preview")];

  function open(event: MouseEvent): void {
    if (!url || preview?.openMode === "inline") return;
    event.preventDefault();
    if (preview?.openMode === "tab") return openInTab(url);
    openDialog((close) => {
      const choose = (go: () => void) => (): void => {
        close();
        go();
      };
      return (
        <Dialog title={`Preview of ${session.name}`} onClose={close}>
          <DialogActions>
            <Button onClick={choose(() => openInTab(url))}>In a new tab</Button>
            <Button variant="primary" data-autofocus onClick={choose(() => navigate(path))}>
              Open here
            </Button>
          </DialogActions>
        </Dialog>
      );
    });
  }

  return (
    <Link href={path} onClick={open}>
      <Badge title={`A dev server answers on port ${preview.devPort}`}>
        <AppWindow aria-hidden />
        Preview
      </Badge>
    </Link>
  );
}

export function SlotMark({ session }: SessionProps): ReactNode {
  const waiting = useCell(slot)?.jobs.filter(({ state }) => state === "queued") ?? [];
  const index = waiting.findIndex(({ sessionId }) => sessionId === session.id);
  if (index < 0) return null;
  return (
    <Link href="/machine">
      <Badge title={`Waits for the heavy-check slot to run ${waiting[index]?.command}`}>
        <Hourglass aria-hidden />
        No. {index + 1} for checks
      </Badge>
    </Link>
  );
}
