import type { Migration } from "../../base/database";
import { Fault } from "../../base/errors";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";
import type { Planning } from "../plans/brief";
import type { Runner } from "./role";

export const jobMigrations: Migration[] = [];

export const jobSettings: Setting[] = [];

export type JobsApi = Record<never, never>;

export interface Jobs extends Feature<JobsApi> {
  runner: Runner;
  planning: Planning;
}

export async function createJobs(_herd: Herd): Promise<Jobs> {
  return {
    routes: {},
    start: async () => () => {},
    runner: {
      define: () => ({
        ensure: () => Promise.reject(new Fault(501, "no_runner", "Roles cannot run yet.")),
        find: () => null,
        cancel: async () => {},
        inflight: () => [],
        onChange: () => () => {},
      }),
    },
    planning: { taskText: ({ record }) => record.prompt, approvedPlan: () => null, endPlanning: async () => {} },
  };
}
