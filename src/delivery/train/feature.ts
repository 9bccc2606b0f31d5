import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";
import type { createPulls } from "../pulls/feature";

export const trainMigrations: Migration[] = [];

export const trainSettings: Setting[] = [];

export type TrainApi = Record<never, never>;

export async function createTrain(
  _herd: Herd,
  _pulls: Awaited<ReturnType<typeof createPulls>>,
): Promise<Feature<TrainApi>> {
  return { routes: {}, start: async () => () => {} };
}
