// The admission step, with the usage limits that it obeys and the schedules that feed it.
import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";
import { Windows, windowsTable } from "../usage/windows";
import { type Admit, admitter } from "./admit";

export const admissionMigrations: Migration[] = [windowsTable];

export const admissionSettings: Setting[] = [];

export type AdmissionApi = Record<never, never>;

export interface Admission extends Feature<AdmissionApi> {
  admit: Admit;
  /** The event `usage:limits` tells of each change, a reset included. */
  usage: Pick<Windows, "of" | "percent">;
}

export async function createAdmission({ herd }: { herd: Herd }): Promise<Admission> {
  const usage = new Windows(herd.context);
  return { routes: {}, admit: admitter(herd), usage, start: () => usage.start() };
}
