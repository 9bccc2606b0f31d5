// The care of the machine, as the server wires it in.
import type { Migration } from "../base/database";
import type { Feature } from "../base/feature";
import { log } from "../base/log";
import type { Herd } from "../herd/herd";
import type { Notifier } from "../herd/notifications/notifier";
import { BackupSchedule } from "./backups/schedule";
import { scheduleCleanup } from "./cleanup/schedule";
import { Doctor } from "./diagnostics/doctor";
import { hostProbes } from "./diagnostics/host";
import { programProbes } from "./diagnostics/programs";
import { machineExtension } from "./extension";
import { previewRoutes } from "./previews/routes";
import { createPreviews } from "./previews/setup";
import { careRoutes } from "./routes";
import { slotMigrations } from "./slot/jobs";
import { SlotQueue } from "./slot/queue";
import { slotRoutes } from "./slot/routes";
import { slotWorld } from "./slot/world";

export { machineSettings } from "./settings";

export const machineMigrations: Migration[] = slotMigrations;

export type MachineApi = ReturnType<typeof careRoutes> &
  ReturnType<typeof slotRoutes> &
  ReturnType<typeof previewRoutes>;

export async function createMachine(herd: Herd, notifier: Notifier): Promise<Feature<MachineApi>> {
  const { context } = herd;
  const { previews, tailnet } = await createPreviews(herd);
  const slot = new SlotQueue(context, slotWorld(herd));
  const backups = new BackupSchedule(context, () => {
    const title = "Backups have stopped";
    const message = { title, body: `None for three hours. ${backups.failure ?? ""}`, path: "/machine" };
    log.warn(title);
    const compose = (): typeof message | null => (backups.isStale() ? message : null);
    context.events.publish("backup:stale", {});
    notifier.send({ kind: "backup_stale", category: "agent", sessionId: null, lasting: true, compose });
  });
  const probes = () => [...programProbes(herd), ...hostProbes(herd, { backups, previews, tailnet })];
  const doctor = new Doctor(context, probes);
  herd.extensions.push(machineExtension(herd, slot.world, previews));

  return {
    routes: { ...careRoutes(herd, doctor, backups), ...slotRoutes(herd, slot), ...previewRoutes(herd, previews) },
    hosts: tailnet?.hudOrigins,
    reported: { previewHost: tailnet?.name ?? null },
    async start() {
      const stops = [await slot.start(), previews.start(), backups.start(), doctor.start(), ...scheduleCleanup(herd)];
      return async () => void (await Promise.all(stops.map((stop) => stop())));
    },
  };
}
