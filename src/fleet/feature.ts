import type { Migration } from "../base/database";
import type { Feature } from "../base/feature";
import type { Setting } from "../base/setting";
import type { Herd } from "../herd/herd";

export const fleetMigrations: Migration[] = [];

export const fleetSettings: Setting[] = [];

export type FleetApi = Record<never, never>;

export async function createFleet(_parts: { herd: Herd }): Promise<Feature<FleetApi>> {
  return { routes: {}, start: async () => () => {} };
}
