import { type ReactNode, startTransition, useEffect, useRef, useState } from "react";

/** A slice draws within a frame or two, also on a phone. */
const SLICE_ROWS = 12;
/** About a screenful, which is drawn without waiting for the observer. */
const EAGER_ROWS = 12;

interface WindowedProps<Item> {
  items: Item[];
  /** A row's usual height, for those that have not been drawn yet. */
  rowPx: number;
  /** How many rows of other lists stand above this one. */
  offset?: number;
  /** Gives a keyed `li`. */
  children(item: Item): ReactNode;
}

/** A list that grows as its end nears the view, within the closest element that has `data-scroller`. */
export function Windowed<Item>({ items, rowPx, offset = 0, children }: WindowedProps<Item>): ReactNode {
  const [drawn, setDrawn] = useState(Math.max(0, EAGER_ROWS - offset));
  const rest = useRef<HTMLDivElement>(null);
  const missing = items.length - drawn;
  const complete = missing <= 0;

  useEffect(() => {
    if (complete || !rest.current) return;
    const observer = new IntersectionObserver(
      (changes) => changes.at(-1)?.isIntersecting && startTransition(() => setDrawn(drawn + SLICE_ROWS)),
      { root: rest.current.closest("[data-scroller]"), rootMargin: "50% 0px" },
    );
    observer.observe(rest.current);
    return () => observer.disconnect();
  }, [drawn, complete]);

  return (
    <>
      <ul>{items.slice(0, drawn).map(children)}</ul>
      {!complete && <div ref={rest} style={{ height: missing * rowPx, overflowAnchor: "none" }} />}
    </>
  );
}
