// Why a session waits for the operator, and the control that ends the wait.
import type { ReactNode } from "react";
import type { Hold, Session } from "../../src/herd/wire";
import { api } from "../data/api";
import { moment, sessionPath } from "../data/format";
import type { Entry } from "../data/herd-store";
import { useEntry, useIsLive } from "../data/live";
import { useApi } from "../data/use-api";
import { GateHold } from "../plans/hold";
import { PrHold } from "../pulls/hold";
import { useFollowed } from "../session/use-followed";
import { Button, LinkButton } from "../ui/button";
import { useAttempt } from "../ui/toast";
import { archiveSession, interruptSession, resendSteer, resumeSession, retrySessions } from "./actions";
import { Answer } from "./answer";
import styles from "./resolve.module.css";

interface ResolveProps {
  session: Pick<Session, "id">;
  /** Leaves out what the session's own view already shows: the terminal's text and the link to it. */
  inSession?: boolean;
}

/** Nothing while the session has no hold. */
export function Resolve({ session, inSession = false }: ResolveProps): ReactNode {
  const entry = useEntry(session.id);
  const live = useIsLive(entry?.session);
  if (!entry?.hold) return null;
  return (
    <fieldset className={styles.resolve} disabled={!live} aria-label={`Resolve ${entry.session.desig}`}>
      <Control entry={entry} hold={entry.hold} inSession={inSession} />
    </fieldset>
  );
}

function Control({ entry, hold, inSession }: { entry: Entry; hold: Hold; inSession: boolean }): ReactNode {
  const { session } = entry;
  const terminal = !inSession && <LinkButton href={sessionPath(session, "terminal")}>Open terminal</LinkButton>;
  const retry = (title: string): ReactNode => <Act title={title} run={() => retrySessions([session.id])} />;
  const resume = (title: string): ReactNode => <Act title={title} run={() => resumeSession(session)} />;
  const archive = <Act title="Archive" run={() => archiveSession(session)} />;
  switch (hold.code) {
    case "blocked-menu":
    case "blocked-yes-no":
    case "blocked-awaiting-input":
    case "blocked-generic":
    case "question":
      return <Answer key={entry.block?.id} entry={entry} showScreen={!inSession} terminalLink={terminal} />;
    case "blocked-stall":
      return (
        <Reason text="The terminal has not moved for a long time.">
          <Act title="Interrupt" run={() => interruptSession(session)} />
          {terminal}
        </Reason>
      );
    case "setup-failed":
    case "halted-error": {
      const [first, ...rest] = (session.haltMessage ?? "The agent stopped with an error.").trim().split("\n");
      return (
        <Reason
          text={first}
          detail={
            inSession
              ? ""
              : rest
                  .filter((line) => line.trim())
                  .slice(-4)
                  .join("\n")
          }
        >
          {retry("Retry")}
          {terminal}
        </Reason>
      );
    }
    case "halted-usage": {
      const resetAt = hold.params?.resetAt;
      const until = resetAt ? ` It resets at ${moment(resetAt)}.` : "";
      return <Reason text={`The agent reached its usage limit.${until}`}>{retry("Retry now")}</Reason>;
    }
    case "halted-operator":
      return <Reason text="You halted this agent. Its steers wait until it continues.">{retry("Continue")}</Reason>;
    case "stranded":
      return (
        <Reason text="Its terminal is gone, as after a reboot. The work and the conversation are kept.">
          {resume("Revive")}
          {archive}
        </Reason>
      );
    case "agent-exited":
      return (
        <Reason text="The agent has exited. Its conversation can go on where it stopped.">
          {resume("Resume")}
          {archive}
        </Reason>
      );
    case "autopilot-paused":
    case "quota-error":
    case "quota-review":
    case "quota-rework":
    case "critic-rework":
    case "pr-conflict":
    case "pr-escalated":
    case "pr-feedback":
    case "ci-red":
    case "manual-steps":
    case "awaiting-merge":
    case "ready-merge":
      return <PrHold session={session} hold={hold} inSession={inSession} />;
    case "worktree-missing": {
      const body = { force: true };
      const rebuild = (): Promise<unknown> =>
        api.call("POST /api/sessions/:id/resume", { params: { id: session.id }, body });
      return (
        <Reason text="Its worktree was removed from the disk. It can be made again from the branch.">
          <Act title="Rebuild" run={rebuild} />
          {archive}
        </Reason>
      );
    }
    case "unreachable":
      return <Reason text="Its terminal does not answer, so its state is unknown. Shepherd keeps trying." />;
    case "plan-ready":
    case "plan-question":
    case "plan-rework":
    case "quota-plan":
    case "queue-approval":
      return <GateHold session={session} hold={hold} inSession={inSession} />;
    case "train-error":
    case "merging":
    case "merge-rebasing": {
      const again = { params: { id: session.id }, body: { enabled: session.autoMergeEnabled } };
      return (
        <Reason text={hold.params?.reason}>
          {hold.code === "train-error" && (
            <Act title="Try again" run={() => api.call("PUT /api/sessions/:id/automerge", again)} />
          )}
          <LinkButton href="/train">Open the train</LinkButton>
        </Reason>
      );
    }
    case "browser-login":
      return (
        <Reason text={hold.params?.reason}>
          <LinkButton href={`/browser?${new URLSearchParams({ repo: session.repoPath })}`}>Open the browser</LinkButton>
        </Reason>
      );
    case "steer-failed":
      return <FailedSteer id={session.id} />;
  }
}

function FailedSteer({ id }: { id: string }): ReactNode {
  const steers = useFollowed(useApi("GET /api/sessions/:id/steers", { params: { id } }), id, "session:steer").data;
  const failed = steers?.findLast((steer) => steer.state === "failed");
  if (!failed) return <Reason text="A steer did not reach the agent." />;
  const dismiss = (): Promise<unknown> =>
    api.call("DELETE /api/sessions/:id/steers/:steerId", { params: { id, steerId: failed.id } });
  return (
    <Reason text={`A steer did not reach the agent. ${failed.error ?? ""}`} detail={failed.text.slice(0, 300)}>
      <Act title="Send again" run={() => resendSteer(failed).then(dismiss)} />
      <Act title="Dismiss" run={dismiss} />
    </Reason>
  );
}

function Reason({ text, detail, children }: { text?: string; detail?: string; children?: ReactNode }): ReactNode {
  return (
    <>
      <p className={styles.text}>{text}</p>
      {detail && <pre className={styles.screen}>{detail}</pre>}
      {children && <div className={styles.choices}>{children}</div>}
    </>
  );
}

function Act({ title, run }: { title: string; run(): Promise<unknown> }): ReactNode {
  const [busy, attempt] = useAttempt();
  return (
    <Button disabled={busy} data-choice onClick={(event) => event.detail <= 1 && attempt(run)}>
      {title}
    </Button>
  );
}
