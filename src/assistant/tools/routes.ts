import { route } from "../../base/routes";
import type { Operator } from "./generate";
import type { Toolbox } from "./toolbox";

export const noEventStream = (): Response => new Response(null, { status: 405, headers: { allow: "POST" } });

export function toolRoutes(toolbox: Toolbox) {
  return {
    "POST /api/mcp": route({
      summary: "The operator tools that the token's scope includes, over MCP",
      scope: "read",
      handle: ({ request, caller }) => toolbox.serve(request, caller as Operator),
    }),
    "GET /api/mcp": route({
      summary: "Answers 405, by which an MCP client learns that there is no event stream",
      scope: "read",
      handle: noEventStream,
    }),
  };
}
