import type { ReactNode } from "react";
import { Link } from "wouter";
import styles from "./tabs.module.css";

interface Tab {
  href: string;
  label: string;
  current: boolean;
  count?: ReactNode;
}

/** Each tab is a link, so each has an address. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  return (
    <nav className={styles.tabs} aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.href} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
          {tab.count !== undefined && <span className={styles.count}>{tab.count}</span>}
        </Link>
      ))}
    </nav>
  );
}

interface SegmentedProps<Value> {
  label: string;
  value: Value;
  options: { value: Value; label: string; count?: number }[];
  onChange(value: Value): void;
}

/** One choice of a few. */
export function Segmented<Value extends string>({ label, value, options, onChange }: SegmentedProps<Value>): ReactNode {
  return (
    <div className={styles.segmented} role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
          {option.count !== undefined && <span className={styles.count}>{option.count}</span>}
        </button>
      ))}
    </div>
  );
}
