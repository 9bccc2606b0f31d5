import type { Caller, Routes, SocketRoutes } from "./routes";

/** What a feature gives the server. */
export interface Feature<Api = Routes> {
  routes: Api;
  sockets?: SocketRoutes;
  /** Handlers for all below a path prefix, on the main listener. Each judges `caller` itself, which may be anonymous. */
  mounts?: Record<string, (request: Request, caller: Caller, identify: () => Caller) => Response | Promise<Response>>;
  /** Further names under which the server is reached. */
  hosts?: string[];
  /** Read-only fields of GET /api/settings. */
  reported?: Record<string, unknown>;
  /** Ends long requests, which would hold up a stop. */
  interrupt?(): void;
  /** Features start in the order of src/server/features.ts and stop in reverse, leaving agents running. */
  start(): Promise<Stop>;
}

export type Stop = () => Promise<void> | void;
