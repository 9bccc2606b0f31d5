import type { Migration } from "../base/database";
import type { Feature } from "../base/feature";
import type { Setting } from "../base/setting";
import type { Herd } from "../herd/herd";

export const machineMigrations: Migration[] = [];

export const machineSettings: Setting[] = [];

export type MachineApi = Record<never, never>;

export async function createMachine(_herd: Herd): Promise<Feature<MachineApi>> {
  return { routes: {}, start: async () => () => {} };
}
