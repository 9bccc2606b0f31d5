// What the views of issues, pull requests and epics have in common.
import type { ReactNode } from "react";
import type { Resource } from "../data/use-api";
import { Notice } from "../ui/layout";
import styles from "./intake.module.css";

export function backlogPath(tab: "issues" | "prs" | "epics", repo: string, parent?: number): string {
  return `/backlog/${tab}?${new URLSearchParams({ repo, ...(parent && { parent: String(parent) }) })}`;
}

/** A link to the forge. An address that is not a web page's stays text. */
export function ForgeLink({ url, children }: { url: string | null; children: ReactNode }): ReactNode {
  if (!url || !/^https?:\/\//.test(url)) return <span className={styles.title}>{children}</span>;
  return (
    <a className={styles.title} href={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

interface ItemProps {
  item: { number: number; title: string; url: string };
  before?: ReactNode;
  /** Stands after the title. */
  notes?: ReactNode;
  children?: ReactNode;
}

export function ItemRow({ item, before, notes, children }: ItemProps): ReactNode {
  return (
    <li className={styles.row}>
      {before}
      <span className={styles.number}>#{item.number}</span>
      <span className={styles.what}>
        <ForgeLink url={item.url}>{item.title}</ForgeLink>
        {notes}
      </span>
      {children}
    </li>
  );
}

/** What stands in the place of an answer that has not come. */
export function Unread({ of }: { of: Resource<unknown> }): ReactNode {
  if (of.error) return <Notice tone="danger">{of.error.message}</Notice>;
  return <output className={styles.words}>Reading the forge…</output>;
}
