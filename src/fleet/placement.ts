// Which machine runs a task. Pure.
import { Fault } from "../base/errors";
import type { NewTask } from "../herd/wire";
import type { Machine } from "./wire";

/** A machine with this much of the agent's usage spent is likely to hold the task, so it counts as the most loaded. */
const SPENT_PERCENT = 90;

export interface Need {
  project: string | null;
  agent: string;
  target: NewTask["target"];
  /** What the task asks for. */
  requirements: string[];
  /** What follows from it: its agent and its sandbox. A start here reports their lack better than placement can. */
  implied: string[];
  /** It cannot leave this machine unless it is told to. */
  staysHere: boolean;
  preferredPlatform: string;
}

export const isConnected = (machine: Machine): boolean => machine.connection.state === "connected";

export const hasProject = (machine: Machine, { project }: Pick<Need, "project">): boolean =>
  machine.local || (project !== null && machine.projects.includes(project));

export function missingOn(machine: Machine, { requirements, implied }: Need): string[] {
  return [...new Set([...requirements, ...implied])].filter((it) => !machine.capabilities.includes(it));
}

/** `machines` starts with this one. A refusal is thrown. */
export function place(machines: [Machine, ...Machine[]], need: Need): Machine {
  const [here] = machines;
  if (need.target) return named(machines, need, need.target);
  const usable = (need.staysHere ? [here] : machines).filter((machine) => machine.platform !== "windows");
  const candidates = usable.filter((machine) => hasProject(machine, need));
  const fitting = candidates.filter((machine) => missingOn(machine, need).length === 0);
  const [best] = fitting.sort(
    (a, b) => compare(rank(a, need), rank(b, need)) || (a.instanceId < b.instanceId ? -1 : 1),
  );
  if (best) return best;
  if (lacks(here, need).length === 0) return here;

  const missing = candidates.map((machine) => missingOn(machine, need)).sort((a, b) => a.length - b.length)[0] ?? [];
  const others = usable.filter((machine) => missingOn(machine, need).length === 0);
  const elsewhere = others.map(({ instanceId, name }) => ({ instanceId, name }));
  const names = others.map(({ name }) => name).join(", ");
  const hint = names && ` It could run on ${names}, once the project is cloned there.`;
  const who = need.staysHere ? "This task has to run on this machine, which lacks" : "No machine with this project has";
  throw new Fault(422, "no_suitable_machine", `${who} ${missing.join(", ")}.${hint}`, {
    details: { missing, elsewhere },
  });
}

const lacks = (machine: Machine, need: Need): string[] =>
  missingOn(machine, machine.local ? { ...need, implied: [] } : need);

function named(machines: Machine[], need: Need, { instanceId, wait }: NonNullable<Need["target"]>): Machine {
  const machine = machines.find((it) => it.instanceId === instanceId);
  if (!machine) throw new Fault(422, "remote_target_unknown", `No machine of the fleet has the id ${instanceId}.`);
  const { name } = machine;
  if (machine.platform === "windows") {
    throw new Fault(422, "remote_target_unreleased", `${name} runs Windows, which takes no tasks. Use WSL there.`);
  }
  if (!machine.local && need.project === null) {
    throw new Fault(422, "remote_project_unknown", `This repository has no remote, so ${name} cannot have it too.`);
  }
  if (!hasProject(machine, need)) throw projectMissing(name, need.project ?? "");
  const missing = lacks(machine, need);
  if (missing.length > 0) throw capabilitiesMissing(name, missing);
  if (isConnected(machine) || wait) return machine;
  throw new Fault(409, "remote_target_unavailable", `${name} is disconnected. With --wait, the task waits for it.`);
}

export function projectMissing(name: string, project: string): Fault {
  return new Fault(422, "remote_project_missing", `${name} has no checkout of ${project} below its repository root.`);
}

export function capabilitiesMissing(name: string, missing: string[]): Fault {
  return new Fault(422, "missing_capabilities", `${name} lacks ${missing.join(", ")}.`, { details: { missing } });
}

function rank(machine: Machine, { preferredPlatform, agent }: Need): number[] {
  return [
    Number(!isConnected(machine)),
    Number(machine.platform !== preferredPlatform),
    Number((machine.usage[agent] ?? 0) >= SPENT_PERCENT),
    machine.working / machine.cores,
    machine.sessions / machine.cores,
    Number(!machine.local),
  ];
}

const compare = (a: number[], b: number[]): number => a.map((it, index) => it - (b[index] ?? 0)).find(Boolean) ?? 0;
