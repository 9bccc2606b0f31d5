import type { ReactNode } from "react";
import type { NewTask } from "../../src/herd/wire";
import { useHerd } from "../data/live";
import { Field, Select } from "../ui/field";

export type When = Pick<NewTask, "force" | "afterSession">;

const NOW = "now";

export function StartPicker({ value, onChange }: { value: When; onChange(when: When): void }): ReactNode {
  const tasks = useHerd().filter((session) => !session.terminal && !session.desig.includes("@"));
  const { force, afterSession } = value;
  return (
    <Field label="Start">
      <Select
        value={force ? NOW : (afterSession ?? "")}
        onChange={({ target: { value: chosen } }) =>
          onChange({ force: chosen === NOW || undefined, afterSession: (chosen !== NOW && chosen) || undefined })
        }
      >
        <option value="">When usage allows</option>
        <option value={NOW}>Now, at any usage</option>
        {tasks.map(({ desig, name }) => (
          <option key={desig} value={desig}>{`After ${desig} ${name}`}</option>
        ))}
        {afterSession && !tasks.some(({ desig }) => desig === afterSession) && (
          <option value={afterSession}>After {afterSession}</option>
        )}
      </Select>
    </Field>
  );
}
