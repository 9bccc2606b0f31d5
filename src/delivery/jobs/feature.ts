// The job runner, and the two gates that come before any code: the plan gate and the build queue.
import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";
import type { Planning } from "../plans/brief";
import { createPlans, type PlansApi } from "../plans/feature";
import { planSettings } from "../plans/settings";
import { createQueues, type QueueApi } from "../queue/feature";
import { buildQueueEnabled } from "../queue/queues";
import type { Runner } from "./role";
import { jobRoutes } from "./routes";
import { JobRunner } from "./runner";
import { sessionFactsTable } from "./session-facts";
import { maxJobs } from "./settings";
import { jobTable } from "./store";

export const jobMigrations: Migration[] = [jobTable, sessionFactsTable];

export const jobSettings: Setting[] = [buildQueueEnabled, ...planSettings, maxJobs];

export type JobsApi = ReturnType<typeof jobRoutes> & PlansApi & QueueApi;

export interface Jobs extends Feature<JobsApi> {
  runner: Runner;
  planning: Planning;
  /** Whether `id` is a job whose key is still good. */
  isRunning(id: string): boolean;
}

export async function createJobs(herd: Herd): Promise<Jobs> {
  const runner = new JobRunner(herd);
  await runner.store.load();
  const plans = await createPlans(herd, runner);
  const queues = await createQueues(herd);
  return {
    routes: { ...jobRoutes(runner), ...plans.routes, ...queues.routes },
    runner,
    planning: plans.planning,
    isRunning: (id) => runner.isRunning(id),
    async start() {
      const stops = [await runner.start(), await plans.start(), await queues.start()];
      return async () => {
        for (const stop of stops.reverse()) await stop();
      };
    },
  };
}
