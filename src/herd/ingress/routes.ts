import { z } from "zod";
import { Reply, route } from "../../base/routes";
import type { Herd } from "../herd";
import { herdTools } from "./herd-tools";
import { receiveHook } from "./hooks";

export function ingressRoutes(herd: Herd) {
  return {
    "POST /api/sessions/:id/hooks": route({
      summary: "Take a hook of the session's agent; 200 carries context for the model",
      scope: "none",
      agents: "self",
      body: z.unknown(),
      response: z.looseObject({}),
      status: 202,
      async handle({ params, body }) {
        const reply = await receiveHook(herd, herd.task(params.id), body);
        return reply ? new Reply({ ...reply }, { status: 200 }) : { ok: true };
      },
    }),
    "POST /api/sessions/:id/mcp": route({
      summary: "The session's MCP tools",
      scope: "none",
      agents: "self",
      async handle({ params, request }) {
        const session = herd.task(params.id);
        const added = herd.extensions.flatMap((extension) => extension.tools?.(session) ?? []);
        // The SDK is a third of the server's start time, and a server with no agent never needs it.
        const { serveMcp } = await import("./mcp");
        return serveMcp(request, session.record.plain ? [] : [...herdTools(herd, session), ...added]);
      },
    }),
    "GET /api/sessions/:id/mcp": route({
      summary: "Answers 405, by which an MCP client learns that there is no event stream",
      scope: "none",
      agents: "self",
      handle: () => new Response(null, { status: 405, headers: { allow: "POST" } }),
    }),
  };
}
