import type { Feature } from "../../base/feature";
import type { Parts } from "../parts";
import { docAgentAct, docAgentEnabled } from "../settings";
import { Shelf } from "../shelf";
import type { Run } from "./land";
import { docRoutes } from "./routes";
import { DocRuns } from "./runs";
import { startTriggers } from "./triggers";

export type DocsApi = ReturnType<typeof docRoutes>;

export async function createDocs(parts: Parts): Promise<Feature<DocsApi> & { wrote(commit: string): boolean }> {
  const { db, settings } = parts.herd.context;
  const runs = new DocRuns(parts, await Shelf.open<Run>(db, "doc-run"));
  const isOn = settings.get(docAgentEnabled);
  return {
    wrote: (commit) => runs.shelf.all().some(({ docCommit }) => docCommit === commit),
    routes: docRoutes(parts.herd, runs),
    reported: { docAgentEnabled: isOn, docAgentAct: isOn && settings.get(docAgentAct) },
    async start() {
      for (const { id } of runs.shelf.all()) runs.poke(id);
      const stopTriggers = isOn ? startTriggers(parts, runs) : null;
      return async () => {
        await stopTriggers?.();
        await runs.stop();
      };
    },
  };
}
