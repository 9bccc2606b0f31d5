// The embedded hub, the herd's place on it, and the conflict radar.
import type { Migration } from "../../base/database";
import type { Feature } from "../../base/feature";
import { createHub, hubMigrations } from "../../hub/hub";
import type { Herd } from "../herd";
import { coordinationExtension } from "./extension";
import { Members } from "./members";
import { conflictMigrations } from "./radar/conflicts";
import { Radar } from "./radar/radar";
import { coordinationRoutes } from "./routes";
import { Venues } from "./venues";

export { coordinationSettings } from "./settings";

export const coordinationMigrations: Migration[] = [...hubMigrations, ...conflictMigrations];

export type CoordinationApi = ReturnType<typeof coordinationRoutes>;

export async function createCoordination(herd: Herd): Promise<Feature<CoordinationApi>> {
  const { db, clock, env } = herd.context;
  const hub = await createHub({ db, clock, env });
  const radar: Radar = new Radar(herd, (session) => members.find(session.id)?.reportChanges());
  const members = new Members(herd, radar, new Venues(hub, env, herd.addresses.url));
  herd.extensions.push(coordinationExtension(members, radar));
  let leaving: Promise<void> | undefined;
  // Members first: they would take the hub's end for an outage.
  const interrupt = (): void => {
    leaving ??= members.stop();
    hub.close();
  };
  return {
    routes: coordinationRoutes(radar),
    mounts: { "/hub": (request, _caller, identify) => hub.fetch(request, identify) },
    interrupt,
    async start() {
      const stopRadar = await radar.start();
      members.start();
      return async () => {
        interrupt();
        await Promise.all([leaving, stopRadar()]);
      };
    },
  };
}
