// What this machine does for the others. They have checked their caller's scope; this checks that it is a session's route.
import { existsSync } from "node:fs";
import { z } from "zod";
import { Fault } from "../base/errors";
import { type Call, type Caller, Reply, type Route, type Routes, type SocketRoutes } from "../base/routes";
import { validate } from "../base/validate";
import type { Herd } from "../herd/herd";
import { checkUploads } from "../herd/sessions/uploads";
import type { ArrivalPorts } from "./arrivals";
import type { Services } from "./calls";
import { FACT_ROUTES, type Facts } from "./protocol";
import type { Self } from "./self";

const OPERATOR: Caller = { kind: "operator", scope: "full", via: "token" };
const ASSISTANT: Caller = { ...OPERATOR, via: "assistant" };
const HERD_ROUTES = ["GET /api/sessions/archived", "GET /api/sessions/done", "POST /api/halt", "POST /api/retry"];

export const isSessionRoute = (key: string, { scope }: Pick<Route, "scope">): boolean =>
  /^\w+ \/api\/sessions\/:id(\/|$)/.test(key) && scope !== "none" && scope !== "public";

/** These are about the machine's own ports and processes. */
export const isTiedToMachine = (key: string): boolean => /\/:id\/(preview|heavy-slot)/.test(key);

const Forwarded = z.object({
  key: z.string(),
  params: z.record(z.string(), z.string()).default({}),
  search: z.string().default(""),
  body: z.unknown().optional(),
  idempotencyKey: z.string().nullish(),
  /** Its words must not pass for the operator's, which run commands and release plans. */
  byAssistant: z.boolean().default(false),
});
export type Forwarded = z.input<typeof Forwarded>;

const Viewing = z.object({ id: z.string(), search: z.string() });
const WithImages = z.looseObject({ images: z.array(z.string()) });

export interface Local {
  herd: Herd;
  routes: Routes;
  sockets: SocketRoutes;
}

const urlWith = (search: string): URL => Object.assign(new URL("http://localhost/"), { search });

function invoke(route: Route, given: Partial<Call<unknown, unknown>> = {}): ReturnType<Route["handle"]> {
  const request = given.request ?? new Request(urlWith(""));
  const blank = { params: { id: "" }, query: undefined, body: undefined, caller: OPERATOR, address: "" };
  return route.handle({ ...blank, ...given, request });
}

export async function readFacts(routes: Routes): Promise<Facts> {
  const facts: Facts = {};
  for (const key of Object.keys(FACT_ROUTES))
    if (routes[key]) facts[key] = (await invoke(routes[key])) as Facts[string];
  return facts;
}

export function services(local: Local, self: Self, { fetchUploads, flush }: ArrivalPorts): Services {
  const { herd, routes, sockets } = local;
  return {
    calls: {
      ping: () => new Response(),
      probe: async () => Response.json(await self.probe()),
      upload(input) {
        const path = validate(z.string(), input, "The upload");
        checkUploads(herd, [path]);
        if (existsSync(path)) return new Response(Bun.file(path));
        throw new Fault(410, "upload_expired", "An attached file is over a day old, and has been removed.");
      },
      async route(input, from, signal) {
        const { key, params, search, idempotencyKey, byAssistant, ...rest } = validate(Forwarded, input, "The request");
        const route = routes[key];
        if (!route || isTiedToMachine(key) || !(isSessionRoute(key, route) || HERD_ROUTES.includes(key))) {
          throw new Fault(409, "remote_unsupported", `${self.host.name} does not take ${key} from another machine.`);
        }
        const url = urlWith(search);
        const query = route.query && validate(route.query, Object.fromEntries(url.searchParams), "The query");
        let body = route.body && validate(route.body, rest.body, "The request");
        const attached = WithImages.safeParse(body).data;
        if (attached) body = { ...attached, images: await fetchUploads(from, attached.images) };
        const request = new Request(url, {
          signal,
          headers: idempotencyKey ? { "idempotency-key": idempotencyKey } : {},
        });
        const caller = byAssistant ? ASSISTANT : OPERATOR;
        const outcome = await invoke(route, { params: { id: "", ...params }, query, body, caller, request });
        // So that the caller's next look at its own list shows what the action changed.
        if (!key.startsWith("GET ")) await flush();
        if (outcome instanceof Response) return outcome;
        const { body: value, init } = outcome instanceof Reply ? outcome : { body: outcome, init: {} };
        return Response.json(value ?? null, { status: route.status ?? 200, ...init });
      },
    },
    sockets: {
      terminal(input, socket) {
        const { id, search } = validate(Viewing, input, "The terminal");
        return sockets["/pty/:id"]?.open(socket, { params: { id }, url: urlWith(search), caller: OPERATOR }) ?? {};
      },
    },
  };
}
