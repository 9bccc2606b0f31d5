// The one place where features are wired into the server.
import type { Context } from "../base/context";
import type { Migration } from "../base/database";
import type { Caller, Routes, SocketRoutes } from "../base/routes";
import type { Setting } from "../base/setting";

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
export type FeatureApi = Record<never, never>;

export const migrations: Migration[] = [];

export const settingsTable: Setting[] = [];

export async function createFeatures(
  _context: Context,
  _addresses: { url: string; ingressUrl: string },
): Promise<Features> {
  return {
    routes: {},
    sockets: {},
    sessionKeys: { verify: () => null, descendsFrom: () => false },
    start: async () => {},
    stop: async () => {},
  };
}
