import { startTransition, useEffect, useState } from "react";
import type { refractor } from "./grammars";

export type Highlighter = typeof refractor;

/** Grammars are regular expressions, which can take long on minified or generated text. */
export const MAX_HIGHLIGHTED_CHARS = 16_000;

let loaded: Highlighter | undefined;

/** Null until the grammars have loaded, and for a language that has none. Code is readable without them. */
export function useHighlighter(language: string): Highlighter | null {
  const [highlighter, setHighlighter] = useState(loaded);
  useEffect(() => {
    if (highlighter || !language) return;
    import("./grammars").then(
      (grammars) => {
        loaded = grammars.refractor;
        startTransition(() => setHighlighter(loaded));
      },
      () => {},
    );
  }, [highlighter, language]);
  return highlighter?.listLanguages().includes(language) ? highlighter : null;
}

/** A file's ending, or its name if it has none, as a Dockerfile does. */
export function languageOf(path: string): string {
  return path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
}
