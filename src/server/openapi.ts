import { z } from "zod";
import type { Route, Routes, SocketRoutes } from "../base/routes";
import { version } from "../base/version";
import { COOKIE_NAME } from "./auth";

const ErrorBody = z.looseObject({ error: z.string(), code: z.string().optional(), message: z.string().optional() });

export const INGRESS_HEADER = "X-Shepherd-Ingress-Key";

/** The OpenAPI 3.1 document. `x-scope` and `x-agents` carry each route's access rule, and `x-websocket` marks a socket. */
export function openApiDocument(routes: Routes, sockets: SocketRoutes): Record<string, unknown> {
  const paths: Record<string, Record<string, unknown>> = {};
  const add = (key: string, route: Omit<Route, "handle">, extra?: object): void => {
    const [method = "", path = ""] = key.split(" ");
    const item = (paths[path.replace(/:(\w+)/g, "{$1}")] ??= {});
    item[method.toLowerCase()] = { ...operation(key, route), ...extra };
  };
  for (const [key, route] of Object.entries(routes)) add(key, route);
  for (const [path, socket] of Object.entries(sockets)) {
    add(`GET ${path}`, { ...socket, status: 101 }, { "x-websocket": true });
  }
  return {
    openapi: "3.1.0",
    info: { title: "Shepherd", version },
    paths,
    components: {
      schemas: { Error: jsonSchema(ErrorBody, "output") },
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        cookie: { type: "apiKey", in: "cookie", name: COOKIE_NAME },
        sessionKey: { type: "apiKey", in: "header", name: INGRESS_HEADER },
      },
    },
  };
}

function operation(key: string, route: Omit<Route, "handle">): object {
  const { summary, scope, agents, query, body, response, status = 200 } = route;
  const inPath = [...key.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const { properties = {}, required = [] } = query ? jsonSchema(query, "input") : {};
  const inQuery = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
  const forOperators = scope === "none" ? [] : [{ token: [scope] }, { cookie: [] }];
  return {
    operationId: key.toLowerCase().replace(/\W+(\w)/g, (_, letter: string) => letter.toUpperCase()),
    summary,
    "x-scope": scope,
    "x-agents": agents,
    security: scope === "public" ? [] : [...forOperators, ...(agents ? [{ sessionKey: [] }] : [])],
    parameters: [...inPath, ...inQuery],
    requestBody: body && { content: json(jsonSchema(body, "input")) },
    responses: {
      [status]: { description: summary, content: response && json(jsonSchema(response, "output")) },
      default: { description: "A refusal or a failure", content: json({ $ref: "#/components/schemas/Error" }) },
    },
  };
}

function json(schema: object): object {
  return { "application/json": { schema } };
}

function jsonSchema(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.JSONSchema {
  return { ...z.toJSONSchema(schema, { io, unrepresentable: "any" }), $schema: undefined };
}
