// Makes a tool of each row of the table. It acts through the route, with the route's validation and scope.
import { z } from "zod";
import { Fault } from "../../base/errors";
import { type Caller, grants, Reply, type Route, type Routes } from "../../base/routes";
import type { Setting } from "../../base/setting";
import { fenceUntrusted, truncate } from "../../base/text";
import { validate } from "../../base/validate";
import type { SessionTool } from "../../herd/ingress/tool";
import { type Arguments, Desig, type Row, TOOLS } from "./table";

/** About 15,000 tokens, which both CLIs take whole. */
const MAX_RESULT_CHARS = 50_000;
const PROMPT_CHARS = 200;
const BRIEF_FIELDS = [
  "id",
  "desig",
  "name",
  "repoPath",
  "branch",
  "status",
  "phase",
  "agentProvider",
  "diffSize",
  "connection",
];

export type Operator = Extract<Caller, { kind: "operator" }>;
type Shape = Record<string, z.ZodType>;

export interface OperatorTool extends SessionTool {
  row: Row;
}

export async function callRoute<T>(
  routes: Routes,
  caller: Operator,
  key: string,
  given: { id?: string; query?: Arguments; body?: Arguments } = {},
): Promise<T> {
  const route = routes[key];
  if (!route || !grants(caller.scope, route.scope)) {
    throw new Fault(403, "insufficient_scope", `A '${caller.scope}' token cannot use ${key}.`);
  }
  const texts = Object.entries(given.query ?? {}).map(([name, value]) => [name, String(value)]);
  const search = new URLSearchParams(texts);
  const outcome = await route.handle({
    params: { id: given.id ?? "" },
    query: route.query && validate(route.query, Object.fromEntries(texts), "The query"),
    body: route.body && validate(route.body, given.body ?? {}, "The request"),
    caller,
    // A call for another machine's session is passed on with this URL's query.
    request: new Request(`http://localhost/?${search}`),
    address: "",
  });
  if (!(outcome instanceof Response || outcome instanceof Reply)) return outcome as T;
  const [body, status = 200] =
    outcome instanceof Reply ? [outcome.body, outcome.init.status] : [await outcome.json(), outcome.status];
  if (status >= 400) throw new Fault(status, "action_failed", resultText("error", body));
  return body as T;
}

/** What agents and issues wrote is in almost every answer, so each is fenced. */
export function resultText(name: string, result: unknown): string {
  const text = JSON.stringify(result ?? null);
  const cut = text.length > MAX_RESULT_CHARS ? "\nThe result was cut short. Ask for less, such as one path." : "";
  return fenceUntrusted(name, truncate(text, MAX_RESULT_CHARS)) + cut;
}

/** A whole session has sixty fields, which only `sessions_show` gives. */
function brief(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(brief);
  const session: Arguments = Object(value);
  if (!("desig" in session && typeof session.prompt === "string")) return value;
  const fields = BRIEF_FIELDS.map((name) => [name, session[name]]);
  return { ...Object.fromEntries(fields), prompt: truncate(session.prompt, PROMPT_CHARS) };
}

/** Of a union, the first choice. */
function shapeOf(schema: unknown): Shape {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodOptional) return shapeOf(schema.unwrap());
  if (schema instanceof z.ZodUnion) return shapeOf(schema.options[0]);
  return schema instanceof z.ZodObject ? schema.shape : {};
}

/** A query's fields arrive as text, while a model sends numbers and booleans. */
function queryShape({ query }: Route): Shape {
  const fields = Object.entries(shapeOf(query)).map(([name, field]) => {
    const typed = z.fromJSONSchema(z.toJSONSchema(field, { io: "output", unrepresentable: "any" }));
    return [name, field.safeParse(undefined).success ? typed.optional() : typed];
  });
  return Object.fromEntries(fields);
}

function generate(name: string, row: Row, routes: Routes, settings: Setting[], caller: Operator): OperatorTool[] {
  const keys = typeof row.route === "string" ? { only: row.route } : row.route;
  const [key = ""] = Object.values(keys);
  const route = routes[key];
  if (!route || !Object.values(keys).every((each) => grants(caller.scope, routes[each]?.scope ?? "none"))) return [];

  const query = queryShape(route);
  const body = shapeOf(route.body);
  for (const { key: field, level, schema, help } of settings) {
    if (level === "repo" && row.settings?.includes(field)) body[field] = schema.optional().describe(help);
  }
  const offered = row.fields && [...row.fields, ...(caller.via === "assistant" ? [] : (row.withheld ?? []))];
  const fields = Object.entries({ ...query, ...body }).filter(([field]) => offered?.includes(field) ?? true);
  const nameOf = (field: string): string => row.names?.[field] ?? field;
  const shape: Shape = {};
  if (key.includes(":id")) shape[row.id ?? "desig"] = row.id ? z.string().min(1) : Desig;
  if (typeof row.route !== "string") shape.action = z.enum(Object.keys(keys));
  for (const [field, schema] of fields) {
    shape[nameOf(field)] = field in (row.defaults ?? {}) ? schema.optional() : schema;
  }

  async function run(input: Arguments): Promise<string> {
    const given = fields.flatMap(([field]) =>
      input[nameOf(field)] === undefined ? [] : [[field, input[nameOf(field)]]],
    );
    const values = Object.entries<unknown>({ ...row.defaults, ...Object.fromEntries(given) });
    const result = await callRoute(routes, caller, keys[String(input.action)] ?? key, {
      id: String(input[row.id ?? "desig"]),
      query: Object.fromEntries(values.filter(([field]) => field in query)),
      body: Object.fromEntries(values.filter(([field]) => !(field in query))),
    });
    return resultText(name, name === "sessions_show" ? result : brief(result));
  }
  const description = `${row.description ?? route.summary}.`;
  return [{ name, description, input: z.strictObject(shape), readOnly: key.startsWith("GET "), run, row }];
}

/** The tools whose routes the caller's scope includes. */
export function routeTools(routes: Routes, settings: Setting[], caller: Operator): OperatorTool[] {
  return Object.entries(TOOLS).flatMap(([name, row]) => generate(name, row, routes, settings, caller));
}
