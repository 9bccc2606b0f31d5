import { z } from "zod";
import { route } from "../../base/routes";
import type { Radar } from "./radar/radar";
import { Conflict } from "./wire";

export function coordinationRoutes(radar: Radar) {
  return {
    "GET /api/conflicts": route({
      summary: "The merge conflicts that lie ahead, between sessions and with their bases",
      scope: "read",
      agents: "any",
      response: z.array(Conflict),
      handle: () => radar.conflicts.list(),
    }),
  };
}
