import type { ReactNode } from "react";
import type { PlanView, Verdict } from "../../src/delivery/plans/wire";
import { useEntry } from "../data/live";
import { visible } from "../session/code/visible";
import { Loaded } from "../session/loaded";
import { Markdown } from "../session/markdown";
import { isArchived, type SessionProps } from "../session/props";
import { Age } from "../ui/figures";
import { Badge, Section } from "../ui/layout";
import { GateButton } from "./actions";
import styles from "./plans.module.css";
import { QueueSection } from "./queue-section";
import { TaskSection } from "./task-section";
import { usePlan } from "./use-plan";

const DECISIONS = {
  approved: { label: "Approved", tone: "good" },
  changes_requested: { label: "Changes requested", tone: "attention" },
  error: { label: "No verdict", tone: "danger" },
} as const;

export function PlanTab({ session }: SessionProps): ReactNode {
  return (
    <Loaded resource={usePlan(session.id)}>
      {(view) => (
        <div className={styles.scroller} tabIndex={0} role="region" aria-label="Plan and task">
          <div className={styles.column}>
            <QueueSection session={session} />
            {view.planPhase && <Plan session={session} view={view} />}
            <Reviews view={view} />
            <Asked view={view} />
            <TaskSection session={session} amendments={view.amendments} />
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Plan({ session, view }: SessionProps & { view: PlanView }): ReactNode {
  const { id } = session;
  const { plan, gate, reviewing } = view;
  // Under these holds, the same controls stand below the tab.
  const hold = useEntry(id)?.hold?.code;
  const offersGo = hold !== "plan-ready" && hold !== "plan-rework" && hold !== "quota-plan";
  const actions = view.planPhase === "planning" && !isArchived(session) && plan && (
    <>
      {!gate?.approved && !reviewing && <GateButton id={id} action="Review now" />}
      {offersGo && <GateButton id={id} action={gate?.approved ? "Go" : "Go anyway"} />}
    </>
  );
  return (
    <Section title="Plan" note={standing(view)} actions={actions}>
      <div className={styles.plan}>
        {plan ? <Markdown text={plan} /> : <p className="faint">No plan is written.</p>}
      </div>
    </Section>
  );
}

function standing({ planPhase, plan, gate, reviewing }: PlanView): string {
  if (planPhase === "executing") return gate?.approved ? "approved and released" : "released without approval";
  if (reviewing) return "under review";
  if (!gate || !plan) return "";
  if (gate.approved) return "approved";
  return gate.plan === plan && gate.decision !== "approved" ? "not approved" : "changed since its review";
}

function Reviews({ view: { verdicts, gate } }: { view: PlanView }): ReactNode {
  if (!gate) return null;
  return (
    <Section title="Reviews" note={gate.round > 0 && `sent back ${gate.round} of ${gate.cap} times`}>
      <ol className={styles.list}>
        {verdicts.toReversed().map((verdict) => (
          <Review key={verdict.updatedAt} verdict={verdict} />
        ))}
      </ol>
    </Section>
  );
}

function Review({ verdict: { decision, summary, findings, body, updatedAt } }: { verdict: Verdict }): ReactNode {
  const { label, tone } = DECISIONS[decision];
  const isError = decision === "error";
  return (
    <li>
      <div className={styles.verdict}>
        <Badge tone={tone}>{label}</Badge>
        <p>{visible(summary)}</p>
        <span className="faint">
          <Age at={updatedAt} />
        </span>
      </div>
      {!isError && findings.length > 0 && (
        <ol className={styles.findings}>
          {findings.map((finding, index) => (
            <li key={index}>
              <Markdown text={finding} />
            </li>
          ))}
        </ol>
      )}
      {body && (
        <details>
          <summary>{isError ? "Last output" : "Remarks"}</summary>
          {isError ? <p className="mono">{visible(body)}</p> : <Markdown text={body} />}
        </details>
      )}
    </li>
  );
}

function Asked({ view: { questions } }: { view: PlanView }): ReactNode {
  if (questions.length === 0) return null;
  return (
    <Section title="Questions">
      <ol className={styles.list}>
        {questions.map(({ blockId, id, prompt, answer }) => (
          <li key={`${blockId} ${id}`}>
            <p className="faint">{visible(prompt)}</p>
            <p>{answer === null ? "Not answered yet." : visible(answer)}</p>
          </li>
        ))}
      </ol>
    </Section>
  );
}
