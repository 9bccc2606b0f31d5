import { relative } from "node:path";
import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import type { SessionRecord } from "../../herd/sessions/record";
import { Ok } from "../../herd/wire";
import { SlotDecision, SlotRequest, SlotStatus } from "../wire";
import type { SlotQueue } from "./queue";

const Answer = z.union([SlotDecision, Ok]);

export function slotRoutes(herd: Herd, queue: SlotQueue) {
  async function handle(record: SessionRecord | null, request: SlotRequest): Promise<z.infer<typeof Answer>> {
    const sessionId = record?.id ?? null;
    if (request.op === "acquire") {
      const { command, cwd } = request;
      const where = record ? [record.repoPath, relative(record.worktreePath, cwd)] : [cwd];
      return queue.acquire({ sessionId, command, kind: Bun.hash(JSON.stringify([where, command])).toString(36) });
    }
    if (request.op === "started") await queue.started(sessionId, request.jobId, request.pgid);
    else await queue.finished(sessionId, request.jobId, request.exitCode);
    return { ok: true };
  }

  return {
    "POST /api/sessions/:id/heavy-slot": route({
      summary: "Ask for the heavy-check slot for this session, or report on a job that has it",
      scope: "none",
      agents: "self",
      body: SlotRequest,
      response: Answer,
      handle: ({ params, body }) => handle(herd.task(params.id).record, body),
    }),
    "POST /api/heavy-slot/operator": route({
      summary: "The same for a terminal of the operator, which keeps no place in the queue",
      scope: "full",
      body: SlotRequest,
      response: Answer,
      handle: ({ body }) => handle(null, body),
    }),
    "GET /api/heavy-slot": route({
      summary: "The heavy checks that run and wait",
      scope: "full",
      response: SlotStatus,
      handle: () => queue.status(),
    }),
    "DELETE /api/heavy-slot/jobs/:id": route({
      summary: "Free a job's slot or place; its processes run on",
      scope: "full",
      response: Ok,
      async handle({ params }) {
        await queue.release(params.id);
        return { ok: true as const };
      },
    }),
  };
}
