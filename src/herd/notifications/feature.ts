import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../herd";

export const notificationMigrations: Migration[] = [];

export const notificationSettings: Setting[] = [];

export type NotificationsApi = Record<never, never>;

export async function createNotifications(_herd: Herd): Promise<Feature<NotificationsApi>> {
  return { routes: {}, start: async () => () => {} };
}
