// Sandbox profiles as the server wires them in.
import type { Feature } from "../../base/feature";
import type { Setting } from "../../base/setting";
import type { Herd } from "../herd";
import { publishHosts } from "./allowlist";
import { watchBlocked } from "./blocked";
import { confinementRoutes } from "./routes";
import { confinementExtension } from "./session-tools";
import { defaultProfile, readOnlyPaths, repoHosts, repoProfile, serverHosts } from "./settings";

export const confinementSettings: Setting[] = [defaultProfile, serverHosts, readOnlyPaths, repoProfile, repoHosts];

export type ConfinementApi = ReturnType<typeof confinementRoutes>;

export async function createConfinement(herd: Herd): Promise<Feature<ConfinementApi>> {
  const { context } = herd;
  herd.extensions.push(confinementExtension(herd));
  return {
    routes: confinementRoutes(herd),
    async start() {
      const running = (await herd.records.open()).filter((record) => record.sandboxProfile === "autonomous");
      // The server's own list may have changed with the restart.
      for (const repoPath of new Set(running.map((record) => record.repoPath))) publishHosts(context, repoPath);
      const releases = [
        watchBlocked(
          herd,
          running.map(({ id }) => id),
        ),
        context.events.on("settings:changed", ({ repoPath, keys }) => {
          if (repoPath !== null && keys.includes(repoHosts.key)) publishHosts(context, repoPath);
        }),
      ];
      return () => releases.forEach((release) => release());
    },
  };
}
