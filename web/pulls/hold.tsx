// What a pull request waits for from the operator, and the controls that end the wait.
import { ArrowUp } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { Hold, Session } from "../../src/herd/wire";
import { api } from "../data/api";
import { plural, sessionPath } from "../data/format";
import { useEntry } from "../data/live";
import { archiveSession } from "../herd/actions";
import styles from "../herd/resolve.module.css";
import { IconButton, LinkButton } from "../ui/button";
import { Input } from "../ui/field";
import { useAttempt } from "../ui/toast";
import { Act, MergeButton, OpenButton, OverruleButton, ReviewButton, StepsDoneButton } from "./actions";
import { usePr } from "./store";

export function PrHold({ session, hold, inSession }: { session: Session; hold: Hold; inSession: boolean }): ReactNode {
  const { id } = session;
  const pr = usePr(id);
  const block = useEntry(id)?.block;
  const merge = pr?.state === "open" && <MergeButton session={session} pr={pr} />;
  const overrule = pr && <OverruleButton id={id} headSha={pr.headSha} />;
  const because = (code: string): string => pr?.blockers.find((it) => it.code === code)?.reason ?? "…";
  const sendBack = (
    <Act title="Send to the agent" run={() => api.call("POST /api/sessions/:id/git/address", { params: { id } })} />
  );
  const show = (text: string | undefined, ...controls: ReactNode[]): ReactNode => (
    <>
      <p className={styles.text}>{text}</p>
      <div className={styles.choices}>
        {controls.map((control, index) => (
          <Fragment key={index}>{control}</Fragment>
        ))}
        {pr && !inSession && <LinkButton href={sessionPath(session, "pr")}>View #{pr.number}</LinkButton>}
      </div>
    </>
  );
  switch (hold.code) {
    case "autopilot-paused":
      return show(
        hold.params?.question,
        !inSession && <Reply id={id} />,
        <ResumeButton session={session} hasPr={pr !== null} />,
      );
    case "quota-error":
      return show(block?.title, <ReviewButton id={id} title="Review again" />);
    case "quota-review":
    case "quota-rework":
      return show(block?.title, <ReviewButton id={id} title="Review again" />, overrule);
    case "critic-rework":
      return show(`The critic has ${plural(hold.params?.findings ?? 0, "finding")}.`, sendBack, overrule);
    case "pr-conflict":
      return show(because("conflict"), sendBack);
    case "ci-red":
      return show(because("checks_failed"), sendBack);
    case "pr-feedback":
      return show(
        "Someone not known to have write access has commented. The agent gets their words only if you forward them.",
      );
    case "manual-steps": {
      const steps = session.manualSteps.filter(({ postMerge }) => !postMerge).map(({ text }) => text);
      return show(`To do before the merge: ${steps.join("; ")}`, <StepsDoneButton id={id} />);
    }
    case "awaiting-merge":
      return show(`#${pr?.number} is ready, and waits for ${pr?.handoffWho}.`, merge);
    case "ready-merge":
      return pr
        ? show(pr.title, merge)
        : show("You flagged it as ready.", <OpenButton id={id} title="Open pull request" />);
    default: {
      const isMerged = pr?.state === "merged";
      const archive = isMerged && <Act title="Archive" run={() => archiveSession(session)} />;
      return show(
        hold.params?.reason,
        isMerged && <OpenButton id={id} title="Open another" />,
        archive,
        (pr?.mergeError || pr?.checks === "none") && merge,
      );
    }
  }
}

function ResumeButton({
  session: { id, autopilotEnabled: enabled },
  hasPr,
}: {
  session: Session;
  hasPr: boolean;
}): ReactNode {
  const text = "Go on with the task, and use your own judgement.";
  if (!hasPr)
    return (
      <Act
        title="Let it decide"
        run={() => api.call("POST /api/sessions/:id/reply", { params: { id }, body: { text } })}
      />
    );
  return (
    <Act
      title="Try again"
      run={() => api.call("PUT /api/sessions/:id/autopilot", { params: { id }, body: { enabled } })}
    />
  );
}

function Reply({ id }: { id: string }): ReactNode {
  const [busy, attempt] = useAttempt();
  return (
    <form
      className={styles.reply}
      onSubmit={(event) => {
        event.preventDefault();
        const body = { text: String(new FormData(event.currentTarget).get("text")) };
        void attempt(() => api.call("POST /api/sessions/:id/reply", { params: { id }, body }));
      }}
    >
      <Input name="text" aria-label="Your answer" placeholder="Answer" required />
      <IconButton type="submit" icon={ArrowUp} label="Send the answer" disabled={busy} />
    </form>
  );
}
