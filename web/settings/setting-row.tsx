import type { ReactNode } from "react";
import styles from "./settings.module.css";

interface SettingRowProps {
  label: ReactNode;
  help: ReactNode;
  error?: string;
  /** The control, which needs a label of its own. */
  children?: ReactNode;
}

export function SettingRow({ label, help, error, children }: SettingRowProps): ReactNode {
  return (
    <div className={styles.row}>
      <div className={styles.about}>
        <div className={styles.label}>{label}</div>
        <p>{help}</p>
        {error && <p role="alert">{error}</p>}
      </div>
      <div className={styles.control}>{children}</div>
    </div>
  );
}
