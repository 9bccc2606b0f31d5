import { z } from "zod";
import { route } from "../../base/routes";
import type { Queues } from "./queues";
import { replaceSteps, setStatus } from "./steps";
import { NewSteps, Queue, StepStatus } from "./wire";

export function queueRoutes(queues: Queues) {
  const { herd } = queues;
  return {
    "GET /api/queues": route({
      summary: "By session id, the build queue of each active session that has written one",
      scope: "read",
      response: z.record(z.string(), Queue),
      handle() {
        const written = [...herd.live.values()].filter(({ id }) => herd.findLive(id) && queues.states.get(id));
        return Object.fromEntries(written.map(({ id, record }) => [id, queues.show(record)]));
      },
    }),
    "GET /api/sessions/:id/queue": route({
      summary: "A session's build queue",
      scope: "read",
      agents: "family",
      response: Queue,
      handle: async ({ params }) => queues.show(await herd.record(params.id)),
    }),
    "PUT /api/sessions/:id/queue": route({
      summary: "Replace the steps of the build queue",
      scope: "full",
      agents: "self",
      body: NewSteps,
      response: Queue,
      handle: ({ params, body }) => queues.edit(herd.task(params.id), (old) => replaceSteps(old, body.steps)),
    }),
    "POST /api/sessions/:id/queue/steps/:stepId": route({
      summary: "Set the status of a step, named by its id or by 8 or more characters from its start",
      scope: "full",
      agents: "self",
      body: z.object({ status: StepStatus }),
      response: Queue,
      handle: ({ params, body }) =>
        queues.edit(herd.task(params.id), (steps) => setStatus(steps, params.stepId ?? "", body.status)),
    }),
    "POST /api/sessions/:id/queue/approve": route({
      summary: "Approve the build queue, and tell the agent to begin",
      scope: "full",
      response: Queue,
      handle: ({ params }) => queues.approve(herd.task(params.id)),
    }),
  };
}
