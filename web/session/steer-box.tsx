import { ArrowUp, Check, CheckCheck, CircleAlert, Clock, History, type LucideIcon, Square, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { Hold, Session, Steer, WaitingFor } from "../../src/herd/wire";
import { useCommands } from "../app/commands";
import { api } from "../data/api";
import { useIsLive } from "../data/live";
import { useApi } from "../data/use-api";
import { interruptSession, resendSteer } from "../herd/actions";
import { useDraft } from "../prompt/draft";
import { PromptEditor } from "../prompt/prompt-editor";
import { Button, IconButton } from "../ui/button";
import { attempt, useAttempt } from "../ui/toast";
import { visible } from "./code/visible";
import { isWorking } from "./props";
import styles from "./steer-box.module.css";
import { useFollowed } from "./use-followed";

const PREVIEW_CHARS = 400;

const WAITING: Record<WaitingFor, string> = {
  starting: "Waits for the agent to start",
  "no-agent": "Waits: the agent is not running",
  halted: "Waits: the agent is halted",
  menu: "Waits until the menu is answered",
  draft: "Waits: someone is typing in the terminal",
  screen: "Waits for the agent's prompt",
  receipt: "Typed, not yet acknowledged",
  "earlier-steer": "Waits behind an earlier steer",
};

const STATES: Record<Steer["state"], { icon: LucideIcon; label: string; help?: string }> = {
  waiting: { icon: Clock, label: "Waiting" },
  delivered: { icon: CheckCheck, label: "Delivered", help: "The agent acknowledged it" },
  sent: { icon: Check, label: "Sent", help: "Typed into the terminal, with no acknowledgement to be had" },
  failed: { icon: CircleAlert, label: "Failed" },
  cancelled: { icon: X, label: "Cancelled" },
};

export function SteerBox({ session, hold }: { session: Session; hold: Hold | null }): ReactNode {
  const { id } = session;
  const draft = useDraft(`steer:${id}`);
  const input = useRef<HTMLTextAreaElement>(null);
  const [showAll, setShowAll] = useState(false);
  const live = useIsLive(session);
  const steers =
    useFollowed(useApi("GET /api/sessions/:id/steers", { params: { id } }), id, "session:steer").data ?? [];
  useCommands("Session", [{ title: "Steer the agent", keys: "r", run: () => input.current?.focus() }]);

  const latest = steers.findLast(({ source }) => source === "operator");
  const unseenFailure = hold?.code === "steer-failed" ? steers.findLast(({ state }) => state === "failed") : undefined;
  const shown = steers.filter((it) => showAll || it.state === "waiting" || it === latest || it === unseenFailure);

  const send = (): unknown =>
    attempt(() =>
      draft.send(({ headers, ...body }) => api.call("POST /api/sessions/:id/reply", { params: { id }, body, headers })),
    );

  return (
    <div className={styles.box}>
      {live && shown.length > 0 && (
        <div className={styles.steers} tabIndex={shown.length > 1 ? 0 : undefined}>
          <ul aria-label="Steers" aria-live="polite">
            {shown.map((steer) => (
              <SteerRow key={steer.id} steer={steer} dismissable={steer === unseenFailure} />
            ))}
          </ul>
        </div>
      )}
      <PromptEditor
        ref={input}
        draft={draft}
        label="Steer the agent"
        placeholder="Steer the agent"
        commands={{ repo: session.repoPath, provider: session.agentProvider }}
        onSubmit={send}
      >
        <IconButton icon={History} label="All steers" aria-pressed={showAll} onClick={() => setShowAll(!showAll)} />
        {isWorking(session) && !draft.text && (
          <IconButton
            icon={Square}
            label="Interrupt"
            className="phone-only"
            onClick={() => interruptSession(session)}
          />
        )}
        <IconButton
          icon={ArrowUp}
          label="Send"
          variant="primary"
          disabled={!draft.ready}
          // The on-screen keyboard stays up.
          onPointerDown={(event) => event.preventDefault()}
          onClick={send}
        />
      </PromptEditor>
    </div>
  );
}

function SteerRow({ steer, dismissable }: { steer: Steer; dismissable: boolean }): ReactNode {
  const [busy, run] = useAttempt();
  const { state, waitingFor, source, text, error } = steer;
  const { icon: Icon, label, help } = STATES[state];
  const params = { id: steer.sessionId, steerId: steer.id };
  const cancel = (): Promise<unknown> => api.call("DELETE /api/sessions/:id/steers/:steerId", { params });
  async function resend(): Promise<void> {
    await resendSteer(steer);
    if (dismissable) await cancel();
  }
  const button = (title: string, work: () => Promise<unknown>): ReactNode => (
    <Button variant="quiet" disabled={busy} onClick={() => run(work)}>
      {title}
    </Button>
  );
  const preview = visible(text.slice(0, PREVIEW_CHARS));
  return (
    <li data-state={state}>
      <span className={styles.state} title={help}>
        <Icon aria-hidden />
        {waitingFor && state === "waiting" ? WAITING[waitingFor] : label}
      </span>
      <span className={`${styles.text} truncate`} title={preview}>
        {source !== "operator" && <span className="mono">{source}: </span>}
        {preview}
      </span>
      {state === "waiting" && waitingFor !== "receipt" && button("Cancel", cancel)}
      {(state === "failed" || state === "cancelled") && button("Send again", resend)}
      {dismissable && button("Dismiss", cancel)}
      {error && <span className={styles.error}>{error}</span>}
    </li>
  );
}
