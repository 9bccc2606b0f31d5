import { RotateCcw, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { Checkpoint } from "../../src/herd/wire";
import { api } from "../data/api";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { Age, DiffStat } from "../ui/figures";
import { EmptyState, Notice } from "../ui/layout";
import { toast, useAttempt } from "../ui/toast";
import styles from "./browse.module.css";
import { visible, visiblePath } from "./code/visible";
import { Loaded } from "./loaded";
import type { SessionProps } from "./props";
import { DiffView } from "./review/diff-view";
import { useDiff } from "./review/use-diff";
import { useFollowed } from "./use-followed";

export function CheckpointsTab({ session }: SessionProps): ReactNode {
  const { id } = session;
  const list = useFollowed(useApi("GET /api/sessions/:id/checkpoints", { params: { id } }), id, "session:checkpoint");
  return <Loaded resource={list}>{(all) => <Checkpoints session={session} all={all} />}</Loaded>;
}

function Checkpoints({ session, all }: SessionProps & { all: Checkpoint[] }): ReactNode {
  const [search, setSearch] = useSearchParams();
  const [busy, attempt] = useAttempt();
  const [before, last] = [all.at(-2), all.at(-1)];
  const chosen = all.find(({ n }) => String(n) === search.get("n")) ?? last;
  if (!chosen)
    return <EmptyState title="No checkpoints yet">One is taken whenever a turn has changed files.</EmptyState>;

  async function rewind(n: number, done: string): Promise<void> {
    const params = { id: session.id, n: String(n) };
    if (!(await attempt(() => api.call("POST /api/sessions/:id/checkpoints/:n/rewind", { params })))) return;
    setSearch({}, { replace: true });
    toast(done);
  }

  const inTurn = session.lastState === "working" || session.lastState === "blocked";
  const control = { disabled: busy || inTurn, title: inTurn ? "Interrupt the agent's turn first" : undefined };
  const action =
    chosen === last && last.kind === "rewind" && before ? (
      <Button icon={Undo2} {...control} onClick={() => rewind(before.n, "The rewind is undone.")}>
        Undo rewind
      </Button>
    ) : (
      <Button
        icon={RotateCcw}
        {...control}
        onClick={() => rewind(chosen.n, `The files are as they were at checkpoint ${chosen.n}.`)}
      >
        Rewind to {chosen.n}
      </Button>
    );

  return (
    <div className={styles.split}>
      <nav className={`${styles.side} ${styles.checkpoints}`} aria-label="Checkpoints">
        <ol>
          {all.toReversed().map(({ n, label, at, size }) => (
            <li key={n}>
              <button
                type="button"
                aria-current={n === chosen.n}
                onClick={() => setSearch({ n: String(n) }, { replace: true })}
              >
                <span className="mono faint">{n}</span>
                <span className="truncate" title={visible(label)}>
                  {visible(label)}
                </span>
                <span className={styles.detail}>
                  <Age at={at} ago />
                  <DiffStat size={size} />
                </span>
              </button>
            </li>
          ))}
        </ol>
      </nav>
      <div className={styles.main}>
        {chosen.skipped.length > 0 && (
          <Notice tone="attention">
            Too large to save, and so left as they are: {chosen.skipped.map(visiblePath).join(", ")}
          </Notice>
        )}
        {chosen === all[0] ? (
          <EmptyState
            title={chosen.kind === "start" ? "Where the task started" : "The oldest checkpoint kept"}
            action={action}
          >
            A rewind puts the files back, leaves commits alone and tells the agent. It can be undone.
          </EmptyState>
        ) : (
          <TurnDiff key={chosen.n} session={session} checkpoint={chosen} action={action} />
        )}
      </div>
    </div>
  );
}

function TurnDiff({
  session,
  checkpoint,
  action,
}: SessionProps & { checkpoint: Checkpoint; action: ReactNode }): ReactNode {
  const source = { id: session.id, desig: session.desig, checkpoint: checkpoint.n };
  return (
    <Loaded resource={useDiff(source, checkpoint.size.files)}>
      {({ files }) => (
        <DiffView files={files} source={source}>
          {action}
        </DiffView>
      )}
    </Loaded>
  );
}
