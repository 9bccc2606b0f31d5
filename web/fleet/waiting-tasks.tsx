import type { ReactNode } from "react";
import type { Machine, RemoteDispatch } from "../../src/fleet/wire";
import { api } from "../data/api";
import { baseName } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Line, Lines } from "../machine/line";
import { Button } from "../ui/button";
import { Select } from "../ui/field";
import { Age } from "../ui/figures";
import { Row, Section } from "../ui/layout";
import { StateGlyph } from "../ui/state-glyph";
import { useAttempt } from "../ui/toast";
import styles from "./fleet.module.css";
import { optionText } from "./machine-picker";
import { useMachines } from "./use-machines";

/** Nothing while no task waits for a machine. */
export function WaitingTasks(): ReactNode {
  const { data: tasks = [], reload } = useApi("GET /api/remote-dispatches", {});
  useServerEvent("remote-dispatches:changed", reload);
  return tasks.length > 0 && <Tasks tasks={tasks} />;
}

function Tasks({ tasks }: { tasks: RemoteDispatch[] }): ReactNode {
  const machines = useMachines().data?.machines ?? [];
  return (
    <Section title="Waiting for a machine" note={tasks.length}>
      <Lines empty="">
        {tasks.map((task) => (
          <TaskLine key={task.id} task={task} machines={machines} />
        ))}
      </Lines>
    </Section>
  );
}

function TaskLine({ task, machines }: { task: RemoteDispatch; machines: Machine[] }): ReactNode {
  const { id, host, prompt, reason, repoPath, createdAt } = task;
  const [busy, attempt] = useAttempt();
  const params = { id };
  const redirect = (instanceId: string): unknown =>
    attempt(() =>
      api.call("POST /api/remote-dispatches/:id/redirect", { params, body: { target: { instanceId, wait: true } } }),
    );
  const cancel = (): unknown => attempt(() => api.call("DELETE /api/remote-dispatches/:id", { params }));
  return (
    <Line glyph={<StateGlyph kind={reason ? "failed" : "idle"} />} label={reason ? "Refused" : `For ${host.name}`}>
      <div className={styles.task}>
        <div>
          <p className={styles.prompt}>{prompt.slice(0, 2000)}</p>
          <p>
            {baseName(repoPath)} · sent <Age at={createdAt} ago />
          </p>
          {reason && <p>{reason}</p>}
        </div>
        <Row>
          <Select aria-label="Send it to" value="" disabled={busy} onChange={(event) => redirect(event.target.value)}>
            <option value="">Send to…</option>
            {machines.map((machine) => (
              <option key={machine.instanceId} value={machine.instanceId}>
                {optionText(machine)}
              </option>
            ))}
          </Select>
          <Button disabled={busy} onClick={cancel}>
            {reason ? "Discard" : "Cancel"}
          </Button>
        </Row>
      </div>
    </Line>
  );
}
