import { History, Pencil, Play, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { cadenceText } from "../../src/intake/schedules/cadence";
import type { Schedule } from "../../src/intake/schedules/wire";
import { api } from "../data/api";
import { baseName, moment } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { confirm, openDialog } from "../ui/dialog";
import { Switch } from "../ui/field";
import { EmptyState, Notice, Page, Section } from "../ui/layout";
import { Menu } from "../ui/menu";
import { toast, useAttempt } from "../ui/toast";
import styles from "../usage/usage.module.css";
import { OUTCOMES, RunHistory } from "./run-history";
import { ScheduleForm } from "./schedule-form";

const edit = (schedule?: Schedule): void => openDialog((close) => <ScheduleForm schedule={schedule} close={close} />);

export function SchedulesView(): ReactNode {
  const { data, error, reload } = useApi("GET /api/schedules", {});
  useServerEvent("schedule:changed", reload);
  const add = (
    <Button icon={Plus} onClick={() => edit()}>
      New schedule
    </Button>
  );
  return (
    <Page title="Schedules" width="narrow">
      {error && <Notice tone="danger">{error.message}</Notice>}
      {data?.schedules.length === 0 && (
        <EmptyState title="Nothing is scheduled" action={add}>
          A schedule starts a fresh session with a prompt or a /skill, on the days and at the times that you choose.
        </EmptyState>
      )}
      {data && data.schedules.length > 0 && (
        <Section title="All schedules" note={`Server time: ${data.timeZone}`} actions={add}>
          <ul className={styles.list}>
            {data.schedules.map((schedule) => (
              <ScheduleRow key={schedule.id} schedule={schedule} />
            ))}
          </ul>
        </Section>
      )}
    </Page>
  );
}

function ScheduleRow({ schedule }: { schedule: Schedule }): ReactNode {
  const [, attempt] = useAttempt();
  const { id, name, repoPath, enabled, nextAt, lastRun } = schedule;
  const params = { id };
  async function run(): Promise<void> {
    const { outcome, reason } = await api.call("POST /api/schedules/:id/run", { params });
    toast(`${name}: ${OUTCOMES[outcome]}. ${reason ?? ""}`.trim(), { failed: outcome === "error" });
  }
  async function remove(): Promise<void> {
    const ask = { title: `Delete ${name}?`, text: "Its run history goes too. Its sessions stay.", action: "Delete" };
    if (await confirm({ ...ask, danger: true })) await api.call("DELETE /api/schedules/:id", { params });
  }
  const items = [
    { title: "Run now", icon: Play, run: () => attempt(run) },
    { title: "Edit", icon: Pencil, run: () => edit(schedule) },
    {
      title: "Run history",
      icon: History,
      run: () => openDialog((close) => <RunHistory schedule={schedule} close={close} />),
    },
    { title: "Delete", icon: Trash2, danger: true, run: () => attempt(remove) },
  ];
  return (
    <li>
      <div>
        <p className="truncate">{name}</p>
        <p className={styles.note}>
          {baseName(repoPath)} · {cadenceText(schedule)} · {nextAt ? `next ${moment(nextAt)}` : "off"}
        </p>
        {lastRun && (
          <p className={styles.note} data-failed={lastRun.outcome === "error" || undefined}>
            Last run {moment(lastRun.at)}: {OUTCOMES[lastRun.outcome]}. {lastRun.outcome === "error" && lastRun.reason}
          </p>
        )}
      </div>
      <Switch
        aria-label={`${name} is on`}
        checked={enabled}
        onChange={() => attempt(() => api.call("PATCH /api/schedules/:id", { params, body: { enabled: !enabled } }))}
      />
      <Menu label={`Actions for ${name}`} items={items} />
    </li>
  );
}
