import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./fold.module.css";

interface FoldProps {
  title: string;
  /** Stands after the title, such as a count. */
  note?: ReactNode;
  /** A change of it folds or unfolds. In between, the operator does. */
  open?: boolean;
  children: ReactNode;
}

export function Fold({ title, note, open, children }: FoldProps): ReactNode {
  return (
    <details className={styles.fold} open={open}>
      <summary>
        <ChevronRight aria-hidden />
        {title}
        <span className={styles.note}>{note}</span>
      </summary>
      {children}
    </details>
  );
}
