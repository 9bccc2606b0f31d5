// The doc agent, the Delivery lens, learnings, readiness, the maintain loop, plugins and telemetry, as one feature.
import { join } from "node:path";
import type { Migration } from "../base/database";
import type { Feature, Stop } from "../base/feature";
import { removeTree } from "../herd/worktree/disk";
import { createDocs, type DocsApi } from "./docs/feature";
import { createLearnings, type LearningsApi } from "./learnings/feature";
import { gather } from "./lens/gather";
import { lensRoutes } from "./lens/routes";
import { lensTables } from "./lens/tables";
import { createMaintain, type MaintainApi } from "./maintain/feature";
import type { Parts } from "./parts";
import { createPlugins, type PluginsApi } from "./plugins/feature";
import { readinessRoutes } from "./readiness/routes";
import { operatorLanguage } from "./settings";
import { shelfTable } from "./shelf";
import { createTelemetry } from "./telemetry";

export { upkeepSettings } from "./settings";

export const upkeepMigrations: Migration[] = [shelfTable, lensTables];

export type UpkeepApi = DocsApi &
  LearningsApi &
  MaintainApi &
  PluginsApi &
  ReturnType<typeof lensRoutes> &
  ReturnType<typeof readinessRoutes>;

const IN_GERMAN =
  "Write to the operator in German. Keep code, commands, identifiers, logs, commit messages and the text of issues and pull requests in the language that they are in.";

export async function createUpkeep(parts: Parts): Promise<Feature<UpkeepApi>> {
  const { herd } = parts;
  const { settings, stateDir } = herd.context;
  await removeTree(join(stateDir, "upkeep"));
  herd.extensions.push({ instructions: () => (settings.get(operatorLanguage) === "de" ? IN_GERMAN : null) });
  const docs = await createDocs(parts);
  const learnings = await createLearnings(parts);
  const maintain = await createMaintain(parts);
  const plugins = await createPlugins(parts);
  const telemetry = createTelemetry(herd.context);
  // Now, so that it hears what lower features find as they start, such as a merge while the server was down.
  const stops: Stop[] = [gather(parts, docs.wrote)];
  return {
    routes: {
      ...docs.routes,
      ...learnings.routes,
      ...maintain.routes,
      ...plugins.routes,
      ...lensRoutes(herd),
      ...readinessRoutes(herd),
    },
    mounts: plugins.mounts,
    reported: { ...docs.reported, ...telemetry.reported },
    interrupt: maintain.interrupt,
    async start() {
      for (const part of [docs, learnings, maintain, plugins, telemetry]) stops.push(await part.start());
      return async () => {
        for (const stop of stops.reverse()) await stop();
      };
    },
  };
}
