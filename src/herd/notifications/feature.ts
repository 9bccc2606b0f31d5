// Web Push as the server wires it in. Another feature sends its own kinds with `notifier.send`.
import type { Feature } from "../../base/feature";
import type { Herd } from "../herd";
import { Devices } from "./devices";
import { Notifier } from "./notifier";
import { notificationRoutes } from "./routes";
import { watchSessions } from "./sessions";

export { notificationSettings } from "./settings";
export { notificationMigrations } from "./tables";

export type NotificationsApi = ReturnType<typeof notificationRoutes>;

export async function createNotifications(herd: Herd): Promise<Feature<NotificationsApi> & { notifier: Notifier }> {
  const devices = new Devices(herd.context);
  const notifier = new Notifier(herd.context, devices);
  return {
    notifier,
    routes: notificationRoutes(devices),
    async start() {
      await devices.prepare();
      const stopWatching = await watchSessions(herd, notifier);
      return () => {
        stopWatching();
        return notifier.stop();
      };
    },
  };
}
