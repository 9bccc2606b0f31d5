import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";

export const jobMigrations: Migration[] = [];

export const jobSettings: Setting[] = [];

export type JobsApi = Record<never, never>;

export async function createJobs(_herd: Herd): Promise<Feature<JobsApi>> {
  return { routes: {}, start: async () => () => {} };
}
