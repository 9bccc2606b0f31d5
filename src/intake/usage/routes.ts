import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { tokenReport } from "./tokens";
import type { Windows } from "./windows";
import { Limits, Projection, Reading, TokenReport } from "./wire";

export function usageRoutes(herd: Herd, windows: Windows) {
  return {
    "GET /api/usage/limits": route({
      summary: "How much of each agent's 5-hour and weekly window is used",
      scope: "full",
      agents: "any",
      response: z.object({ limits: Limits, projections: z.array(Projection) }),
      handle: () => ({ limits: windows.limits(), projections: windows.projections() }),
    }),
    "GET /api/usage/history": route({
      summary: "Each change of a window in the last week, oldest first",
      scope: "full",
      response: z.array(Reading),
      handle: () => windows.history(),
    }),
    "GET /api/usage/tokens": route({
      summary: "Tokens by day, repository, session and role",
      scope: "full",
      query: z.object({ days: z.coerce.number().int().min(1).max(366).default(7) }),
      response: TokenReport,
      handle: ({ query }) => tokenReport(herd.context.db, herd.now(), query.days),
    }),
  };
}
