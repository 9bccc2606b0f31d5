import { z } from "zod";
import { Fault } from "../../base/errors";
import { type Caller, route } from "../../base/routes";
import { routeKey } from "./context";
import type { Plugin } from "./plugin";
import { PluginInfo } from "./wire";

export function pluginRoutes(plugins: Plugin[], folder: string) {
  return {
    "GET /api/plugins": route({
      summary: "The plugins, with their health and what they have published",
      scope: "full",
      response: z.object({ folder: z.string(), plugins: z.array(PluginInfo) }),
      handle: () => ({ folder, plugins: plugins.map(({ info }) => info) }),
    }),
  };
}

export async function servePlugin(plugins: Plugin[], request: Request, caller: Caller): Promise<Response> {
  if (caller.kind !== "operator") throw new Fault(401, "unauthorized", "");
  if (caller.scope !== "full") throw new Fault(403, "insufficient_scope", "");
  const { pathname } = new URL(request.url);
  const [id, ...path] = pathname.split("/").slice(3);
  const plugin = plugins.find(({ info, isLoaded }) => isLoaded && info.id === id);
  const handler = plugin?.routes.get(routeKey(request.method, path.join("/")));
  if (!plugin || !handler) throw new Fault(404, "unknown_route", `There is no route ${request.method} ${pathname}.`);
  try {
    const response = await handler(request);
    if (response instanceof Response) return new Response(response.body, response);
    throw new Error(`The handler of ${pathname} returned no Response.`);
  } catch (error) {
    plugin.mark(error);
    throw new Fault(502, "plugin_failed", `The plugin ${id} failed: ${plugin.info.lastError}`);
  }
}
