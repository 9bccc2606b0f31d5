// The one place where features are wired into the server.
import type { Context } from "../base/context";
import type { Migration } from "../base/database";
import type { Caller, Routes, SocketRoutes } from "../base/routes";
import type { Setting } from "../base/setting";
import { createHerd, startHerd } from "../herd/feature";
import { type HerdApi, herdRoutes } from "../herd/routes";
import { herdSettings } from "../herd/settings";
import { herdMigrations } from "../herd/tables";
import { terminalSockets } from "../herd/terminal-routes";

export interface Features {
  routes: Routes;
  sockets: SocketRoutes;
  /** Handlers for all below a path prefix, on the main listener. Each judges `caller` itself, which may be anonymous. */
  mounts?: Record<string, (request: Request, caller: Caller) => Response | Promise<Response>>;
  sessionKeys: {
    /** The session whose ingress key this is. */
    verify(headerValue: string): string | null;
    descendsFrom(id: string, ancestorId: string): boolean;
  };
  /** Requests wait until this has finished. */
  start(): Promise<void>;
  /** Leaves agents running. Also called after a `start` that failed. */
  stop(): Promise<void>;
}

/** The types of all features' routes, for the typed client. */
export type FeatureApi = HerdApi;

export const migrations: Migration[] = [...herdMigrations];

export const settingsTable: Setting[] = [...herdSettings];

export async function createFeatures(
  context: Context,
  addresses: { url: string; ingressUrl: string },
): Promise<Features> {
  const herd = createHerd(context, addresses.ingressUrl);
  /** What each started feature needs done at the end. */
  const stops: (() => Promise<void> | void)[] = [];
  return {
    routes: { ...herdRoutes(herd) },
    sockets: { ...terminalSockets(herd) },
    sessionKeys: {
      verify: (key) => herd.live.get(herd.keys.verify(key) ?? "")?.id ?? null,
      descendsFrom: (id, ancestorId) => herd.descendsFrom(id, ancestorId),
    },
    async start() {
      stops.push(await startHerd(herd));
    },
    async stop() {
      for (const stop of stops.reverse()) await stop();
    },
  };
}
