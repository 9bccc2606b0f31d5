import { z } from "zod";
import { route } from "../../base/routes";
import { AgentText, Ok, queryFlag } from "../../herd/wire";
import { withFreshBudget } from "./decide";
import type { Gate } from "./gate";
import { withAnswers } from "./questions";
import { gateOf, planView } from "./show";
import { Amendment, PlanAnswer, PlanGate, PlanView, ReviewStatus } from "./wire";

const ok = { ok: true } as const;

export function planRoutes(gate: Gate) {
  const { herd } = gate;
  return {
    "GET /api/plan-gates": route({
      summary: "By session id, the last verdict on each active session's plan",
      scope: "full",
      response: z.record(z.string(), PlanGate),
      handle() {
        const gates = herd.views().flatMap(({ session }) => gateOf(gate, session.id) ?? []);
        return Object.fromEntries(gates.map((each) => [each.sessionId, each]));
      },
    }),
    "GET /api/plan-gates/inflight": route({
      summary: "The sessions whose plan is being reviewed, and by which agent",
      scope: "read",
      response: z.array(
        z.object({ id: z.string(), provider: z.string(), model: z.string().nullable(), effort: z.string().nullable() }),
      ),
      handle: () =>
        gate.reviews
          .inflight()
          .map(({ sessionId, provider, model, effort }) => ({ id: sessionId ?? "", provider, model, effort })),
    }),
    "GET /api/sessions/:id/plan": route({
      summary: "A session's plan, with its verdicts, its questions and the amendments of its task",
      scope: "full",
      agents: "family",
      response: PlanView,
      handle: async ({ params }) => planView(gate, await herd.record(params.id)),
    }),
    "POST /api/sessions/:id/go": route({
      summary: "Release an approved plan. With force, release it whatever the reviewer says",
      scope: "full",
      query: z.object({ force: queryFlag(false) }),
      response: Ok,
      handle: ({ params, query }) => gate.go(herd.task(params.id), query.force).then(() => ok),
    }),
    "POST /api/sessions/:id/review-plan": route({
      summary: "Review the plan now, even if it has not changed",
      scope: "full",
      response: Ok.extend({ status: ReviewStatus }),
      status: 202,
      handle: async ({ params }) => ({ ...ok, status: await gate.forceReview(herd.task(params.id)) }),
    }),
    "POST /api/sessions/:id/answer-plan-questions": route({
      summary: "Answer a plan's questions. The agent hears the answers once none is open",
      scope: "full",
      body: z.strictObject({ answers: z.array(PlanAnswer).min(1).max(20) }),
      response: Ok,
      handle: ({ params, body }) =>
        gate.change(herd.task(params.id), ({ state }) => withAnswers(state, body.answers)).then(() => ok),
    }),
    "POST /api/sessions/:id/plan-gate/resume": route({
      summary: "Give a plan gate that has stopped a fresh budget",
      scope: "full",
      response: Ok,
      handle: ({ params }) => gate.change(herd.task(params.id), withFreshBudget).then(() => ok),
    }),
    "POST /api/sessions/:id/plan-gate/dismiss": route({
      summary: "Take a stopped plan gate out of Needs you, until its next verdict",
      scope: "full",
      response: Ok,
      handle: ({ params }) =>
        gate.change(herd.task(params.id), ({ state }) => ({ ...state, dismissed: true })).then(() => ok),
    }),
    "POST /api/sessions/:id/amendments": route({
      summary: "Amend the task, for the agent and its reviewers. An Idempotency-Key header makes a retry safe",
      scope: "full",
      body: z.strictObject({ text: AgentText }),
      response: Amendment,
      status: 201,
      handle({ params, body, request }) {
        const session = herd.task(params.id);
        const id = request.headers.get("idempotency-key") ?? crypto.randomUUID();
        return gate.loop.change(session, () => gate.amendments.add(session, body.text, id));
      },
    }),
  };
}
