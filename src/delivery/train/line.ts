// A line is the train of one base branch. This is what it stores, what it decides from, and what it can decide.
import type { Blocker } from "../pulls/wire";

export const BRANCH_PREFIX = "shepherd/train-";

/** A session's pull request at one head. */
export interface Ticket {
  id: string;
  number: number;
  head: string;
}

export interface Member extends Ticket {
  /** The base's tree once this member and those before it are merged. */
  tree: string;
}

/** `half` and `confirm` narrow down a red batch. `base` has no members. */
export type Purpose = "batch" | "half" | "confirm" | "base";

/** One CI run, on a pull request of the train's own. It is stored before anything is pushed. */
export interface Trial {
  purpose: Purpose;
  branch: string;
  commit: string;
  baseTree: string;
  members: Member[];
  pr: { number: number; url: string } | null;
  since: number;
}

export interface Landing {
  name: string;
  /** What the base's tree must be before the next merge. */
  baseTree: string;
  /** Those that are left. */
  members: Member[];
  landed: number;
  /** Stored before the merge is asked for, so that a restart looks at what came of it. */
  asked: boolean;
  refusals: number;
  notBefore: number;
  since: number;
}

/** The search for the member that made a batch red. */
export interface Hunt {
  suspects: Ticket[];
  redTree: string;
  /** Set once the last suspect has failed twice on this base. Only the base is then left to rule out. */
  proof: { baseTree: string; evidence: string } | null;
}

/** A pull request that stays behind while it has this head. */
export interface Siding {
  head: string;
  code: "merge_backoff" | "conflict" | "train_failed" | "rebase_cap" | "queued";
  reason: string;
  /** Null waits for a new head, or for the operator. */
  until: number | null;
  /** How often in a row this head was set aside with this code. */
  count: number;
  /** Not yet handed to the outbox. */
  steer: { key: string; text: string } | null;
}

/** Plain JSON. Records are keyed by session id. */
export interface Line {
  trial: Trial | null;
  landing: Landing | null;
  hunt: Hunt | null;
  /** The checks that passed on every member of the last batch. A quick one must not pass a trial before a slow one appears. */
  expected: string[];
  /** A landing stopped halfway, so no run has tested what the base now holds. */
  baseInDoubt: boolean;
  /** The base fails by itself. `tried` are the heads that did not mend it. */
  broken: { tree: string; tried: string[]; count: number; until: number } | null;
  /** The last tree that passed, which need not run again after a refused merge. */
  greenTree: string | null;
  /** The pull request whose branch was updated, and which goes next. */
  turn: (Ticket & { since: number }) | null;
  /** Those for which a trial gave no answer. They go one by one. */
  solo: string[];
  sidings: Record<string, Siding>;
  /** How often each was sent back to its agent. */
  returns: Record<string, number>;
  /** When a departure began to wait for pull requests that are being read. */
  gatheringSince: number | null;
  notBefore: { at: number; reason: string } | null;
  /** Branches of past trials, whose pull requests are yet to be closed. */
  litter: string[];
  alert: { text: string; sessionId: string | null; at: number; sent: boolean } | null;
}

export function emptyLine(): Line {
  return {
    trial: null,
    landing: null,
    hunt: null,
    expected: [],
    baseInDoubt: false,
    broken: null,
    greenTree: null,
    turn: null,
    solo: [],
    sidings: {},
    returns: {},
    gatheringSince: null,
    notBefore: null,
    litter: [],
    alert: null,
  };
}

/** An open pull request of a session that has the train on. */
export interface Car extends Ticket {
  /** But for `behind`, which is the train's to mend. */
  blockers: Blocker[];
  passed: string[];
  /** What the base's rules leave open. */
  way: "batch" | "one-by-one" | "queue";
  queued: boolean;
}

export type Reading =
  /** `silent`: nothing runs, and yet something that must pass has not. */
  { state: "green" } | { state: "pending" | "silent" | "gone"; reason: string } | { state: "red"; evidence: string };

export interface LineFacts {
  base: string;
  line: Line;
  /** Oldest first. */
  cars: Car[];
  /** Freshly fetched. Null when `needsBase` is false. */
  tip: { commit: string; tree: string } | null;
  /** Of the trial's pull request, once it is open. */
  reading: Reading | null;
  /** Whether the merge that was asked for has happened. */
  merged: boolean;
}

/** What merging in memory gave. Those that conflict only with another member are in neither list. */
export interface Assembly {
  branch: string;
  commit: string;
  members: Member[];
  conflicts: (Ticket & { files: string[] })[];
  /** Whether the first member's head holds the base's tip. */
  level: boolean;
}

export interface Wait {
  act: "wait";
  reason: string;
  until?: number;
}

export interface Note {
  act: "note";
  change: Partial<Line>;
  /** For the timelines of these sessions. */
  tell?: { ids: string[]; text: string };
  landed?: boolean;
}

export type Step =
  | Wait
  | Note
  | { act: "assemble"; purpose: Purpose; cars: Car[] }
  | { act: "open"; trial: Trial }
  | { act: "merge"; landing: Landing; member: Member }
  | { act: "update" | "enqueue"; car: Car }
  | { act: "steer"; id: string; siding: Siding }
  | { act: "alert" };

export function wait(reason: string, until?: number): Wait {
  return { act: "wait", reason, until };
}

export function note(change: Partial<Line>, who: Ticket[] = [], text = ""): Note {
  return { act: "note", change, tell: { ids: who.map(({ id }) => id), text } };
}

export function ticketOf({ id, number, head }: Ticket): Ticket {
  return { id, number, head };
}

export function numbers(tickets: Pick<Ticket, "number">[]): string {
  return tickets.map(({ number }) => `#${number}`).join(", ");
}

export function carOf({ cars }: LineFacts, { id, number, head }: Ticket): Car | undefined {
  return cars.find((car) => car.id === id && car.number === number && car.head === head);
}

/** The forge is being read or is working something out, as it does for every pull request after each merge. */
export function isSettling({ blockers }: Car): boolean {
  return blockers.length > 0 && blockers.every(({ code }) => code === "unknown" || code === "not_mergeable");
}

/** Why these cannot go on as they were; null if they can, or are only settling. */
export function whatChanged(facts: LineFacts, tickets: Ticket[]): string | null {
  for (const ticket of tickets) {
    const car = carOf(facts, ticket);
    if (!car) return `#${ticket.number} has changed, or has left the train.`;
    if (car.blockers[0] && !isSettling(car)) return `#${ticket.number} is no longer ready. ${car.blockers[0].reason}`;
  }
  return null;
}
