// Usage windows and tokens, as admission wires them in.
import type { Feature, Stop } from "../../base/feature";
import type { JobFacts } from "../../delivery/jobs/role";
import type { Herd } from "../../herd/herd";
import type { Notifier } from "../../herd/notifications/notifier";
import { continueAtReset } from "./continue";
import { downgradeExtension } from "./downgrade";
import { followReadings } from "./readings";
import { usageRoutes } from "./routes";
import { followTokens } from "./tokens";
import { warnOfLimits } from "./warning";
import type { Windows } from "./windows";

export type UsageApi = ReturnType<typeof usageRoutes>;

export function createUsage(
  herd: Herd,
  windows: Windows,
  notifier: Notifier,
  jobs: () => JobFacts[],
): Feature<UsageApi> {
  herd.extensions.push(downgradeExtension(herd, windows));
  return {
    routes: usageRoutes(herd, windows),
    async start() {
      const stops: Stop[] = [await windows.start()];
      stops.push(warnOfLimits(herd, windows, notifier), await followReadings(herd, windows));
      stops.push(followTokens(herd, jobs), continueAtReset(herd, windows));
      return async () => {
        for (const stop of stops.reverse()) await stop();
      };
    },
  };
}
