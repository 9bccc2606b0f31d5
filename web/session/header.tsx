import { ChevronLeft, Copy, GitBranch, RefreshCw, Square, SquareCode } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Hold, Session } from "../../src/herd/wire";
import { useCommands } from "../app/commands";
import { baseName, compact, totalTokens } from "../data/format";
import { interruptSession, sessionActions } from "../herd/actions";
import { SessionState } from "../herd/state";
import { Button } from "../ui/button";
import { copyText } from "../ui/clipboard";
import { openDialog } from "../ui/dialog";
import { DiffStat } from "../ui/figures";
import { Menu, type MenuItem } from "../ui/menu";
import { EditorDialog, EditorLink } from "./editor-link";
import { PANELS } from "./parts";
import { agentLabel, isArchived, isWorking } from "./props";
import { RelaunchDialog } from "./relaunch-dialog";
import styles from "./session.module.css";

function actionsOf(session: Session): MenuItem[] {
  const shared = sessionActions(session);
  if (isArchived(session)) return shared;
  const relaunch = (): void => openDialog((close) => <RelaunchDialog session={session} close={close} />);
  const own: MenuItem[] = [
    { title: "Copy worktree path", icon: Copy, run: () => copyText(session.worktreePath, "the path") },
    { title: "Choose editor…", icon: SquareCode, run: () => openDialog((close) => <EditorDialog close={close} />) },
    ...(session.terminal ? [] : [{ title: "Relaunch…", icon: RefreshCw, run: relaunch }]),
  ];
  // Archive stays last.
  return shared.toSpliced(-1, 0, ...own);
}

export function Header({ session, hold }: { session: Session; hold: Hold | null }): ReactNode {
  const actions = actionsOf(session);
  useCommands("Session", actions);
  const { desig, name, branch, baseBranch, repoPath, tokens } = session;
  return (
    <div className={styles.header}>
      <Link href={isArchived(session) ? "/done" : "/"} className={`${styles.back} phone-only`} aria-label="Back">
        <ChevronLeft aria-hidden />
      </Link>
      <h1 className="truncate" title={name}>
        {name}
      </h1>
      <div className={styles.facts}>
        <SessionState session={session} hold={hold} />
        <span className="mono">{desig}</span>
        <span className="truncate" title={repoPath}>
          {baseName(repoPath)}
        </span>
        {branch && (
          <span className={`${styles.branch} desktop-only`} title={`${branch}, from ${baseBranch}`}>
            <GitBranch aria-hidden />
            <span className="truncate">{branch}</span>
          </span>
        )}
        {!session.terminal && <span className="desktop-only">{agentLabel(session)}</span>}
        {tokens && <span className="desktop-only">{compact(totalTokens(tokens))} tokens</span>}
        <DiffStat size={session.diffSize} />
      </div>
      <div className={styles.panels}>
        {PANELS.map((Panel, index) => (
          <Panel key={index} session={session} />
        ))}
      </div>
      <div className={styles.actions}>
        {isWorking(session) && (
          <Button icon={Square} className="desktop-only" onClick={() => interruptSession(session)}>
            Interrupt
          </Button>
        )}
        {!isArchived(session) && !session.host && <EditorLink path={session.worktreePath} />}
        {actions.length > 0 && <Menu label={`Actions for ${desig}`} items={actions} />}
      </div>
    </div>
  );
}
