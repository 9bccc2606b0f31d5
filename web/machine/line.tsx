import type { ReactNode } from "react";
import styles from "./machine.module.css";

interface LineProps {
  glyph: ReactNode;
  label: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}

/** One row of a list on the machine's page. */
export function Line({ glyph, label, action, children }: LineProps): ReactNode {
  return (
    <li className={styles.line}>
      <span className={styles.glyph}>{glyph}</span>
      <span className={styles.label}>{label}</span>
      <div className={styles.detail}>{children}</div>
      {action && <span className={styles.action}>{action}</span>}
    </li>
  );
}

export function Lines({ empty, children }: { empty: string; children: ReactNode[] }): ReactNode {
  return children.length > 0 ? <ul className={styles.lines}>{children}</ul> : <p className={styles.none}>{empty}</p>;
}
