import { ChevronDown, Search } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import styles from "./field.module.css";

/** A label above one control. */
export function Field({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <label className={styles.field}>
      <span>{label}</span>
      {children}
    </label>
  );
}

export function Input({ className = "", ...rest }: ComponentProps<"input">): ReactNode {
  return <input className={`${styles.control} ${className}`} autoComplete="off" {...rest} />;
}

export function SearchInput({ label, ...rest }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <span className={styles.search}>
      <Search aria-hidden />
      <Input type="search" aria-label={label} placeholder={label} spellCheck={false} {...rest} />
    </span>
  );
}

export function Select(props: ComponentProps<"select">): ReactNode {
  return (
    <span className={styles.select}>
      <select className={styles.control} {...props} />
      <ChevronDown aria-hidden />
    </span>
  );
}

export function Switch(props: ComponentProps<"input">): ReactNode {
  return <input type="checkbox" role="switch" aria-checked={props.checked} className={styles.switch} {...props} />;
}
