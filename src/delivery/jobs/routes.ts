import { z } from "zod";
import { route } from "../../base/routes";
import type { JobRunner } from "./runner";
import { JobView } from "./wire";

const LISTED = 200;

export function jobRoutes(runner: JobRunner) {
  return {
    "GET /api/jobs": route({
      summary: "The newest role runs, with their tokens and the last output of those that failed",
      scope: "full",
      response: z.array(JobView),
      handle: () => JobView.array().parse(runner.all().slice(-LISTED).reverse()),
    }),
    "POST /api/jobs/:id/mcp": route({
      summary: "The MCP tool by which a job's agent hands in its result. It takes only that job's key",
      scope: "none",
      agents: "self",
      async handle({ params, request }) {
        const tool = runner.resultTool(params.id);
        const listsTools = (await request.clone().text()).includes('"tools/list"');
        const { serveMcp } = await import("../../herd/ingress/mcp");
        const response = await serveMcp(request, [tool]);
        if (listsTools) runner.noteToolFetched(params.id);
        return response;
      },
    }),
    "GET /api/jobs/:id/mcp": route({
      summary: "Answers 405, by which an MCP client learns that there is no event stream",
      scope: "none",
      agents: "self",
      handle: () => new Response(null, { status: 405, headers: { allow: "POST" } }),
    }),
  };
}
