import { Send } from "lucide-react";
import { type ReactNode, useDeferredValue } from "react";
import type { DiffFile } from "../../../src/herd/worktree/wire";
import { useCommands } from "../../app/commands";
import { api } from "../../data/api";
import { plural } from "../../data/format";
import { Button } from "../../ui/button";
import { EmptyState } from "../../ui/layout";
import { toast, useAttempt } from "../../ui/toast";
import { Loaded } from "../loaded";
import type { SessionProps } from "../props";
import { reviewText } from "./comments";
import { DiffView } from "./diff-view";
import { piecesOfPatch } from "./patch";
import { type Review, useReview } from "./review";
import { useDiff } from "./use-diff";

export function DiffTab({ session }: SessionProps): ReactNode {
  const { id, desig, baseBranch } = session;
  const diff = useDiff({ id }, session.diffSize?.files);
  const review = useReview(id);
  // Deferred, so that laying out many files yields to keys and scrolling.
  const data = useDeferredValue(diff.data);
  return (
    <Loaded resource={{ ...diff, data }}>
      {({ files }) =>
        files.length === 0 && review.comments.length === 0 ? (
          <EmptyState title="No changes yet">
            What the agent changes against {baseBranch} appears here as it works, committed or not.
          </EmptyState>
        ) : (
          <DiffView files={files} source={{ id, desig }} review={review} listed>
            <SendReview id={id} files={files} review={review} />
          </DiffView>
        )
      }
    </Loaded>
  );
}

function SendReview({ id, files, review }: { id: string; files: DiffFile[]; review: Review }): ReactNode {
  const [busy, attempt] = useAttempt();
  const written = review.comments.filter(({ text }) => text.trim());
  const title = `Send ${plural(written.length, "comment")}`;

  async function deliver(): Promise<void> {
    const text = reviewText(written, (path) =>
      piecesOfPatch(files.find((file) => file.path === path)?.patch ?? "", false).flatMap(({ hunk }) => hunk.changes),
    );
    const headers = { "idempotency-key": review.key };
    await api.call("POST /api/sessions/:id/reply", { params: { id }, body: { text }, headers });
    review.remove(...review.comments);
  }

  function discard(): void {
    review.remove(...review.comments);
    toast(`Discarded ${plural(written.length, "comment")}.`, {
      action: { title: "Undo", run: () => review.add(...written) },
    });
  }

  const send = (): unknown => busy || attempt(deliver);
  useCommands("Diff", written.length > 0 ? [{ title, icon: Send, run: send }] : []);
  if (written.length === 0) return null;
  return (
    <>
      <Button variant="quiet" className="desktop-only" disabled={busy} onClick={discard}>
        Discard
      </Button>
      <Button variant="primary" disabled={busy} onClick={send}>
        {title}
      </Button>
    </>
  );
}
