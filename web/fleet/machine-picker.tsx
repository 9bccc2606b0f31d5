import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Machine } from "../../src/fleet/wire";
import type { Held, NewTask } from "../../src/herd/wire";
import { useApi } from "../data/use-api";
import { Field, Select } from "../ui/field";
import { toast } from "../ui/toast";
import { useMachines } from "./use-machines";

export type Where = Pick<NewTask, "target" | "requirements">;

const NEEDS = "needs ";

export function optionText({ name, local, connection }: Machine): string {
  if (local) return `${name} (this one)`;
  return connection.state === "connected" ? name : `${name} (when it is back)`;
}

export function toastSent({ host, waiting }: Held): void {
  if (!waiting) return toast(`${host?.name} holds the task, to start it later.`);
  toast(`The task waits for ${host?.name}.`, { action: { title: "Show", run: () => navigate("/machines") } });
}

/** Nothing on a machine that works alone. */
export function MachinePicker({ value, onChange }: { value: Where; onChange(where: Where): void }): ReactNode {
  const inFleet = useApi("GET /api/instance", {}).data?.inFleet ?? false;
  const machines = useMachines(inFleet).data?.machines ?? [];
  const chosen = value.target?.instanceId ?? (value.requirements ? NEEDS + value.requirements.join() : "");
  if (machines.length < 2 && !chosen) return null;
  const all = [...new Set(machines.flatMap(({ capabilities }) => capabilities))];
  // The agent has a field of its own, and what every machine has decides nothing.
  const rare = all.filter((it) => !it.startsWith("agent:") && machines.some((one) => !one.capabilities.includes(it)));
  const isListed =
    machines.some((it) => it.instanceId === chosen) || ["", ...rare.map((it) => NEEDS + it)].includes(chosen);

  function choose(option: string): void {
    if (option.startsWith(NEEDS)) onChange({ target: undefined, requirements: [option.slice(NEEDS.length)] });
    else onChange({ target: option ? { instanceId: option, wait: true } : undefined, requirements: undefined });
  }

  return (
    <Field label="Machine">
      <Select value={chosen} onChange={(event) => choose(event.target.value)}>
        <option value="">The least loaded</option>
        {machines.map((machine) => (
          <option key={machine.instanceId} value={machine.instanceId}>
            {optionText(machine)}
          </option>
        ))}
        {rare.map((capability) => (
          <option key={capability} value={NEEDS + capability}>{`One with ${capability}`}</option>
        ))}
        {!isListed && <option value={chosen}>One that has left</option>}
      </Select>
    </Field>
  );
}
