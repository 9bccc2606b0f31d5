import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../herd";

export const confinementSettings: Setting[] = [];

export type ConfinementApi = Record<never, never>;

export async function createConfinement(_herd: Herd): Promise<Feature<ConfinementApi>> {
  return { routes: {}, start: async () => () => {} };
}
