// The controls that end a wait for the plan gate or the build queue.
import type { ReactNode } from "react";
import type { Hold, Session } from "../../src/herd/wire";
import { plural, sessionPath } from "../data/format";
import styles from "../herd/resolve.module.css";
import { LinkButton } from "../ui/button";
import { GateButton } from "./actions";
import { Questions } from "./questions";
import { useQueue } from "./queues";
import { usePlan } from "./use-plan";

/** The rest are a click away. */
const LISTED = 4;

interface HoldProps {
  session: Session;
  hold: Hold;
  inSession: boolean;
}

export function GateHold(props: HoldProps): ReactNode {
  return props.hold.code === "queue-approval" ? <QueueHold {...props} /> : <PlanHold {...props} />;
}

function PlanHold({ session, hold, inSession }: HoldProps): ReactNode {
  const { id } = session;
  const { gate, questions = [] } = usePlan(id).data ?? {};
  const open = questions.filter(({ answer }) => answer === null);
  if (hold.code === "plan-question") return open[0] && <Questions key={open[0].blockId} id={id} open={open} />;
  const isReady = hold.code === "plan-ready";
  const rework = "The agent has left its plan unchanged, though the reviewer asks for changes.";
  return (
    <>
      <p className={styles.text}>
        {isReady ? `The reviewer approved the plan. ${gate?.summary ?? ""}` : (hold.params?.reason ?? rework)}
      </p>
      {!inSession && <Excerpt lines={gate?.findings ?? []} />}
      <div className={styles.choices}>
        <GateButton id={id} action={isReady ? "Go" : "Resume"} />
        {!isReady && <GateButton id={id} action="Go anyway" />}
        {!isReady && <GateButton id={id} action="Dismiss" />}
        {!inSession && <LinkButton href={sessionPath(session, "plan")}>Read plan</LinkButton>}
      </div>
    </>
  );
}

function QueueHold({ session, inSession }: HoldProps): ReactNode {
  const steps = useQueue(session.id)?.steps ?? [];
  return (
    <>
      <p className={styles.text}>The agent has listed {plural(steps.length, "step")}, and waits for your approval.</p>
      {!inSession && <Excerpt lines={steps.map(({ title }) => title)} />}
      <div className={styles.choices}>
        <GateButton id={session.id} action="Approve steps" />
        {!inSession && <LinkButton href={sessionPath(session, "plan")}>Read or edit</LinkButton>}
      </div>
    </>
  );
}

function Excerpt({ lines }: { lines: string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <div className={styles.subject}>
      {lines.slice(0, LISTED).map((line, index) => (
        <span key={index} className="truncate">
          {index + 1}. {line.replace(/\s+/g, " ")}
        </span>
      ))}
      {lines.length > LISTED && <span>and {lines.length - LISTED} more</span>}
    </div>
  );
}
