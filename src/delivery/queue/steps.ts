import { Fault } from "../../base/errors";
import type { NewStep, QueueStep, StepStatus } from "./wire";

const MIN_PREFIX_CHARS = 8;

/** A step with no id is an old one only if its position and title are the same, and no other step claims that id. */
export function replaceSteps(old: QueueStep[], given: NewStep[]): QueueStep[] {
  const claimed = new Set(given.map(({ id }) => id));
  return given.map(({ id, title, detail = "", status }, position) => {
    const inPlace = old[position]?.title === title && !claimed.has(old[position].id) ? old[position] : undefined;
    const known = id === undefined ? inPlace : old.find((step) => step.id === id);
    const kept = { id: id ?? known?.id ?? crypto.randomUUID(), status: status ?? known?.status ?? "pending" };
    return { id: kept.id, title, detail, status: kept.status, position };
  });
}

/** Agents forget to tick steps off, so reaching one completes those before it that are still pending. */
export function setStatus(steps: QueueStep[], reference: string, status: StepStatus): QueueStep[] {
  const { position } = findStep(steps, reference);
  const isReached = status === "active" || status === "done";
  return steps.map((step) => {
    if (step.position === position) return { ...step, status };
    return isReached && step.position < position && step.status === "pending" ? { ...step, status: "done" } : step;
  });
}

function findStep(steps: QueueStep[], reference: string): QueueStep {
  const exact = steps.find(({ id }) => id === reference);
  if (exact) return exact;
  const found = reference.length < MIN_PREFIX_CHARS ? [] : steps.filter(({ id }) => id.startsWith(reference));
  if (!found[0]) throw new Fault(404, "step_not_found", `The queue has no step "${reference}".`);
  if (found.length === 1) return found[0];
  const matches = found.map(({ id }) => id);
  const message = `"${reference}" is the start of several steps: ${matches.join(", ")}.`;
  throw new Fault(409, "ambiguous_step", message, { details: { matches } });
}
