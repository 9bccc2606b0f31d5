// The board in the HUD, on the server's own hub.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { loggedIn } from "../data/api";
import { sessionPath } from "../data/format";
import { useEntryAt } from "../data/live";
import { Section } from "../ui/layout";
import { Board } from "./board";
import styles from "./board.module.css";
import { useConflicts } from "./conflicts";
import { HubContext, type HubLink } from "./hub";
import { Paths } from "./live";

const FILES_SHOWN = 20;

const link: HubLink = { url: `${location.origin}/hub`, refused: () => loggedIn.set(false) };

export function BoardView(): ReactNode {
  return (
    <HubContext value={link}>
      <Board radar={<MergeConflicts />} />
    </HubContext>
  );
}

function Party({ desig }: { desig: string }): ReactNode {
  const session = useEntryAt(desig)?.session;
  if (!session) return <strong>{desig === "base" ? "its base branch" : desig}</strong>;
  return (
    <Link href={sessionPath(session)}>
      <strong>{desig}</strong> {session.name}
    </Link>
  );
}

function MergeConflicts(): ReactNode {
  const conflicts = useConflicts();
  if (conflicts.length === 0) return null;
  return (
    <Section title="Merge conflicts ahead" note="With uncommitted work">
      <ul className={styles.list} data-tone="attention">
        {conflicts.map(({ a, b, files }) => (
          <li key={`${a} ${b}`}>
            <div className={styles.line}>
              <Party desig={a} />
              <span className={styles.aside}>with</span>
              <Party desig={b} />
            </div>
            <div className={styles.line}>
              <Paths paths={files.slice(0, FILES_SHOWN)} />
              {files.length > FILES_SHOWN && (
                <span className={styles.aside}>and {files.length - FILES_SHOWN} more</span>
              )}
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}
