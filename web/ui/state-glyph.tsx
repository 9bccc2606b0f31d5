import type { ReactNode } from "react";
import styles from "./state-glyph.module.css";

/** Each state has a shape of its own, so that colour never stands alone. */
const SHAPES = {
  working: (
    <>
      <circle cx="7" cy="7" r="6.5" opacity="0.2" data-solid />
      <circle cx="7" cy="7" r="3.5" data-solid />
    </>
  ),
  idle: <circle cx="7" cy="7" r="4" />,
  asking: <path d="M7 .6 13.4 7 7 13.4 .6 7z" data-solid />,
  failed: <path d="M7 .8 13.8 12.7H.2zM6.3 5v3.8h1.4V5zm0 4.9v1.4h1.4V9.9z" fillRule="evenodd" data-solid />,
  paused: <path d="M3 2h3v10H3zM8 2h3v10H8z" data-solid />,
  finished: <path d="m2.5 7.5 3 3 6-7" />,
  shell: <path d="m2 3.5 3.5 3.5L2 10.5M7.5 11H12" />,
  unknown: <circle cx="7" cy="7" r="5" strokeDasharray="1 2.93" />,
};

export type StateKind = keyof typeof SHAPES;

/** Give a `label` unless the state is written beside it. */
export function StateGlyph({ kind, label }: { kind: StateKind; label?: string }): ReactNode {
  return (
    <svg
      className={styles.glyph}
      data-kind={kind}
      viewBox="0 0 14 14"
      role="img"
      aria-label={label}
      aria-hidden={!label}
    >
      {SHAPES[kind]}
    </svg>
  );
}
