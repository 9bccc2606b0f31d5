// What a repository's train shows: its state, and what each pull request waits for.
import type { Hold } from "../../herd/wire";
import type { Car, Line } from "./line";
import type { LineRun } from "./run";
import { sidingOf } from "./sidings";
import type { TrainStatus, Waiting } from "./wire";

/** One failure is a hiccup, and needs nobody. */
const FAILURES_BEFORE_ERROR = 3;

type Shown = Pick<LineRun, "line" | "place" | "trouble" | "waiting">;

function isStuck({ trouble }: Shown): boolean {
  return (trouble?.count ?? 0) >= FAILURES_BEFORE_ERROR;
}

/** The name of the batch that the session's pull request is in. */
export function batchOf({ trial, landing }: Line, id: string): string | null {
  const isIn = ({ id: member }: { id: string }): boolean => member === id;
  return landing?.members.some(isIn) ? landing.name : trial?.members.some(isIn) ? trial.branch : null;
}

export function waitingOf(run: Shown, car: Car): Waiting {
  const { line, place, waiting } = run;
  const is = (code: Waiting["code"], reason: string): Waiting => ({ sessionId: car.id, pr: car.number, code, reason });
  const siding = sidingOf(line, car);
  const [blocker] = car.blockers;
  if (batchOf(line, car.id)) return is(line.landing ? "merging" : "testing", waiting.reason);
  if (car.queued) return is("queued", "It is in the forge's merge queue.");
  if (siding && !(siding.code === "queued" && blocker)) return is(siding.code, siding.reason);
  if (blocker) return is(blocker.code, blocker.reason);
  if (line.broken) return is("base_broken", `${place.base} fails its checks by itself.`);
  if (isStuck(run)) return is("merge_backoff", waiting.reason);
  if (line.hunt?.suspects.some(({ id }) => id === car.id)) {
    return is("testing", "It was in a batch that failed, and the train is finding the cause.");
  }
  if (car.way === "one-by-one") return is("behind", `${place.base} takes only up-to-date branches, one at a time.`);
  return is("next", line.trial || line.landing ? "It is ready, and goes with the next batch." : waiting.reason);
}

export function holdOf({ line }: Shown, car: Car, { code, reason, pr }: Waiting): Hold | null {
  const rebaseCount = line.returns[car.id] ?? 0;
  if (["merge_backoff", "rebase_cap", "base_broken"].includes(code))
    return { code: "train-error", params: { pr, reason } };
  const isSentBack = code === "train_failed" || (code === "conflict" && sidingOf(line, car)?.until === null);
  // An agent that rests on the same head has given up.
  if (isSentBack && car.blockers.length === 0) return { code: "train-error", params: { pr, reason } };
  if (isSentBack || line.turn?.id === car.id) return { code: "merge-rebasing", params: { pr, reason, rebaseCount } };
  return car.blockers.length === 0 || batchOf(line, car.id) ? { code: "merging", params: { pr, reason } } : null;
}

export function statusOf(repoPath: string, enabled: boolean, runs: Shown[], waiting: Waiting[]): TrainStatus {
  const about = (state: TrainStatus["state"], ...codes: Waiting["code"][]): Head | undefined => {
    const found = waiting.find(({ code }) => codes.includes(code));
    return found && { state, detail: `#${found.pr}: ${found.reason}`, sessionId: found.sessionId };
  };
  const ofRun = (state: TrainStatus["state"], applies: (run: Shown) => unknown): Head | undefined => {
    const run = runs.find(applies);
    const { landing, trial, turn } = run?.line ?? {};
    const sessionId = ((landing ?? trial)?.members[0] ?? turn)?.id ?? null;
    return run && { state, detail: run.waiting.reason, sessionId };
  };
  const head =
    ofRun("merge_error", isStuck) ??
    ofRun("merging", ({ line }) => line.trial ?? line.landing) ??
    ofRun("rebasing", ({ line }) => line.turn) ??
    about("merging", "queued") ??
    about("merge_error", "merge_backoff", "base_broken") ??
    about("rebase_cap", "rebase_cap") ??
    about("rebasing", "train_failed", "conflict") ??
    about("manual_steps", "manual_steps") ??
    about("stacked", "stacked") ??
    about(null, "no_ci", "next");
  return {
    repoPath,
    enabled,
    ...(head ?? { state: null, detail: null, sessionId: null }),
    alert: runs.map(({ line }) => line.alert?.text).find(Boolean) ?? null,
    runs: runs.flatMap(({ place: { base }, line: { trial } }) =>
      trial?.pr ? { base, ...trial.pr, prs: trial.members.map(({ number }) => number), since: trial.since } : [],
    ),
    waiting,
  };
}

type Head = Pick<TrainStatus, "state" | "detail" | "sessionId">;
