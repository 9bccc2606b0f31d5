import { type ReactNode, startTransition, useEffect, useRef, useState } from "react";

/** About a screenful, which is drawn without waiting for the observer. */
const EAGER_ROWS = 16;
/** Rows are drawn this many screens beyond the view, once fewer than a quarter of a screen of them is left. */
const REACH_SCREENS = 0.75;

interface WindowedProps<Item> {
  items: Item[];
  /** A row's usual height, until rows have been measured. */
  rowPx: number;
  /** Rows differ in height, so those above the view cannot be replaced by a gap and stay drawn. */
  uneven?: boolean;
  /** How many rows of other lists stand above this one. */
  offset?: number;
  /** Gives a keyed `li`. */
  children(item: Item): ReactNode;
}

/** A list that draws only the rows near the view of the closest element that has `data-scroller`. */
export function Windowed<Item>({ items, rowPx, uneven, offset = 0, children }: WindowedProps<Item>): ReactNode {
  const [drawn, setDrawn] = useState({ from: 0, to: Math.max(0, EAGER_ROWS - offset), rowPx });
  const box = useRef<HTMLDivElement>(null);
  const count = items.length;
  const [from, to] = [Math.min(drawn.from, count), Math.min(drawn.to, count)];

  useEffect(() => {
    const root = box.current?.closest("[data-scroller]");
    const parts = [...(box.current?.children ?? [])];
    const [above, list] = parts;
    if (!root || !above || !list) return;
    const observer = new IntersectionObserver(
      () => {
        const view = root.getBoundingClientRect();
        const reach = view.height * REACH_SCREENS;
        const height = list.getBoundingClientRect().height / list.childElementCount || drawn.rowPx;
        const rowAt = (y: number): number =>
          Math.max(0, Math.min(count, Math.round((y - above.getBoundingClientRect().top) / height)));
        const [first, last] = [rowAt(view.top - reach), rowAt(view.bottom + reach)];
        const next = { from: uneven ? 0 : first, to: uneven ? Math.max(last, to) : last, rowPx: height };
        if (next.from !== from || next.to !== to) startTransition(() => setDrawn(next));
      },
      { root, rootMargin: "25% 0px" },
    );
    for (const part of parts) observer.observe(part);
    return () => observer.disconnect();
  }, [from, to, count, uneven, drawn.rowPx]);

  return (
    <div ref={box}>
      <div style={{ height: from * drawn.rowPx, overflowAnchor: "none" }} />
      <ul>{items.slice(from, to).map(children)}</ul>
      <div style={{ height: (count - to) * drawn.rowPx, overflowAnchor: "none" }} />
    </div>
  );
}
