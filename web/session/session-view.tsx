import { ArchiveRestore } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { Hold, Session } from "../../src/herd/wire";
import { useCommands } from "../app/commands";
import { CrashBoundary } from "../app/crash-boundary";
import { sessionPath } from "../data/format";
import { useEntryAt } from "../data/live";
import { useApi } from "../data/use-api";
import { restoreSession } from "../herd/actions";
import { Resolve } from "../herd/resolve";
import { Button, LinkButton } from "../ui/button";
import { Age } from "../ui/figures";
import { isTouch } from "../ui/keyboard";
import { EmptyState } from "../ui/layout";
import { Tabs } from "../ui/tabs";
import { useAttempt } from "../ui/toast";
import { Header } from "./header";
import { TABS } from "./parts";
import { isArchived, type SessionProps } from "./props";
import styles from "./session.module.css";
import { SteerBox } from "./steer-box";

export function SessionView(): ReactNode {
  const { desig, tab } = useParams<{ desig: string; tab?: string }>();
  const entry = useEntryAt(desig);
  const stored = useApi("GET /api/sessions/:id", entry ? null : { params: { id: desig } });
  const session = entry?.session ?? stored.data;
  if (session) return <Shown key={session.id} session={session} hold={entry?.hold ?? null} tabId={tab} />;
  return (
    stored.error && (
      <>
        <h1 className="visually-hidden">{desig}</h1>
        <EmptyState title="This session cannot be shown" action={<LinkButton href="/">Go to the herd</LinkButton>}>
          {stored.error.message}
        </EmptyState>
      </>
    )
  );
}

function Shown({ session, hold, tabId }: { session: Session; hold: Hold | null; tabId?: string }): ReactNode {
  const tabs = TABS.filter((tab) => tab.applies(session));
  const wanted = tabId ?? (isTouch() ? "conversation" : "terminal");
  const current = tabs.find(({ id }) => id === wanted) ?? tabs[0];
  useCommands(
    "Session",
    tabs.map(({ id, label, keys }) => ({ title: label, keys, run: () => navigate(sessionPath(session, id)) })),
  );
  const holdBox = useRef<HTMLDivElement>(null);
  const choose = (key?: string): void =>
    holdBox.current?.querySelectorAll<HTMLElement>("[data-choice]")[Number(key) - 1]?.click();
  const asking = session.phase === "needs_input";
  useCommands("Session", asking ? [{ title: "Choose an option", keys: "1–9", keyOnly: true, run: choose }] : []);
  const links = tabs.map((tab) => ({
    href: sessionPath(session, tab.id),
    label: tab.label,
    current: tab === current,
    count: tab.count?.(session),
  }));
  // The steer box shows its own failures.
  const showHold = hold && hold.code !== "steer-failed";
  return (
    <div className={styles.session} data-tab={current?.id} data-takes-keys={Boolean(current?.takesKeys) && isTouch()}>
      <Header session={session} hold={hold} />
      <div className={styles.tabs} ref={(nav) => revealCurrent(nav, current?.id)}>
        <Tabs label="Views of the session" tabs={links} />
      </div>
      <div className={styles.content}>
        <CrashBoundary key={current?.id}>{current && <current.component session={session} />}</CrashBoundary>
      </div>
      {showHold && (
        <div ref={holdBox} className={styles.hold} data-asking={asking}>
          <Resolve session={session} inSession />
        </div>
      )}
      <div className={styles.dock}>
        {isArchived(session) ? (
          <Archived session={session} />
        ) : (
          !session.terminal && <SteerBox session={session} hold={hold} />
        )}
      </div>
    </div>
  );
}

/** A phone has no room for all the tabs at once. */
function revealCurrent(box: HTMLElement | null, tabId = ""): void {
  if (!box || box.dataset.revealed === tabId) return;
  box.dataset.revealed = tabId;
  box.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
}

function Archived({ session }: SessionProps): ReactNode {
  const [busy, attempt] = useAttempt();
  return (
    <div className={styles.archived}>
      <p>
        Archived <Age at={session.archivedAt ?? 0} ago />.
        {!session.terminal && " Restoring brings back its worktree and its agent."}
      </p>
      {!session.terminal && (
        <Button
          variant="primary"
          icon={ArchiveRestore}
          disabled={busy}
          onClick={() => attempt(() => restoreSession(session))}
        >
          Restore
        </Button>
      )}
    </div>
  );
}
