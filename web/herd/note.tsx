// A line of text about a session that may have been archived since.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Session } from "../../src/herd/wire";
import { useHerd } from "../data/live";
import { useApi } from "../data/use-api";
import { Age } from "../ui/figures";
import styles from "./note.module.css";

type Subject = Pick<Session, "id" | "desig" | "name"> & Partial<Pick<Session, "status">>;

/** Finds sessions by id. The archive is read only if one of `ids` is not active. */
export function useSessionLookup(ids: string[]): (id: string) => Subject | undefined {
  const active = new Map(useHerd().map((listing) => [listing.id, listing]));
  const archived = useApi("GET /api/sessions/archived", ids.every((id) => active.has(id)) ? null : {}).data;
  return (id) => active.get(id) ?? archived?.find((session) => session.id === id);
}

interface NoteProps {
  session: Subject;
  href: string;
  at: number;
  children: ReactNode;
}

export function Note({ session, href, at, children }: NoteProps): ReactNode {
  return (
    <li>
      <Link href={href} className={styles.note}>
        <span className="mono faint">{session.desig}</span>
        <span className={`${styles.name} truncate`}>
          {session.name}
          {session.status === "archived" && <span className="faint"> · archived</span>}
        </span>
        <span className={styles.text}>{children}</span>
        <span className={`${styles.age} mono faint`}>
          <Age at={at} />
        </span>
      </Link>
    </li>
  );
}
