// Pull requests that the train leaves behind for a while, or sends back to their agents.
import { fenceUntrusted } from "../../base/text";
import { type Car, type Line, type LineFacts, type Note, note, type Siding, type Ticket } from "./line";

/** A pull request that came back this often needs a person. */
export const MAX_RETURNS = 5;
/** Doubles each time that the same head is refused. */
const REST_MS = 5 * 60_000;
/** Time for the forge to show a conflict or a queue entry. Autopilot deals with the conflicts that it shows. */
export const FORGE_LAG_MS = 2 * 60_000;
const MAX_ENQUEUES = 3;

export function sidingOf(line: Line, { id, head }: Ticket): Siding | null {
  const siding = line.sidings[id];
  return siding?.head === head ? siding : null;
}

export function isAside(line: Line, car: Car, now: number): boolean {
  const siding = sidingOf(line, car);
  return siding !== null && now < (siding.until ?? Infinity);
}

type Reason = Pick<Siding, "code" | "reason"> & Partial<Pick<Siding, "steer">>;

function setAside(line: Line, ticket: Ticket, why: Reason, until: (count: number) => number | null): Line["sidings"] {
  const before = sidingOf(line, ticket);
  const count = before?.code === why.code ? before.count + 1 : 1;
  return { ...line.sidings, [ticket.id]: { head: ticket.head, steer: null, ...why, count, until: until(count) } };
}

export function refused(line: Line, ticket: Ticket, reason: string, now: number): Line["sidings"] {
  return setAside(line, ticket, { code: "merge_backoff", reason }, (count) => now + REST_MS * 2 ** (count - 1));
}

export function enqueued(line: Line, ticket: Ticket, now: number): Line["sidings"] {
  const why = { code: "queued", reason: "It was handed to the forge's merge queue." } as const;
  if ((sidingOf(line, ticket)?.count ?? 0) + 1 < MAX_ENQUEUES)
    return setAside(line, ticket, why, () => now + FORGE_LAG_MS);
  const reason = `The forge's merge queue was given this head ${MAX_ENQUEUES} times, and has not merged it.`;
  return setAside(line, ticket, { code: "merge_backoff", reason }, () => null);
}

/** The agent is woken only if the conflict is still there after the forge has had time to show it. */
export function conflicted({ line, base }: LineFacts, ticket: Ticket, files: string[], now: number): Partial<Line> {
  const why = { code: "conflict", reason: `It conflicts with ${base}.` } as const;
  if (sidingOf(line, ticket)?.code !== "conflict")
    return { sidings: setAside(line, ticket, why, () => now + FORGE_LAG_MS) };
  return sendBack(line, ticket, why, now, [
    `The merge train could not merge your pull request #${ticket.number}: it conflicts with ${JSON.stringify(base)}.`,
    fenceUntrusted("conflicting files", files.join("\n")),
    "Fetch that branch, merge it or rebase onto it, and keep the intent of both sides.",
  ]);
}

export function blamed({ line, base }: LineFacts, ticket: Ticket, evidence: string, now: number): Note {
  const reason = `It fails the checks once merged with ${base}, which does not fail them alone.`;
  const change = sendBack(line, ticket, { code: "train_failed", reason }, now, [
    `The merge train merged your pull request #${ticket.number} with the latest ${JSON.stringify(base)}, and the checks failed twice. They do not fail on that branch alone.`,
    fenceUntrusted("failed checks of the merge train", evidence),
    "Fetch that branch and merge it or rebase onto it. Reproduce the failure, fix its cause, and weaken no test.",
  ]);
  return note({ ...change, hunt: null }, [ticket], `The train left #${ticket.number} behind. ${reason}`);
}

function sendBack(line: Line, ticket: Ticket, why: Reason, now: number, paragraphs: string[]): Partial<Line> {
  const count = line.returns[ticket.id] ?? 0;
  if (count >= MAX_RETURNS) {
    const reason = `${why.reason} Its agent has had ${MAX_RETURNS} tries.`;
    return { sidings: setAside(line, ticket, { code: "rebase_cap", reason }, () => null) };
  }
  const text = [...paragraphs, "Commit, publish your commits with the pr_open tool, and end your turn."].join("\n\n");
  const steer = { key: `train-${ticket.head}-${now}`, text };
  return {
    sidings: setAside(line, ticket, { ...why, steer }, () => null),
    returns: { ...line.returns, [ticket.id]: count + 1 },
  };
}
