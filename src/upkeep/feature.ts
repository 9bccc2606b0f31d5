import type { Migration } from "../base/database";
import type { Feature } from "../base/feature";
import type { Setting } from "../base/setting";
import type { Herd } from "../herd/herd";

export const upkeepMigrations: Migration[] = [];

export const upkeepSettings: Setting[] = [];

export type UpkeepApi = Record<never, never>;

export async function createUpkeep(_parts: { herd: Herd }): Promise<Feature<UpkeepApi>> {
  return { routes: {}, start: async () => () => {} };
}
