import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";
import type { createJobs } from "../jobs/feature";

export const pullMigrations: Migration[] = [];

export const pullSettings: Setting[] = [];

export type PullsApi = Record<never, never>;

export async function createPulls(
  _herd: Herd,
  _jobs: Awaited<ReturnType<typeof createJobs>>,
): Promise<Feature<PullsApi>> {
  return { routes: {}, start: async () => () => {} };
}
