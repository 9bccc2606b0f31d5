// The build queue as it takes part in sessions.
import { z } from "zod";
import type { Feature } from "../../base/feature";
import type { Herd } from "../../herd/herd";
import { type SessionTool, sessionTool } from "../../herd/ingress/tool";
import { HEADER_FILE } from "../../herd/sessions/launch";
import type { LiveSession } from "../../herd/sessions/live";
import { isAtRest, overlay } from "../holds";
import { SessionFacts } from "../jobs/session-facts";
import { buildQueueDirective } from "./directive";
import { Queues } from "./queues";
import { queueRoutes } from "./routes";
import { replaceSteps, setStatus } from "./steps";
import { NewSteps, StepStatus } from "./wire";

export type QueueApi = ReturnType<typeof queueRoutes>;

export async function createQueues(herd: Herd): Promise<Feature<QueueApi>> {
  const queues = new Queues(herd, await SessionFacts.load(herd.context.db, "queue"));
  herd.extensions.push({
    instructions({ id: sessionId, record }) {
      if (!queues.applies(record)) return null;
      const [baseUrl, headerFile] = [herd.addresses.ingressUrl, herd.path(sessionId, HEADER_FILE)];
      return buildQueueDirective({ autopilot: queues.show(record).approved, baseUrl, sessionId, headerFile });
    },
    tools: (session) => (queues.applies(session.record) ? queueTools(queues, session) : []),
    view({ id, record }, view) {
      const state = queues.states.get(id);
      const waits = state && !state.approvalKind && state.steps.length > 0 && record.planPhase !== "planning";
      return waits && isAtRest(view) ? overlay(view, { phase: "needs_input", hold: { code: "queue-approval" } }) : view;
    },
  });
  return { routes: queueRoutes(queues), start: async () => queues.loop.start() };
}

function queueTools(queues: Queues, session: LiveSession): SessionTool[] {
  return [
    sessionTool({
      name: "queue_write",
      description: "Replace the steps of your build queue. Gives the whole queue, and whether it is approved.",
      input: NewSteps,
      run: ({ steps }) => queues.edit(session, (old) => replaceSteps(old, steps)),
    }),
    sessionTool({
      name: "queue_step",
      description:
        "Set the status of one step of your build queue. active and done also complete earlier pending steps.",
      input: z.object({ stepId: z.string(), status: StepStatus }),
      run: ({ stepId, status }) => queues.edit(session, (steps) => setStatus(steps, stepId, status)),
    }),
  ];
}
