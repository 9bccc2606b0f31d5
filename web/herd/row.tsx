import { memo, type ReactNode } from "react";
import { Link } from "wouter";
import type { Hold, Session } from "../../src/herd/wire";
import { compact, sessionPath, totalTokens } from "../data/format";
import { useEntry, useIsLive } from "../data/live";
import { HostMark } from "../fleet/marks";
import { Age, DiffStat } from "../ui/figures";
import { Menu } from "../ui/menu";
import { sessionActions } from "./actions";
import { LastWords } from "./last-words";
import { Marks } from "./marks";
import styles from "./row.module.css";
import { SessionState, stateOf } from "./state";

export const ROW_PX = 32;

export const HerdRow = memo(function HerdRow({ id }: { id: string }) {
  const session = useEntry(id)?.session;
  if (!session) return null;
  return (
    <SessionRow session={session} at={session.createdAt} action={<RowMenu session={session} />}>
      <Activity session={session} />
    </SessionRow>
  );
});

interface SessionRowProps {
  session: Session;
  /** The moment whose age is shown. */
  at: number;
  action: ReactNode;
  /** The middle column. */
  children: ReactNode;
}

export function SessionRow({ session, at, action, children }: SessionRowProps): ReactNode {
  const { tokens, terminal, agentProvider, model, effort } = session;
  return (
    <li className={styles.row} data-row={session.id}>
      <Identity session={session} />
      <span className={`${styles.activity} truncate`}>{children}</span>
      <span className={`${styles.agent} truncate`} title={[agentProvider, model, effort].filter(Boolean).join(" · ")}>
        {!terminal && (model ?? agentProvider)}
      </span>
      <span className={styles.diff}>
        <DiffStat size={session.diffSize} />
      </span>
      <span className={styles.tokens} title={tokens ? describeTokens(tokens) : undefined}>
        {tokens && totalTokens(tokens) > 0 && compact(totalTokens(tokens))}
      </span>
      <span className={styles.age}>
        <Age at={at} />
      </span>
      <span className={styles.action}>{action}</span>
    </li>
  );
}

/** The first three columns. */
export function Identity({ session, hold }: { session: Session; hold?: Hold }): ReactNode {
  return (
    <>
      <span className={styles.glyph}>
        <SessionState session={session} hold={hold} glyphOnly />
      </span>
      {/* A mark names the machine. */}
      <span className={styles.desig}>{session.desig.replace(/@.*/, "")}</span>
      <span className={styles.name}>
        <Link href={sessionPath(session)} className="truncate" title={session.prompt.slice(0, 400)} data-open>
          {session.name}
        </Link>
        <HostMark session={session} />
        {session.status !== "archived" && <Marks session={session} />}
      </span>
    </>
  );
}

export function RowMenu({ session }: { session: Session }): ReactNode {
  return <Menu label={`Actions for ${session.desig}`} items={sessionActions(session)} />;
}

function Activity({ session }: { session: Session }): ReactNode {
  const { activity, phase } = session;
  if (!useIsLive()) return "Unknown";
  if (session.connection?.state === "disconnected") return "Disconnected";
  if (activity) {
    return (
      <>
        <span className={styles.verb}>{activity.tool}</span> <span className="mono">{activity.summary}</span>
      </>
    );
  }
  const { label } = stateOf(session, null);
  if (phase === "working") return <span className={styles.verb}>{label}</span>;
  return (
    <>
      <span className={styles.verb}>{label}</span> {!session.terminal && <LastWords id={session.id} />}
    </>
  );
}

function describeTokens({ input, output, cacheRead, cacheWrite }: NonNullable<Session["tokens"]>): string {
  return `Tokens: ${compact(input)} in, ${compact(output)} out, ${compact(cacheRead + cacheWrite)} cached`;
}

export function ColumnLabels({ age = "Age" }: { age?: string }): ReactNode {
  return (
    <span className={styles.labels} aria-hidden>
      <span className={styles.agent}>Agent</span>
      <span className={styles.diff}>Lines</span>
      <span className={styles.tokens}>Tokens</span>
      <span className={styles.age}>{age}</span>
    </span>
  );
}
