import type { ReactNode } from "react";
import type { BoardTask } from "../../src/hub/board-wire";
import { age, moment } from "../data/format";
import { Badge, EmptyState, Section } from "../ui/layout";
import styles from "./board.module.css";
import { Paths } from "./live";

const day = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

/** Claims that have ended, by day. */
export function History({ tasks }: { tasks: BoardTask[] }): ReactNode {
  const ended = tasks.flatMap((task) => (task.endedAt ? [{ ...task, at: Date.parse(task.endedAt) }] : []));
  if (ended.length === 0) return <EmptyState title="No claim has ended yet" />;
  return [...Map.groupBy(ended, ({ at }) => day.format(at))].map(([title, ofDay]) => (
    <Section key={title} title={title} note={ofDay.length}>
      <ul className={styles.list}>
        {ofDay.map(({ id, agentName, intent, pathGlobs, status, createdAt, at }) => (
          <li key={id}>
            <div className={styles.line}>
              <strong>{agentName}</strong>
              <span>{intent}</span>
              {status === "dropped" && <Badge title="It ran out, or its agent went away">dropped</Badge>}
              <span className={`${styles.aside} ${styles.end}`}>
                {moment(at)} · held {age(at - Date.parse(createdAt)).replace("now", "<1m")}
              </span>
            </div>
            <Paths paths={pathGlobs} />
          </li>
        ))}
      </ul>
    </Section>
  ));
}
