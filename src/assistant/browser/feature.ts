import type { Feature } from "../../base/feature";
import { inBackground } from "../../base/log";
import type { Herd } from "../../herd/herd";
import { removeTree } from "../../herd/worktree/disk";
import { browserAllowedHosts } from "../settings";
import { Access } from "./access";
import { Logins } from "./logins";
import { Pool } from "./pool";
import { browserRoutes, browserSockets } from "./routes";
import { browserExtension } from "./session-tools";

export type BrowserApi = ReturnType<typeof browserRoutes>;

export async function createBrowser(herd: Herd): Promise<Feature<BrowserApi>> {
  const { db, events } = herd.context;
  const pool = new Pool(herd);
  const access = new Access(herd, pool);
  const logins = new Logins(herd, pool);
  const services = { herd, pool, access, logins };
  for (const row of await db.selectFrom("browser_revocations").selectAll().execute()) access.revoked.add(row.sessionId);
  herd.extensions.push(browserExtension(herd, access, logins));
  // Before `start`, by when the previews have been found.
  events.on("session:preview", ({ id, previewPort }) => {
    if (previewPort === null) pool.previewPorts.delete(id);
    else pool.previewPorts.set(id, previewPort);
  });

  function enforce(): void {
    logins.cancel((sessionId) => {
      const repoPath = herd.findLive(sessionId)?.record.repoPath;
      return !repoPath || access.refusal({ repoPath, sessionId }) !== null;
    });
    inBackground("Closing browsers", access.enforce());
  }

  return {
    routes: browserRoutes(services),
    sockets: browserSockets(services),
    interrupt: () => logins.interrupt(),
    async start() {
      await removeTree(pool.confinedDir());
      const releases = [
        events.on("session:archived", enforce),
        events.on("settings:changed", ({ repoPath, keys }) => {
          enforce();
          if (!keys.includes(browserAllowedHosts.key)) return;
          // They hold the cookies of, and connections to, hosts that may no longer be allowed.
          inBackground(
            "Closing browsers",
            pool.stop((place) => !!place.confinedId && place.repoPath === repoPath),
          );
        }),
      ];
      return () => {
        for (const release of releases) release();
        return pool.stop(() => true);
      };
    },
  };
}
