// How the gate's facts appear: over a session's view, in answers, in events and on the timeline.
import type { Herd } from "../../herd/herd";
import type { LiveSession } from "../../herd/sessions/live";
import type { View } from "../../herd/sessions/projection";
import type { SessionRecord } from "../../herd/sessions/record";
import { type Overlay, overlay } from "../holds";
import { decide, isApproved, MAX_ERRORS, type PlanFacts, type PlanState } from "./decide";
import type { Gate } from "./gate";
import { planReviewCap } from "./settings";
import type { PlanGate, PlanView } from "./wire";

export function viewWithPlan(gate: Gate, session: LiveSession, view: View): View {
  if (session.record.planPhase !== "planning") return view;
  return overlay(view, overlayOf(gate.facts(session, view), gate.herd.now()));
}

export function overlayOf(facts: PlanFacts, now: number): Overlay {
  const step = decide(facts, now);
  const params = { round: facts.state.round, cap: facts.cap };
  if (step.act !== "wait") return { phase: "planning" };
  switch (step.reason) {
    case "go":
      return facts.isUnattended ? { phase: "planning" } : { phase: "plan_ready", hold: { code: "plan-ready" } };
    case "answers":
      return { phase: "needs_input", hold: { code: "plan-question" } };
    case "rework":
      return { phase: "needs_input", hold: { code: "plan-rework", params } };
    case "operator":
      return { phase: "planning", quota: { kind: "plan", title: step.why, params: { ...params, reason: step.why } } };
    default:
      return { phase: "planning" };
  }
}

export function gateOf(gate: Gate, sessionId: string): PlanGate | null {
  const state = gate.state(sessionId);
  const { judged, round, dismissed, released } = state;
  const verdict = state.verdicts.at(-1);
  if (!judged || !verdict) return null;
  const session = gate.herd.findLive(sessionId);
  const approved = released?.approved ?? (session !== null && isApproved(gate.facts(session)));
  const cap = gate.herd.context.settings.get(planReviewCap);
  return { sessionId, ...verdict, planHash: judged.planHash, plan: judged.plan, approved, round, cap, dismissed };
}

export function planView(gate: Gate, { id, planPhase }: SessionRecord): PlanView {
  const { released, judged, review, verdicts, questions } = gate.state(id);
  const session = planPhase === "planning" ? gate.herd.findLive(id) : null;
  const facts = session && gate.reread(session);
  gate.loop.look(id);
  return {
    planPhase,
    plan: (facts ? facts.subject : (released ?? judged))?.plan ?? null,
    gate: gateOf(gate, id),
    reviewing: session !== null && review !== null,
    handedBack: (facts && overlayOf(facts, gate.herd.now()).quota?.title) ?? null,
    verdicts,
    questions,
    amendments: gate.amendments.of(id),
  };
}

export function announceGate(gate: Gate, { id, record: { planPhase } }: LiveSession): void {
  const { events } = gate.herd.context;
  const whole = gateOf(gate, id);
  if (!whole) return events.publish("session:plangate", { id, planPhase });
  const { plan: _plan, summary: _summary, body: _body, findings: _findings, ...brief } = whole;
  events.publish("session:plangate", { id, planPhase, gate: brief });
}

const DECISIONS = { approved: "approved the plan", changes_requested: "asked for changes", error: "gave no verdict" };

export async function tellOfChange(herd: Herd, id: string, before: PlanState, after: PlanState): Promise<void> {
  const reviewing = after.review !== null;
  if (reviewing !== (before.review !== null)) {
    herd.context.events.publish("session:plangate-reviewing", { id, reviewing });
  }
  const verdict = after.verdicts.at(-1);
  if (verdict && verdict !== before.verdicts.at(-1)) {
    await herd.tell(id, "plan-review", `The reviewer ${DECISIONS[verdict.decision]}: ${verdict.summary}`);
    if (after.withheld || after.errors >= MAX_ERRORS) {
      await herd.tell(id, "plan-stalled", "The plan gate has stopped, and waits for the operator.");
    }
  }
  if (after.released && !before.released) {
    const how = after.released.approved ? "The approved plan was released." : "Planning ended without an approval.";
    await herd.tell(id, "plan-released", how);
  }
}
