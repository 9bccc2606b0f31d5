import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../../herd/herd";

export const issueMigrations: Migration[] = [];

export const issueSettings: Setting[] = [];

export type IssuesApi = Record<never, never>;

export async function createIssues(_parts: { herd: Herd }): Promise<Feature<IssuesApi>> {
  return { routes: {}, start: async () => () => {} };
}
