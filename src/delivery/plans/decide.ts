// The rules of the plan gate, as pure functions of its facts.
import { truncate } from "../../base/text";
import type { Outcome } from "../jobs/role";
import type { Review } from "./reviewer";
import { findingsText, PLAN_MISSING, RELEASED, RELEASED_BY_REPLY } from "./texts";
import type { AskedQuestion, Verdict } from "./wire";

/** Reviews of one text that may fail in a row before the operator is asked. */
export const MAX_ERRORS = 3;
export const RETRY_MS = 30_000;
const SUMMARY_CHARS = 100;
const KEPT_VERDICTS = 30;

/** What a review judges: the plan's text, against the task with this many amendments. */
export interface Subject {
  planHash: string;
  plan: string;
  amendments: number;
}

export interface PlanState {
  /** The last subject that was judged. Its verdict is the last of `verdicts`. */
  judged: Subject | null;
  verdicts: Verdict[];
  /** The review under way. `n` makes its job's key. */
  review: (Subject & { n: number }) | null;
  /** Numbers reviews and steers, so that none is started or sent twice. */
  counter: number;
  round: number;
  errors: number;
  /** The last findings were not sent, because the rounds were used up. */
  withheld: boolean;
  dismissed: boolean;
  remindedOfPlan: boolean;
  questions: AskedQuestion[];
  /** The time of the operator's last steer that has been dealt with. */
  heardUntil: number;
  /** For the agent. With `inPassing` it goes with the agent's next hook, and as a steer only if none comes. */
  owed: { n: number; text: string; inPassing?: boolean }[];
  released: { plan: string | null; approved: boolean } | null;
}

export const NEW_PLAN: PlanState = {
  judged: null,
  verdicts: [],
  review: null,
  counter: 0,
  round: 0,
  errors: 0,
  withheld: false,
  dismissed: false,
  remindedOfPlan: false,
  questions: [],
  heardUntil: 0,
  owed: [],
  released: null,
};

export interface PlanFacts {
  state: PlanState;
  isPlanning: boolean;
  /** Null while there is no plan. */
  subject: Subject | null;
  /** `asking` has ended its turn on a question. `busy` is also starting, halted, in a menu, or about to be steered. */
  agent: "busy" | "resting" | "asking";
  /** The job of `state.review`. */
  job: Outcome<Review> | null;
  isUnattended: boolean;
  cap: number;
}

export type Reason = "executing" | "agent" | "review" | "retry" | "answers" | "go" | "rework" | "dismissed";

export type Step =
  | { act: "store"; state: PlanState }
  | { act: "start-review" | "cancel-review"; review: NonNullable<PlanState["review"]> }
  | { act: "steer"; n: number; text: string }
  | { act: "end-planning" }
  | { act: "wait"; reason: Reason; until?: number }
  | { act: "wait"; reason: "operator"; why: string; until?: undefined };

const store = (state: PlanState): Step => ({ act: "store", state });
const wait = (reason: Reason, until?: number): Step => ({ act: "wait", reason, until });

export function isSame(a: Subject | null, b: Subject | null): boolean {
  return a !== null && a.planHash === b?.planHash && a.amendments === b.amendments;
}

export function isApproved({ state, subject }: Pick<PlanFacts, "state" | "subject">): boolean {
  return state.verdicts.at(-1)?.decision === "approved" && isSame(state.judged, subject);
}

export function decide(facts: PlanFacts, now: number): Step {
  const { state, subject, agent, job } = facts;
  const { review } = state;
  if (state.released && facts.isPlanning) return { act: "end-planning" };
  const [owed] = state.owed;
  if (owed && (!owed.inPassing || agent !== "busy")) return { act: "steer", n: owed.n, text: owed.text };
  if (review) {
    const isInflight = job?.state === "queued" || job?.state === "running";
    // A plan that is being rewritten may come back to the same text, so its review runs on until the agent rests.
    const isStale = !isSame(review, subject) && agent !== "busy";
    if (!facts.isPlanning || isStale || isApproved(facts)) {
      return isInflight ? { act: "cancel-review", review } : store({ ...state, review: null });
    }
    if (!job) return { act: "start-review", review };
    if (isInflight) return wait("review");
    return isSame(review, subject) ? store(withVerdict(facts, review, job, now)) : wait("agent");
  }
  if (!facts.isPlanning) return wait("executing");
  if (state.questions.some(({ answer }) => answer === null)) return wait("answers");
  if (isApproved(facts)) return facts.isUnattended && agent !== "busy" ? store(release(facts, "steer")) : wait("go");
  if (agent === "busy") return wait("agent");
  if (subject && !isSame(state.judged, subject)) return store(withReview(state, subject));
  return atStandstill(facts, now);
}

/** The agent rests, and there is no new plan to review. */
function atStandstill({ state, subject, agent, cap }: PlanFacts, now: number): Step {
  const handBack = (why: string): Step => ({ act: "wait", reason: "operator", why });
  const verdict = state.verdicts.at(-1);
  if (state.dismissed) return wait("dismissed");
  if (!subject || !verdict) {
    if (agent === "asking") return wait("agent");
    if (state.remindedOfPlan) return handBack("The agent has stopped without writing a plan.");
    return store(owe({ ...state, remindedOfPlan: true }, PLAN_MISSING));
  }
  if (verdict.decision === "error") {
    if (state.errors >= MAX_ERRORS) return handBack(`The plan could not be reviewed. ${verdict.summary}`);
    const dueAt = verdict.updatedAt + RETRY_MS * state.errors;
    return now < dueAt ? wait("retry", dueAt) : store(withReview(state, subject));
  }
  if (state.withheld && state.round < cap) return store(sendFindings(state, verdict.findings));
  return state.withheld ? handBack(`The reviewer still asks for changes after round ${state.round}.`) : wait("rework");
}

function withVerdict({ state, cap }: PlanFacts, judged: Subject, job: Outcome<Review>, now: number): PlanState {
  const add = (verdict: Omit<Verdict, "updatedAt">): PlanState => {
    const dated = { ...verdict, summary: truncate(verdict.summary, SUMMARY_CHARS), updatedAt: now };
    const verdicts = [...state.verdicts, dated].slice(-KEPT_VERDICTS);
    return { ...state, judged, verdicts, review: null, errors: 0, withheld: false, dismissed: false };
  };
  if (job.state === "done") {
    const next = add(job.result);
    if (job.result.decision === "approved") return next;
    return state.round < cap ? sendFindings(next, job.result.findings) : { ...next, withheld: true };
  }
  if (job.state !== "failed") return state;
  const { code, message, output } = job.failure;
  const findings = state.verdicts.at(-1)?.findings ?? [];
  const isLasting = code === "refused" || code === "usage-limit";
  const errors = isLasting ? MAX_ERRORS : (isSame(state.judged, judged) ? state.errors : 0) + 1;
  return { ...add({ decision: "error", summary: message, body: `${message}\n\n${output}`.trim(), findings }), errors };
}

function sendFindings(state: PlanState, findings: string[]): PlanState {
  return owe({ ...state, round: state.round + 1, withheld: false }, findingsText(findings));
}

export function owe(state: PlanState, text: string, inPassing = false): PlanState {
  const n = state.counter + 1;
  return { ...state, counter: n, owed: [...state.owed, { n, text, inPassing }] };
}

export function withReview(state: PlanState, subject: Subject): PlanState {
  const n = state.counter + 1;
  return { ...state, counter: n, review: { ...subject, n } };
}

/** `how` the agent learns of it: by a steer, along with the operator's reply, or not at all. */
export function release(facts: Pick<PlanFacts, "state" | "subject">, how: "steer" | "reply" | "silent"): PlanState {
  const released = { plan: facts.subject?.plan ?? null, approved: isApproved(facts) };
  const questions = facts.state.questions.filter(({ answer }) => answer !== null);
  const state = { ...facts.state, released, questions, owed: [] };
  return how === "silent" ? state : owe(state, how === "reply" ? RELEASED_BY_REPLY : RELEASED, how === "reply");
}

/** A fresh budget. An agent that has left its findings unanswered hears them again. */
export function withFreshBudget({ state, subject }: Pick<PlanFacts, "state" | "subject">): PlanState {
  const withheld = state.verdicts.at(-1)?.decision === "changes_requested" && isSame(state.judged, subject);
  return { ...state, round: 0, errors: 0, withheld, dismissed: false, remindedOfPlan: false };
}
