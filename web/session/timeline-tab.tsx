import type { ReactNode } from "react";
import { moment } from "../data/format";
import { useApi } from "../data/use-api";
import { visible } from "./code/visible";
import { Loaded } from "./loaded";
import type { SessionProps } from "./props";
import styles from "./reading.module.css";
import { useFollowed } from "./use-followed";

export function TimelineTab({ session: { id } }: SessionProps): ReactNode {
  const timeline = useFollowed(useApi("GET /api/sessions/:id/timeline", { params: { id } }), id, "session:timeline");
  return (
    <Loaded resource={timeline}>
      {(entries) => (
        <div className={styles.scroller} tabIndex={0} role="region" aria-label="Timeline">
          <ol className={`${styles.column} ${styles.timeline}`}>
            {entries.map(({ id: line, at, kind, text }) => (
              <li key={line} data-failed={kind.endsWith("failed")}>
                <time className="mono faint" dateTime={new Date(at).toISOString()}>
                  {moment(at)}
                </time>
                <p>{visible(text)}</p>
              </li>
            ))}
          </ol>
        </div>
      )}
    </Loaded>
  );
}
