// Turns the route table into one listener's request handler.
import { type Context, Hono } from "hono";
import { Fault, toFault } from "../base/errors";
import { log } from "../base/log";
import { type Call, Reply, type Route, type SocketRoute } from "../base/routes";
import { validate } from "../base/validate";
import { type Access, authorize, unauthorized } from "./access";
import type { Identity } from "./auth";
import type { Features } from "./features";
import type { OriginGuard } from "./origin";
import { limitBody, readJsonBody } from "./request-body";
import type { SocketData } from "./sockets";

export type Handler = (request: Request, server: Bun.Server<SocketData>) => Response | Promise<Response>;

export interface RouterOptions extends Pick<Features, "routes" | "sockets" | "mounts" | "sessionKeys"> {
  listener: Access["listener"];
  identify(request: Request): Identity;
  guardOrigin: OriginGuard;
  serveWeb?(request: Request): Promise<Response | null>;
}

type HonoEnv = { Bindings: { server: Bun.Server<SocketData>; identity: Identity } };
type Exchange = Context<HonoEnv>;
type Params = Call<unknown, unknown>["params"];

export function createRouter(options: RouterOptions): Handler {
  const { listener, sessionKeys } = options;

  function checkOrigin({ req, env }: Exchange): void {
    if ((req.method === "GET" || req.method === "HEAD") && !req.header("upgrade")) return;
    const { caller } = env.identity;
    options.guardOrigin(req.raw.headers, caller.kind === "operator" && caller.via !== "cookie");
  }

  function admit(exchange: Exchange, key: string, rule: Access["rule"]): Params {
    const params = exchange.req.param() as Params;
    checkOrigin(exchange);
    authorize({ listener, key, rule, caller: exchange.env.identity.caller, id: params.id }, sessionKeys);
    return params;
  }

  const app = new Hono<HonoEnv>();
  for (const [key, route] of staticFirst(options.routes)) {
    const [method = "", path = ""] = key.split(" ");
    app.on(method, path, (exchange) => callRoute(exchange, route, admit(exchange, key, route)));
  }
  for (const [path, route] of staticFirst(options.sockets)) {
    app.get(path, (exchange) => upgrade(exchange, route, admit(exchange, path, route)));
  }
  for (const [prefix, handle] of Object.entries(options.mounts ?? {})) {
    app.all(`${prefix.replace(/\/$/, "")}/*`, async (exchange) => {
      checkOrigin(exchange);
      await limitBody(exchange);
      return handle(exchange.req.raw, exchange.env.identity.caller, () => options.identify(exchange.req.raw).caller);
    });
  }
  app.notFound(async ({ req, env }) => {
    const mayBePage = (req.method === "GET" || req.method === "HEAD") && !req.path.startsWith("/api/");
    const page = mayBePage ? await options.serveWeb?.(req.raw) : null;
    if (page) return page;
    if (env.identity.caller.kind === "anonymous") return errorResponse(unauthorized());
    return errorResponse(new Fault(404, "unknown_route", `There is no route ${req.method} ${req.path}.`));
  });
  app.onError((error, { req }) => {
    const fault = toFault(error);
    if (fault.code === "internal" && !req.raw.signal.aborted) log.warn(`${req.method} ${req.path} failed`, error);
    return errorResponse(fault);
  });

  return async (request, server) => {
    const identity = options.identify(request);
    const response = await app.fetch(request, { server, identity });
    if (identity.renewal && !response.headers.has("set-cookie")) response.headers.set("set-cookie", identity.renewal);
    response.headers.set("x-content-type-options", "nosniff");
    // A shared cache must never keep a private answer, least of all one that renews the cookie.
    if (identity.renewal || !response.headers.has("cache-control")) response.headers.set("cache-control", "no-store");
    return response;
  };
}

/** Hono takes the first match, so `/sessions/done` has to come before `/sessions/:id`. */
function staticFirst<T>(table: Record<string, T>): [string, T][] {
  const shape = (key: string): string =>
    key.replace(/^\w+ /, "").replace(/\/(:?)[^/]*/g, (_, colon) => (colon ? "1" : "0"));
  return Object.entries(table).sort(([a], [b]) => shape(a).localeCompare(shape(b)));
}

async function callRoute(exchange: Exchange, route: Route, params: Params): Promise<Response> {
  const { req, env } = exchange;
  const address = env.server.requestIP(req.raw)?.address ?? "";
  await limitBody(exchange, route.scope);
  const query = route.query && validate(route.query, req.query(), "The query");
  const body = route.body && (await readJsonBody(req.raw, route.body));
  const outcome = await route.handle({ params, query, body, caller: env.identity.caller, request: req.raw, address });
  if (outcome instanceof Response) return outcome;
  const status = route.status ?? 200;
  if (outcome instanceof Reply) return Response.json(outcome.body, { status, ...outcome.init });
  return Response.json(outcome ?? null, { status });
}

function upgrade({ req, env: { server, identity } }: Exchange, route: SocketRoute, params: Params): Response {
  const call = { params, url: new URL(req.url), caller: identity.caller };
  const data: SocketData = { identity, open: (socket) => route.open(socket, call) };
  // Bun has answered an upgraded request itself, and ignores this response.
  if (server.upgrade(req.raw, { data })) return new Response();
  throw new Fault(426, "upgrade_required", `${req.path} is a WebSocket.`);
}

export function errorResponse({ status, code, message, details }: Fault): Response {
  // Clients match on the `error` of these two.
  const isAccess = code === "unauthorized" || code === "insufficient_scope";
  const body = isAccess ? { error: code, message: message || undefined } : { ...details, error: message, code };
  const headers = details.retryAfter ? { "retry-after": String(details.retryAfter) } : undefined;
  return Response.json(body, { status, headers });
}
