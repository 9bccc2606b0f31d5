import type { ReactNode } from "react";
import { Row } from "../ui/layout";
import styles from "./upkeep.module.css";

export function Items({ children }: { children: ReactNode }): ReactNode {
  return <ul className={styles.items}>{children}</ul>;
}

/** A line of a list, with its badges and buttons as children. */
export function Item({
  title,
  note,
  children,
}: {
  title: ReactNode;
  note?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className={styles.item}>
      <div>
        <div>{title}</div>
        {note && <Note>{note}</Note>}
      </div>
      <Row wrap>{children}</Row>
    </li>
  );
}

export function Note({ children }: { children: ReactNode }): ReactNode {
  return <p className={styles.note}>{children}</p>;
}

export function ForgeLink({ url }: { url: string | null | undefined }): ReactNode {
  if (!url) return null;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      #{url.split("/").at(-1)}
    </a>
  );
}
