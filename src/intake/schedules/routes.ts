import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { repoAt } from "../../herd/sessions/create";
import { Ok } from "../../herd/wire";
import type { Scheduler } from "./scheduler";
import { Run, Schedule, ScheduleInput } from "./wire";

export function scheduleRoutes(herd: Herd, scheduler: Scheduler) {
  return {
    "GET /api/schedules": route({
      summary: "The schedules of all repositories, or of one",
      scope: "full",
      query: z.object({ repo: z.string().optional() }),
      response: z.object({ schedules: z.array(Schedule), timeZone: z.string().describe("The server's") }),
      handle: async ({ query: { repo } }) => ({
        schedules: await scheduler.list(repo && (await repoAt(herd, repo))),
        timeZone: Temporal.Now.timeZoneId(),
      }),
    }),
    "POST /api/schedules": route({
      summary: "Add a schedule",
      scope: "full",
      body: ScheduleInput,
      response: Schedule,
      status: 201,
      handle: ({ body }) => scheduler.create(body),
    }),
    "PATCH /api/schedules/:id": route({
      summary: "Change the fields of a schedule that are given; `launch` is replaced whole",
      scope: "full",
      body: ScheduleInput.partial(),
      response: Schedule,
      handle: ({ params, body }) => scheduler.update(params.id, body),
    }),
    "DELETE /api/schedules/:id": route({
      summary: "Delete a schedule and its run history. Its sessions stay",
      scope: "full",
      response: Ok,
      handle: ({ params }) => scheduler.remove(params.id).then(() => ({ ok: true }) as const),
    }),
    "POST /api/schedules/:id/run": route({
      summary: "Fire a schedule now, even one that is switched off",
      scope: "full",
      response: Run,
      handle: ({ params }) => scheduler.runNow(params.id),
    }),
    "GET /api/schedules/:id/runs": route({
      summary: "A schedule's runs, newest first",
      scope: "full",
      response: z.object({ runs: z.array(Run) }),
      handle: async ({ params }) => ({ runs: await scheduler.runs(params.id) }),
    }),
  };
}
