import { useMemo } from "react";
import { randomKey } from "../../data/api";
import { cell, storedCell, useCell } from "../../data/cell";
import type { Comment } from "./comments";

interface Stored {
  comments: Comment[];
  /** Changes with every edit, so that sending again after a lost answer has no second effect. */
  key: string;
}

const EMPTY: Stored = { comments: [], key: "" };

/** The comment whose text field is open. */
export const editing = cell<string | null>(null);

export interface Review extends Stored {
  add(...comments: Comment[]): void;
  write(id: string, text: string): void;
  /** Keeps a comment that has been edited since. */
  remove(...comments: Comment[]): void;
}

/** A session's unsent comments. Each key stroke is stored, so a reload loses nothing. */
export function useReview(sessionId: string): Review {
  const source = storedCell(`review:${sessionId}`, EMPTY);
  const stored = useCell(source);
  return useMemo(() => {
    function change(edit: (comments: Comment[]) => Comment[]): void {
      const comments = edit(source.get().comments);
      source.set(comments.length > 0 ? { comments, key: randomKey() } : EMPTY);
    }
    return {
      ...stored,
      add: (...added) => change((all) => [...all.filter(({ text }) => text.trim()), ...added]),
      write: (id, text) => change((all) => all.map((comment) => (comment.id === id ? { ...comment, text } : comment))),
      remove: (...gone) =>
        change((all) => all.filter(({ id, text }) => !gone.some((other) => other.id === id && other.text === text))),
    };
  }, [source, stored]);
}
