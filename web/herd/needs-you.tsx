import { memo, type ReactNode } from "react";
import { baseName } from "../data/format";
import type { Listing } from "../data/herd-store";
import { useEntry } from "../data/live";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Section } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import { Windowed } from "../ui/windowed";
import { retrySessions, reviveAll } from "./actions";
import { Resolve } from "./resolve";
import { Identity, RowMenu } from "./row";
import styles from "./row.module.css";
import { SessionState } from "./state";

const WAITING_ROW_PX = 80;

export function NeedsYou({ sessions }: { sessions: Listing[] }): ReactNode {
  const [busy, attempt] = useAttempt();
  const held = (...codes: string[]): string[] =>
    sessions.filter(({ hold }) => hold && codes.includes(hold.code)).map(({ id }) => id);
  const halted = held("halted-operator", "halted-usage");
  const actions = (
    <>
      {held("stranded").length > 1 && (
        <Button disabled={busy} onClick={() => attempt(reviveAll)}>
          Revive all
        </Button>
      )}
      {halted.length > 1 && (
        <Button disabled={busy} onClick={() => attempt(() => retrySessions(halted))}>
          Continue all {halted.length}
        </Button>
      )}
    </>
  );
  return (
    <Section title="Needs you" note={sessions.length} actions={actions}>
      <div className={styles.queue}>
        <Windowed items={sessions} rowPx={WAITING_ROW_PX} uneven>
          {({ id }) => <WaitingRow key={id} id={id} />}
        </Windowed>
      </div>
    </Section>
  );
}

const WaitingRow = memo(function WaitingRow({ id }: { id: string }) {
  const entry = useEntry(id);
  if (!entry?.hold) return null;
  const { session, hold } = entry;
  return (
    <li className={styles.waiting} data-row={id}>
      <Identity session={session} hold={hold} />
      <span className={`${styles.why} truncate`}>
        <SessionState session={session} hold={hold} /> · {baseName(session.repoPath)}
      </span>
      <div className={styles.resolve}>
        <Resolve session={session} />
      </div>
      <span className={styles.age}>
        <Age at={session.createdAt} />
      </span>
      <span className={styles.action}>
        <RowMenu session={session} />
      </span>
    </li>
  );
});
