import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Run, Schedule } from "../../src/intake/schedules/wire";
import { moment } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Dialog } from "../ui/dialog";
import { Notice } from "../ui/layout";
import styles from "../usage/usage.module.css";

export const OUTCOMES: Record<Run["outcome"], string> = {
  claimed: "starting",
  spawned: "started a session",
  held: "held",
  discarded: "held, then discarded",
  noop: "nothing to do",
  "skipped:overlap": "skipped",
  "skipped:stale": "missed",
  error: "did not start",
};

export function RunHistory({ schedule, close }: { schedule: Schedule; close(): void }): ReactNode {
  const { data, error, reload } = useApi("GET /api/schedules/:id/runs", { params: { id: schedule.id } });
  useServerEvent("schedule:changed", ({ scheduleId }) => scheduleId === schedule.id && reload());
  return (
    <Dialog title={`Runs of ${schedule.name}`} size="large" onClose={close}>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {data?.runs.length === 0 && <Notice>It has not run yet.</Notice>}
      <ul className={styles.list}>
        {data?.runs.map(({ id, at, slotKey, outcome, reason, sessionId }) => (
          <li key={id}>
            <div>
              <p>
                {moment(at)}
                {slotKey.startsWith("manual:") && ", by hand"}: {OUTCOMES[outcome]}
              </p>
              <p className={styles.note} data-failed={outcome === "error" || undefined}>
                {reason}
              </p>
            </div>
            {sessionId && (
              <p>
                <Link href={`/s/${sessionId}`} onClick={close}>
                  Session
                </Link>
              </p>
            )}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
