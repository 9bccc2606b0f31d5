import type { ReactNode } from "react";
import type { Answer } from "../data/api";
import { Field, Select } from "../ui/field";

export type Agents = Answer<"GET /api/agents">;

/** An empty field leaves the choice to the settings. */
export type Choice = Record<"agentProvider" | "model" | "effort", string>;

export const DEFAULT_CHOICE: Choice = { agentProvider: "", model: "", effort: "" };

function offered(agents: Agents, choice: Choice): { agent?: Agents[number]; efforts: string[] } {
  const installed = agents.filter((agent) => agent.path);
  const agent =
    installed.find(({ id }) => id === choice.agentProvider) ?? installed.find((one) => one.default) ?? installed[0];
  return { agent, efforts: agent?.models.find(({ id }) => id === choice.model)?.efforts ?? agent?.efforts ?? [] };
}

/** A remembered choice, less what is no longer on offer. */
export function settle(agents: Agents, choice: Choice): Choice {
  const { agent, efforts } = offered(agents, choice);
  return {
    agentProvider: agent?.id ?? "",
    model: agent?.models.some(({ id }) => id === choice.model) ? choice.model : "",
    effort: efforts.includes(choice.effort) ? choice.effort : "",
  };
}

interface AgentPickerProps {
  agents: Agents;
  choice: Choice;
  /** Which of several tries this is, from 1. */
  variant?: number;
  onChange(choice: Choice): void;
}

/** Three fields, for the caller's grid. */
export function AgentPicker({ agents, choice, variant, onChange }: AgentPickerProps): ReactNode {
  const { agent, efforts } = offered(agents, choice);
  const label = (name: string): string => (variant ? `${name} ${variant}` : name);
  return (
    <>
      <Field label={label("Agent")}>
        <Select
          value={choice.agentProvider}
          onChange={(event) => onChange({ ...DEFAULT_CHOICE, agentProvider: event.target.value })}
        >
          {agents.map(({ id, label: name, path }) => (
            <option key={id} value={id} disabled={!path}>
              {path ? name : `${name} (not installed)`}
            </option>
          ))}
        </Select>
      </Field>
      <Field label={label("Model")}>
        <Select
          value={choice.model}
          disabled={!agent?.models.length}
          onChange={(event) => onChange({ ...choice, model: event.target.value })}
        >
          <option value="">Default</option>
          {agent?.models.map(({ id, label: name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </Select>
      </Field>
      <Field label={label("Effort")}>
        <Select
          value={choice.effort}
          disabled={efforts.length === 0}
          onChange={(event) => onChange({ ...choice, effort: event.target.value })}
        >
          <option value="">Default</option>
          {efforts.map((effort) => (
            <option key={effort}>{effort}</option>
          ))}
        </Select>
      </Field>
    </>
  );
}
