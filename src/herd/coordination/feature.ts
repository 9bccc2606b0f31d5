import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../herd";

export const coordinationMigrations: Migration[] = [];

export const coordinationSettings: Setting[] = [];

export type CoordinationApi = Record<never, never>;

export async function createCoordination(_herd: Herd): Promise<Feature<CoordinationApi>> {
  return { routes: {}, start: async () => () => {} };
}
