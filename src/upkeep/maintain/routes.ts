import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import { MaintainRun, Reading } from "../wire";
import type { MaintainLoop } from "./loop";

export function maintainRoutes(loop: MaintainLoop, enabled: boolean) {
  return {
    "GET /api/maintain": route({
      summary: "The last reading of each band of Shepherd's own health, and what was done about breaches",
      scope: "full",
      response: z.object({ enabled: z.boolean(), readings: z.array(Reading), runs: z.array(MaintainRun) }),
      handle: () => ({
        enabled,
        readings: loop.readings.all(),
        runs: z.array(MaintainRun).parse(loop.runs.all()).reverse(),
      }),
    }),
    "POST /api/maintain/sweep": route({
      summary: "Read the bands now, and act on the worst breach that is not cooling down",
      scope: "full",
      response: z.object({ readings: z.array(Reading), run: MaintainRun.nullable() }),
      handle() {
        if (enabled) return loop.sweep();
        throw new Fault(
          404,
          "maintain_off",
          "The maintain loop is off. Start the server with SHEPHERD_MAINTAIN_LOOP=1.",
        );
      },
    }),
  };
}
