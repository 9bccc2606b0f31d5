import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { AgentChoice } from "../../src/herd/wire";
import type { HeldTask } from "../../src/intake/admission/wire";
import { api } from "../data/api";
import { baseName, moment, sessionPath } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { confirm, openDialog } from "../ui/dialog";
import { Section } from "../ui/layout";
import { Menu } from "../ui/menu";
import { toast, useAttempt } from "../ui/toast";
import { AgentFields, FormDialog, PromptField } from "./launch-form";
import styles from "./usage.module.css";

const TITLE_CHARS = 120;

/** Nothing while no task is held. */
export function HeldTasks(): ReactNode {
  const { data, reload } = useApi("GET /api/held", {});
  useServerEvent("held:changed", reload);
  if (!data?.length) return null;
  return (
    <Section title="Held" note={data.length}>
      <ul className={styles.list}>
        {data.map((task) => (
          <HeldRow key={task.id} task={task} />
        ))}
      </ul>
    </Section>
  );
}

function HeldRow({ task }: { task: HeldTask }): ReactNode {
  const [busy, attempt] = useAttempt();
  const { id, repoPath, input, waitingFor, releaseAt, error } = task;
  const title = input.name ?? input.prompt.slice(0, TITLE_CHARS);
  async function start(): Promise<void> {
    const session = await api.call("POST /api/held/:id/spawn", { params: { id }, body: {} });
    toast(`Started ${session.desig}.`, { action: { title: "Open", run: () => navigate(sessionPath(session)) } });
  }
  async function discard(): Promise<void> {
    const ask = { title: "Discard this task?", text: "Its prompt is not kept.", action: "Discard", danger: true };
    if (await confirm(ask)) await api.call("DELETE /api/held/:id", { params: { id } });
  }
  const items = [
    { title: "Edit", icon: Pencil, run: () => openDialog((close) => <EditHeld task={task} close={close} />) },
    { title: "Discard", icon: Trash2, danger: true, run: () => attempt(discard) },
  ];
  return (
    <li>
      <div>
        <p className="truncate">{title}</p>
        <p className={styles.note}>
          {baseName(repoPath)} · waits for {waitingFor}
          {releaseAt && ` · until ${moment(releaseAt)}`}
        </p>
        {error && (
          <p className={styles.note} data-failed>
            {error}
          </p>
        )}
      </div>
      <Button disabled={busy} onClick={() => attempt(start)}>
        Start now
      </Button>
      <Menu label={`Actions for ${title}`} items={items} />
    </li>
  );
}

function EditHeld({ task: { id, input }, close }: { task: HeldTask; close(): void }): ReactNode {
  const [prompt, setPrompt] = useState(input.prompt);
  const [choice, setChoice] = useState<AgentChoice>();
  const agent = choice && { ...choice, model: choice.model ?? null, effort: choice.effort ?? null };
  const save = () => api.call("PATCH /api/held/:id", { params: { id }, body: { prompt, ...agent } });
  return (
    <FormDialog title="Edit held task" close={close} save={save}>
      <PromptField value={prompt} onChange={setPrompt} />
      <AgentFields value={choice ?? input} onChange={setChoice} />
    </FormDialog>
  );
}
