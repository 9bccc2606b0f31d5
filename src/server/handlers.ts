import type { Context } from "../base/context";
import type { Routes } from "../base/routes";
import { ANONYMOUS, type Auth, type Identity } from "./auth";
import { authRoutes } from "./auth-routes";
import { eventsSocket } from "./events-socket";
import type { Features } from "./features";
import { INGRESS_HEADER, openApiDocument } from "./openapi";
import { originGuard } from "./origin";
import { createRouter, type Handler } from "./router";
import { serverRoutes } from "./routes";
import { allowedHosts, host } from "./settings";
import type { Sockets } from "./sockets";
import { serveWeb } from "./web";

/** Both listeners share one route table. The main one knows only operators, and the ingress only sessions. */
export function createHandlers(
  context: Context,
  auth: Auth,
  openSockets: Sockets,
  features: Features,
): { main: Handler; ingress: Handler } {
  const { sessionKeys, mounts, hosts = [], reported } = features;
  const sockets = { "/events": eventsSocket(context, features.frameFor), ...features.sockets };
  const routes: Routes = {
    ...serverRoutes(context, () => openApiDocument(routes, sockets), reported),
    ...authRoutes(context, auth, openSockets),
    ...features.routes,
  };
  const guardOrigin = originGuard([...context.settings.get(allowedHosts), context.settings.get(host), ...hosts]);
  const shared = { routes, sockets, sessionKeys, guardOrigin };

  function identifySession(request: Request): Identity {
    const key = request.headers.get(INGRESS_HEADER);
    const sessionId = key && sessionKeys.verify(key);
    return sessionId ? { caller: { kind: "session", sessionId } } : ANONYMOUS;
  }

  return {
    main: createRouter({
      ...shared,
      listener: "main",
      identify: (request) => auth.identify(request),
      mounts,
      serveWeb,
    }),
    ingress: createRouter({ ...shared, listener: "ingress", identify: identifySession }),
  };
}
