import type { Migration } from "../base/database";
import type { Feature } from "../base/feature";
import type { Setting } from "../base/setting";
import type { Herd } from "../herd/herd";

export const assistantMigrations: Migration[] = [];

export const assistantSettings: Setting[] = [];

export type AssistantApi = Record<never, never>;

export async function createAssistant(_parts: { herd: Herd }): Promise<Feature<AssistantApi>> {
  return { routes: {}, start: async () => () => {} };
}
