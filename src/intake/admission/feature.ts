// The admission step, with the usage limits that it obeys and the schedules that feed it.
import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Jobs } from "../../delivery/jobs/feature";
import type { Pulls } from "../../delivery/pulls/feature";
import type { Herd } from "../../herd/herd";
import type { Notifier } from "../../herd/notifications/notifier";
import { dailyTable } from "../schedules/daily";
import { createSchedules, type SchedulesApi } from "../schedules/feature";
import { scheduleTables } from "../schedules/store";
import { createUsage, type UsageApi } from "../usage/feature";
import { tokenTables } from "../usage/tokens";
import { Windows, windowsTable } from "../usage/windows";
import { type Admit, admitter } from "./admit";
import { HeldTasks } from "./held";
import { heldRoutes } from "./routes";
import { heldTable } from "./store";

export { usageSettings as admissionSettings } from "../usage/settings";

export const admissionMigrations: Migration[] = [windowsTable, tokenTables, heldTable, scheduleTables, dailyTable];

export type AdmissionApi = ReturnType<typeof heldRoutes> & UsageApi & SchedulesApi;

export interface Admission extends Feature<AdmissionApi> {
  admit: Admit;
  /** The event `usage:limits` tells of each change, a reset included. */
  usage: Pick<Windows, "of" | "percent">;
  /** The event `held:changed` tells of each change. */
  held: Pick<HeldTasks, "list" | "find" | "discard">;
}

interface Parts {
  herd: Herd;
  notifier: Notifier;
  jobs: Jobs;
  pulls: Pulls;
}

export async function createAdmission({ herd, notifier, jobs, pulls }: Parts): Promise<Admission> {
  const prOf = async (id: string) => (await pulls.driver.ports.store.load(id))?.pr ?? null;
  const windows = new Windows(herd.context);
  const held = new HeldTasks(herd, windows, async (id) => (await prOf(id))?.state === "merged");
  await held.store.load();
  herd.extensions.push({
    divert: (start) => held.divert(start),
    refused: (start, error) => held.refused(start, error),
    diverted: (id) => held.find(id),
  });
  const admit = admitter(herd);
  const usage = createUsage(herd, windows, notifier, () => jobs.runner.all());
  const schedules = await createSchedules(herd, admit, async (id) => (await prOf(id)) !== null);
  return {
    routes: { ...heldRoutes(held), ...usage.routes, ...schedules.routes },
    admit,
    usage: windows,
    held,
    async start() {
      const stops = [await usage.start(), await held.start(), await schedules.start()];
      return async () => {
        for (const stop of stops.reverse()) await stop();
      };
    },
  };
}
