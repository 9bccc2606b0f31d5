import { z } from "zod";
import { route } from "../../base/routes";
import { originOf } from "../../herd/sessions/routes";
import { AgentChoice, NewTask, Ok, Session } from "../../herd/wire";
import type { HeldTasks } from "./held";
import { HeldTask } from "./wire";

export function heldRoutes(held: HeldTasks) {
  return {
    "GET /api/held": route({
      summary: "The tasks that wait to start, oldest first",
      scope: "submit",
      response: z.array(HeldTask),
      handle: () => held.list(),
    }),
    "POST /api/held/:id/spawn": route({
      summary: "Start a held task now, on another agent if one is named",
      scope: "submit",
      body: AgentChoice.pick({ agentProvider: true }).default({}),
      response: Session,
      status: 201,
      handle: ({ params, body }) => held.spawn(params.id, body.agentProvider),
    }),
    "PATCH /api/held/:id": route({
      summary: "Change the fields of a held task that are given",
      scope: "submit",
      body: NewTask.partial(),
      response: HeldTask,
      handle: ({ params, body, caller }) => held.edit(params.id, body, originOf(caller).mayLoosen),
    }),
    "DELETE /api/held/:id": route({
      summary: "Discard a held task",
      scope: "submit",
      response: Ok,
      handle: ({ params }) => held.discard(params.id).then(() => ({ ok: true }) as const),
    }),
  };
}
