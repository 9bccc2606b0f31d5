// A dependency graph, drawn from the top down so that it fits a phone.
import type { ReactNode } from "react";
import styles from "./intake.module.css";

const NODE_PX = { width: 172, height: 72 };
const GAP_PX = { across: 12, down: 40 };
const MAX_ACROSS = 4;

export interface GraphNode<Key> {
  key: Key;
  blockedBy: Key[];
  state?: string;
  content: ReactNode;
}

/** Each node goes below all that it waits for. Those of a cycle share the last rows. */
function rowsOf<Key>(nodes: GraphNode<Key>[]): GraphNode<Key>[][] {
  const rows: GraphNode<Key>[][] = [];
  const columns = new Map<Key, number>();
  const pull = ({ blockedBy }: GraphNode<Key>): number =>
    blockedBy.reduce((sum, key) => sum + (columns.get(key) ?? 0), 0) / (blockedBy.length || 1);
  for (let left = nodes; left.length > 0; left = left.filter(({ key }) => !columns.has(key))) {
    const free = left.filter(({ blockedBy }) => blockedBy.every((key) => columns.has(key)));
    const row = (free.length > 0 ? free : left).slice(0, MAX_ACROSS).sort((a, b) => pull(a) - pull(b));
    for (const [index, { key }] of row.entries()) columns.set(key, index - row.length / 2);
    rows.push(row);
  }
  return rows;
}

export function Graph<Key extends string | number>({ nodes }: { nodes: GraphNode<Key>[] }): ReactNode {
  const rows = rowsOf(nodes);
  const [stepX, stepY] = [NODE_PX.width + GAP_PX.across, NODE_PX.height + GAP_PX.down];
  const across = Math.max(1, ...rows.map((row) => row.length));
  const placed = rows.flatMap((row, down) =>
    row.map((node, index) => ({ ...node, left: (index + (across - row.length) / 2) * stepX, top: down * stepY })),
  );
  const edges = placed.flatMap((to) =>
    placed
      .filter(({ key }) => to.blockedBy.includes(key))
      .map((from) => {
        const [x1, y1, x2, y2] = [
          from.left + NODE_PX.width / 2,
          from.top + NODE_PX.height,
          to.left + NODE_PX.width / 2,
          to.top,
        ];
        // An edge that passes a row would look like one of that row's, so it bows out around it.
        const bow = y2 - y1 > stepY && x1 === x2 ? stepX * 0.7 : 0;
        const bend = GAP_PX.down * 0.7;
        const d = `M${x1} ${y1}C${x1 + bow} ${y1 + bend} ${x2 + bow} ${y2 - bend} ${x2} ${y2}m-4 -6l4 6l4 -6`;
        return (
          <path key={`${from.key} ${to.key}`} d={d} data-open={(from.state && from.state !== "merged") || undefined} />
        );
      }),
  );
  return (
    <section className={styles.graph} aria-label="Dependency graph" tabIndex={0}>
      <div
        className={styles.canvas}
        style={{ width: across * stepX - GAP_PX.across, height: rows.length * stepY - GAP_PX.down }}
      >
        <svg aria-hidden overflow="visible">
          {edges}
        </svg>
        <ul>
          {placed.map(({ key, left, top, state, content }) => (
            <li key={key} className={styles.node} data-state={state} style={{ ...NODE_PX, left, top }}>
              {content}
            </li>
          ))}
        </ul>
      </div>
    </section>
  );
}
