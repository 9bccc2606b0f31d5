import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";

export const admissionMigrations: Migration[] = [];

export const admissionSettings: Setting[] = [];

export type AdmissionApi = Record<never, never>;

export async function createAdmission(_parts: { herd: Herd }): Promise<Feature<AdmissionApi>> {
  return { routes: {}, start: async () => () => {} };
}
