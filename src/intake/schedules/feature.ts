import type { Feature } from "../../base/feature";
import type { Herd } from "../../herd/herd";
import type { Admit } from "../admission/admit";
import { type HasPr, noopTool } from "./noop";
import { scheduleRoutes } from "./routes";
import { Scheduler } from "./scheduler";

export type SchedulesApi = ReturnType<typeof scheduleRoutes>;

export async function createSchedules(herd: Herd, admit: Admit, hasPr: HasPr): Promise<Feature<SchedulesApi>> {
  const scheduler = new Scheduler(herd, admit);
  await scheduler.load();
  const noop = noopTool(herd, scheduler, hasPr);
  herd.extensions.push(noop);
  return {
    routes: scheduleRoutes(herd, scheduler),
    async start() {
      const stops = [scheduler.start(), noop.start()];
      return async () => {
        for (const stop of stops.reverse()) await stop();
      };
    },
  };
}
