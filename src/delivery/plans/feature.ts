// The plan gate and task amendments, as they take part in sessions.
import { z } from "zod";
import { Fault } from "../../base/errors";
import type { Feature } from "../../base/feature";
import type { Extension } from "../../herd/extension";
import type { Herd } from "../../herd/herd";
import type { Start } from "../../herd/sessions/start";
import { type SessionTool, sessionTool } from "../../herd/ingress/tool";
import type { LiveSession } from "../../herd/sessions/live";
import { designation } from "../../herd/sessions/record";
import type { Runner } from "../jobs/role";
import { SessionFacts } from "../jobs/session-facts";
import { isOnAutopilot } from "../pulls/herd-ports";
import { Amendments } from "./amendments";
import type { Planning } from "./brief";
import { Gate } from "./gate";
import { keepPlanOutOfCommits } from "./plan-file";
import { withQuestions } from "./questions";
import { planReviewer } from "./reviewer";
import { planRoutes } from "./routes";
import { planGateEnabled } from "./settings";
import { viewWithPlan } from "./show";
import { amendedNotice, planningInstructions } from "./texts";
import { PlanQuestion } from "./wire";

export type PlansApi = ReturnType<typeof planRoutes>;

export async function createPlans(herd: Herd, runner: Runner): Promise<Feature<PlansApi> & { planning: Planning }> {
  const { db } = herd.context;
  const amendments = new Amendments(herd, await SessionFacts.load(db, "amendments"));
  const gate = new Gate(herd, await SessionFacts.load(db, "plan"), amendments, runner.define(planReviewer));
  herd.extensions.push(planExtension(gate));
  return {
    routes: planRoutes(gate),
    start: async () => gate.start(),
    planning: {
      taskText: (session) => amendments.taskText(session),
      approvedPlan({ id }) {
        const { released } = gate.state(id);
        return released?.approved ? released.plan : null;
      },
      endPlanning: (session) => gate.endPlanning(session),
    },
  };
}

export function hasPlanGate(herd: Herd, { request, automation }: Start): boolean {
  const writesNewCode = !(request.plain || request.pr || automation.research || automation.mergeTrainPrs);
  return automation.planGateEnabled ?? (writesNewCode && herd.context.settings.get(planGateEnabled, request.repoPath));
}

function planExtension(gate: Gate): Extension {
  const { herd } = gate;
  return {
    async prepare(start) {
      const { request, automation } = start;
      if (request.plain && automation.planGateEnabled) {
        throw new Fault(400, "invalid_input", "A plain session gets no instructions, so it cannot have a plan gate.");
      }
      const optsOut = automation.planGateEnabled === false || request.plain;
      if (start.origin.parentId && optsOut && herd.context.settings.get(planGateEnabled, request.repoPath)) {
        throw new Fault(
          403,
          "child_refused",
          "This repository gates every plan, and only the operator can waive that.",
        );
      }
      if (!hasPlanGate(herd, start)) return start;
      await keepPlanOutOfCommits(request);
      return { ...start, automation: { ...automation, planPhase: "planning" } };
    },
    instructions({ id, record }) {
      // A new conversation of the session starts from its first prompt.
      const amended = gate.amendments.of(id).length > 0 && amendedNotice(designation(record));
      const planning = record.planPhase === "planning" && planningInstructions(isOnAutopilot(herd, record));
      return [planning, amended].filter(Boolean).join("\n\n") || null;
    },
    tools: (session) => (session.record.planPhase === "planning" ? [questionsTool(gate, session)] : []),
    hookContext(session) {
      const mayBeOwed = session.record.planPhase === "planning" || gate.state(session.id).owed.length > 0;
      return mayBeOwed ? gate.takeInPassing(session) : null;
    },
    view: (session, view) => viewWithPlan(gate, session, view),
  };
}

function questionsTool(gate: Gate, session: LiveSession): SessionTool {
  return sessionTool({
    name: "plan_questions",
    description: "Ask the operator what your plan depends on. These replace your open questions; none withdraws them.",
    input: z.object({
      questions: z
        .array(PlanQuestion)
        .max(20)
        .refine((all) => new Set(all.map(({ id }) => id)).size === all.length, "each needs an id of its own"),
    }),
    async run({ questions }) {
      await gate.change(session, ({ state }) => withQuestions(state, questions));
      return questions.length > 0 ? "Asked. End your turn; the answers will come as a message." : "Withdrawn.";
    },
  });
}
