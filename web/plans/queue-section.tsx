import { Check, Circle, CircleDot, Minus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useEntry } from "../data/live";
import { useApi } from "../data/use-api";
import { isArchived, type SessionProps } from "../session/props";
import { Button } from "../ui/button";
import { Section } from "../ui/layout";
import { GateButton } from "./actions";
import styles from "./plans.module.css";
import { QueueEditor } from "./queue-editor";
import { progressOf, useQueue } from "./queues";

const ICONS = { pending: Circle, active: CircleDot, done: Check, skipped: Minus };

export function QueueSection({ session }: SessionProps): ReactNode {
  const { id } = session;
  const live = useQueue(id);
  const stored = useApi("GET /api/sessions/:id/queue", live ? null : { params: { id } }).data;
  const isHeld = useEntry(id)?.hold?.code === "queue-approval";
  const [isEditing, setEditing] = useState(false);
  const queue = live ?? stored;
  if (!queue || (!live && queue.steps.length === 0)) return null;
  const actions = !isArchived(session) && !isEditing && (
    <>
      <Button onClick={() => setEditing(true)}>Edit steps</Button>
      {!queue.approved && !isHeld && queue.steps.length > 0 && <GateButton id={id} action="Approve steps" />}
    </>
  );
  return (
    <Section title="Build queue" note={queue.approved ? progressOf(queue) : "not approved"} actions={actions}>
      {isEditing ? (
        <QueueEditor id={id} steps={queue.steps} onClose={() => setEditing(false)} />
      ) : (
        <ol className={styles.list}>
          {queue.steps.map(({ id: stepId, title, detail, status }) => {
            const Icon = ICONS[status];
            return (
              <li key={stepId} className={styles.step} data-status={status}>
                <Icon role="img" aria-label={status} />
                <p>{title}</p>
                {detail && <p className="faint">{detail}</p>}
              </li>
            );
          })}
        </ol>
      )}
    </Section>
  );
}
