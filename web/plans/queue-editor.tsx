import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { QueueStep } from "../../src/delivery/queue/wire";
import { api, randomKey } from "../data/api";
import { Button, IconButton } from "../ui/button";
import { Input } from "../ui/field";
import { Notice, Row, Spacer } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import styles from "./plans.module.css";

const MAX_STEPS = 100;

/** Statuses are left out, so that saving keeps whatever the agent has ticked off meanwhile. */
const texts = (steps: QueueStep[]): Pick<QueueStep, "id" | "title" | "detail">[] =>
  steps.map(({ id, title, detail }) => ({ id, title, detail }));

export function QueueEditor({ id, steps, onClose }: { id: string; steps: QueueStep[]; onClose(): void }): ReactNode {
  const [opened] = useState(texts(steps));
  const [draft, setDraft] = useState(opened);
  const [busy, attempt] = useAttempt();
  const swap = (first: number): void => setDraft(draft.toSpliced(first, 2, ...draft.slice(first, first + 2).reverse()));
  const save = (): Promise<unknown> =>
    api.call("PUT /api/sessions/:id/queue", { params: { id }, body: { steps: draft } }).then(onClose);
  return (
    <form
      className={styles.editor}
      onSubmit={(event) => {
        event.preventDefault();
        void attempt(save);
      }}
    >
      {draft.map((step, index) => (
        <div key={step.id} className={styles.draftStep}>
          <Input
            aria-label={`Step ${index + 1}`}
            placeholder="What to do"
            required
            maxLength={200}
            value={step.title}
            onChange={(event) => setDraft(draft.with(index, { ...step, title: event.target.value }))}
          />
          <textarea
            aria-label={`Detail of step ${index + 1}`}
            placeholder="Detail"
            rows={1}
            maxLength={4000}
            value={step.detail}
            onChange={(event) => setDraft(draft.with(index, { ...step, detail: event.target.value }))}
          />
          <div>
            <IconButton
              icon={ArrowUp}
              label={`Move step ${index + 1} up`}
              disabled={index === 0}
              onClick={() => swap(index - 1)}
            />
            <IconButton
              icon={ArrowDown}
              label={`Move step ${index + 1} down`}
              disabled={index === draft.length - 1}
              onClick={() => swap(index)}
            />
            <IconButton
              icon={X}
              label={`Remove step ${index + 1}`}
              onClick={() => setDraft(draft.toSpliced(index, 1))}
            />
          </div>
        </div>
      ))}
      {JSON.stringify(texts(steps)) !== JSON.stringify(opened) && !busy && (
        <Notice tone="attention">The steps have been rewritten since you began. Saving replaces that version.</Notice>
      )}
      <Row>
        <Button
          icon={Plus}
          disabled={draft.length >= MAX_STEPS}
          onClick={() => setDraft([...draft, { id: randomKey().slice(0, 8), title: "", detail: "" }])}
        >
          Add step
        </Button>
        <Spacer />
        <Button variant="quiet" onClick={onClose}>
          Cancel
        </Button>
        <Button type="submit" variant="primary" disabled={busy}>
          Save steps
        </Button>
      </Row>
    </form>
  );
}
