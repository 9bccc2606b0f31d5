import { PencilLine } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../data/api";
import { sessionPath } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { openDialog } from "../ui/dialog";
import { Field } from "../ui/field";
import { Badge, EmptyState, Row, Spacer } from "../ui/layout";
import { toast } from "../ui/toast";
import { FormDialog } from "./form-dialog";
import styles from "./intake.module.css";
import { backlogPath, Unread } from "./shared";

export function EpicsTab({ repo }: { repo: string }): ReactNode {
  const list = useApi("GET /api/epics", { query: { repo } });
  const completed = useApi("GET /api/epics/completed", {});
  useServerEvent(
    "epic:update",
    ({ repoPath }) => repoPath === repo && [list, completed].forEach(({ reload }) => reload()),
  );
  const [, navigate] = useLocation();
  if (!list.data) return <Unread of={list} />;

  async function draft(field: (name: string) => string): Promise<void> {
    const started = await api.call("POST /api/sessions", {
      body: { repoPath: repo, prompt: field("prompt"), epicAuthoring: true },
    });
    if ("held" in started) toast("The task is held, and starts later.");
    else navigate(sessionPath(started, "epic"));
  }
  const ask = (): void =>
    openDialog((close) => (
      <FormDialog title="Draft an epic" action="Start drafting" submit={draft} close={close}>
        <Field label="What should it achieve?">
          <textarea name="prompt" required className={styles.text} data-autofocus />
        </Field>
        <p className={styles.words}>An agent splits it into issues. None is filed until you approve the draft.</p>
      </FormDialog>
    ));
  return (
    <>
      <Row>
        <Spacer />
        <Button icon={PencilLine} onClick={ask}>
          Draft an epic
        </Button>
      </Row>
      <ul className={styles.rows}>
        {list.data.epics.map(({ parentIssueNumber: parent, parentTitle, total, merged, status }) => {
          const landing = completed.data?.find((it) => it.repoPath === repo && it.parentIssueNumber === parent);
          return (
            <li key={parent} className={styles.row}>
              <span className={styles.number}>#{parent}</span>
              <span className={styles.what}>
                <Link className={styles.title} href={backlogPath("epics", repo, parent)}>
                  {parentTitle}
                </Link>
                {status !== "idle" && <Badge>{status}</Badge>}
                {landing?.needsYou && <Badge tone="attention">{landing.overdue ? "overdue" : "needs you"}</Badge>}
                {landing?.waiting && !landing.needsYou && <Badge>landing</Badge>}
              </span>
              <span className={styles.aside}>
                {merged} of {total} merged
              </span>
            </li>
          );
        })}
      </ul>
      {list.data.epics.length === 0 && (
        <EmptyState title="No open issue is an epic">
          An epic has sub-issues, an epic-dag block, or a checklist of issues.
        </EmptyState>
      )}
    </>
  );
}
