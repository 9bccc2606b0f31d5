import { type ReactNode, useLayoutEffect, useRef } from "react";
import styles from "./layout.module.css";

interface PageProps {
  /** The page's one h1. */
  title: string;
  /** Controls that stand in the heading's place, and stay in view. */
  toolbar?: ReactNode;
  width?: "wide" | "narrow" | "full";
  children: ReactNode;
}

const scrolledTo = new Map<string, number>();

/** A view that scrolls, and comes back where it was left. */
export function Page({ title, toolbar, width = "wide", children }: PageProps): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const top = scrolledTo.get(title);
    if (top) ref.current?.scrollTo({ top });
  }, [title]);
  return (
    <div
      ref={ref}
      className={styles.page}
      data-width={width}
      data-scroller
      onScroll={(event) => scrolledTo.set(title, event.currentTarget.scrollTop)}
    >
      <h1 className={toolbar ? "visually-hidden" : styles.title}>{title}</h1>
      {toolbar && <div className={styles.toolbar}>{toolbar}</div>}
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  /** Stands after the title, such as a count. */
  note?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, note, actions, children }: SectionProps): ReactNode {
  return (
    <section className={styles.section} aria-label={title}>
      <div className={styles.heading}>
        <h2 className="truncate">{title}</h2>
        <span className={`${styles.note} truncate`}>{note}</span>
        {actions}
      </div>
      {children}
    </section>
  );
}

interface BoxProps {
  /** A step of the spacing scale. */
  gap?: 1 | 2 | 3 | 4 | 5;
  children: ReactNode;
}

export function Stack({ gap = 3, children }: BoxProps): ReactNode {
  return (
    <div className={styles.stack} style={{ gap: `var(--space-${gap})` }}>
      {children}
    </div>
  );
}

export function Row({ gap = 2, wrap, children }: BoxProps & { wrap?: boolean }): ReactNode {
  return (
    <div className={styles.row} style={{ gap: `var(--space-${gap})`, flexWrap: wrap ? "wrap" : undefined }}>
      {children}
    </div>
  );
}

/** Pushes what follows it in a row to the far end. */
export function Spacer(): ReactNode {
  return <span className={styles.spacer} />;
}

/** Says why there is nothing, and what to do next. */
export function EmptyState({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className={styles.empty}>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action && <Row>{action}</Row>}
    </div>
  );
}

export type Tone = "neutral" | "attention" | "danger" | "good";

/** A message within a view. */
export function Notice({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={styles.notice} data-tone={tone} role={tone === "danger" ? "alert" : undefined}>
      {children}
    </div>
  );
}

/** For exceptions only: what is normal has no badge. */
export function Badge({
  tone = "neutral",
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={styles.badge} data-tone={tone} title={title}>
      {children}
    </span>
  );
}
