import { type ReactNode, useState } from "react";
import { DAY_NAMES, EVERY_DAY, parseTime } from "../../src/intake/schedules/cadence";
import type { Schedule } from "../../src/intake/schedules/wire";
import { api } from "../data/api";
import { useApi } from "../data/use-api";
import { RepoPicker } from "../task/repo-picker";
import { Button } from "../ui/button";
import { Field, Input, Select } from "../ui/field";
import { AgentFields, FormDialog, PromptField } from "../usage/launch-form";
import shared from "../usage/usage.module.css";
import styles from "./schedules.module.css";

type Form = Pick<Schedule, "repoPath" | "name" | "prompt" | "days" | "launch">;

const BLANK: Form = { repoPath: "", name: "", prompt: "", days: EVERY_DAY, launch: {} };

export function ScheduleForm({ schedule, close }: { schedule?: Schedule; close(): void }): ReactNode {
  const [form, setForm] = useState<Form>(schedule ?? BLANK);
  const [timesText, setTimesText] = useState(schedule?.times.join(", ") ?? "09:00");
  const { name, prompt, days, launch } = form;
  const found = useApi("GET /api/repos", {}).data?.repos.map(({ path }) => path) ?? [];
  const repoPath = form.repoPath || (found[0] ?? "");
  const repos = [...new Set([...found, repoPath])].filter(Boolean).map((path) => ({ path }));
  const change = (changes: Partial<Form>): void => setForm({ ...form, ...changes });
  const changeLaunch = (changes: Form["launch"]): void => change({ launch: { ...launch, ...changes } });

  async function save(): Promise<unknown> {
    const times = timesText.split(/[\s,]+/).filter(Boolean);
    const bad = times.find((time) => !parseTime(time));
    if (bad) throw new Error(`"${bad}" is not a time. Use a 24-hour clock, such as 09:00, 17:30.`);
    if (days === 0) throw new Error("Choose at least one day.");
    const body = { repoPath, name, prompt, days, times, launch };
    return schedule
      ? api.call("PATCH /api/schedules/:id", { params: { id: schedule.id }, body })
      : api.call("POST /api/schedules", { body });
  }

  return (
    <FormDialog title={schedule ? "Edit schedule" : "New schedule"} close={close} save={save}>
      <div className={styles.pair}>
        <Field label="Name">
          <Input
            data-autofocus
            required
            maxLength={80}
            value={name}
            onChange={(event) => change({ name: event.target.value })}
          />
        </Field>
        <RepoPicker repos={repos} value={repoPath} onChange={(path) => change({ repoPath: path })} />
      </div>
      <PromptField value={prompt} onChange={(text) => change({ prompt: text })} />
      <fieldset className={styles.days} aria-label="Days">
        {DAY_NAMES.map((day, index) => (
          <Button
            key={day}
            title={day}
            aria-pressed={(days & (1 << index)) > 0}
            onClick={() => change({ days: days ^ (1 << index) })}
          >
            {day.slice(0, 3)}
          </Button>
        ))}
      </fieldset>
      <Field label="Times, on the server's clock">
        <Input
          required
          placeholder="09:00, 17:30"
          value={timesText}
          onChange={(event) => setTimesText(event.target.value)}
        />
      </Field>
      <AgentFields value={launch} onChange={changeLaunch} />
      <div className={shared.fields}>
        <Field label="Base branch">
          <Input
            placeholder="Default"
            value={launch.baseBranch ?? ""}
            onChange={(event) => changeLaunch({ baseBranch: event.target.value.trim() || undefined })}
          />
        </Field>
        <Field label="Plan gate">
          <Select
            value={String(launch.planGateEnabled ?? "")}
            onChange={({ target: { value } }) =>
              changeLaunch({ planGateEnabled: value ? value === "true" : undefined })
            }
          >
            <option value="">As the repository</option>
            <option value="true">On</option>
            <option value="false">Off</option>
          </Select>
        </Field>
        <Field label="Autopilot">
          <Select
            value={String(launch.autopilotEnabled ?? false)}
            onChange={(event) => changeLaunch({ autopilotEnabled: event.target.value === "true" })}
          >
            <option value="false">Off</option>
            <option value="true">On</option>
          </Select>
        </Field>
      </div>
    </FormDialog>
  );
}
