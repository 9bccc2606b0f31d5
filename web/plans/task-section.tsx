import type { ReactNode } from "react";
import type { Amendment } from "../../src/delivery/plans/wire";
import { api } from "../data/api";
import { useDraft } from "../prompt/draft";
import { visible } from "../session/code/visible";
import { isArchived, type SessionProps } from "../session/props";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Section } from "../ui/layout";
import { attempt } from "../ui/toast";
import styles from "./plans.module.css";

export function TaskSection({ session, amendments }: SessionProps & { amendments: Amendment[] }): ReactNode {
  const draft = useDraft(`amendment:${session.id}`);
  const params = { id: session.id };
  const amend = (): Promise<unknown> =>
    draft.send(({ text, headers }) =>
      api.call("POST /api/sessions/:id/amendments", { params, body: { text }, headers }),
    );
  return (
    <Section title="Task">
      <ol className={styles.list}>
        <li>
          <p>{visible(session.prompt)}</p>
        </li>
        {amendments.map(({ id, text, createdAt }) => (
          <li key={id}>
            <p className="faint">
              Amended <Age at={createdAt} ago />
            </p>
            <p>{visible(text)}</p>
          </li>
        ))}
      </ol>
      {!isArchived(session) && (
        <div className={styles.amend}>
          <textarea
            aria-label="Amendment"
            placeholder="Change the task, for reviewers too"
            rows={1}
            value={draft.text}
            onChange={(event) => draft.setText(event.target.value)}
          />
          <Button disabled={!draft.ready} onClick={() => attempt(amend)}>
            Amend
          </Button>
        </div>
      )}
    </Section>
  );
}
