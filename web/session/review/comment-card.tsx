import { Pencil, Trash2 } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";
import { useCell } from "../../data/cell";
import { Button, IconButton } from "../../ui/button";
import { isComposing } from "../../ui/keyboard";
import { visiblePath } from "../code/visible";
import type { Comment } from "./comments";
import { editing, type Review } from "./review";
import styles from "./review.module.css";

interface CommentCardProps {
  comment: Comment;
  review: Review;
  /** Its line is no longer in the diff, so it quotes the line itself. */
  adrift?: boolean;
}

/** The card is drawn anew when its line moves, which must not take the keys from another field. */
function takeFocus(field: HTMLTextAreaElement | null): void {
  if (!field || document.activeElement?.matches("input, textarea")) return;
  field.focus({ preventScroll: field.value !== "" });
  field.setSelectionRange(field.value.length, field.value.length);
}

export function CommentCard({ comment, review, adrift }: CommentCardProps): ReactNode {
  const open = useCell(editing) === comment.id;

  function finish(): void {
    editing.set(null);
    if (!comment.text.trim()) review.remove(comment);
  }

  function keyDown(event: KeyboardEvent): void {
    const done = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (!done || isComposing(event.nativeEvent)) return;
    event.preventDefault();
    finish();
  }

  if (!open && !comment.text.trim()) return null;
  return (
    <div className={styles.comment}>
      {adrift && (
        <blockquote>
          <span className="faint">
            {visiblePath(comment.path)}:{comment.line} has changed since
          </span>
          <code className="truncate">{comment.code}</code>
        </blockquote>
      )}
      {open ? (
        <>
          <textarea
            ref={takeFocus}
            aria-label="Comment"
            placeholder="What should change?"
            value={comment.text}
            onChange={({ target }) => review.write(comment.id, target.value)}
            onKeyDown={keyDown}
          />
          <Button onClick={finish}>Done</Button>
        </>
      ) : (
        <>
          <p>{comment.text}</p>
          <IconButton icon={Pencil} label="Edit the comment" onClick={() => editing.set(comment.id)} />
          <IconButton icon={Trash2} label="Delete the comment" onClick={() => review.remove(comment)} />
        </>
      )}
    </div>
  );
}
