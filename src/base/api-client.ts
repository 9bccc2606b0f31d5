// The typed client, for the CLI and the HUD. It takes only types from the route table, so it loads no schema.
import type { z } from "zod";
import { Fault } from "./errors";
import type { Route } from "./routes";

type ParamNames<Key> = Key extends `${string}/:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamNames<`/${Tail}`>
    : Rest
  : never;

type Field<Name extends string, T> = [T] extends [undefined]
  ? { [Key in Name]?: undefined }
  : Record<never, never> extends T
    ? { [Key in Name]?: T }
    : { [Key in Name]: T };

export type Input<Key, R> =
  R extends Route<infer Query, infer Body, z.ZodType>
    ? Field<"params", Record<ParamNames<Key>, string>> &
        Field<"query", Query extends z.ZodUndefined ? undefined : Partial<z.output<Query>>> &
        Field<"body", z.input<Body>> & { headers?: Record<string, string>; signal?: AbortSignal; form?: FormData }
    : never;

export type Output<R> = R extends Route<z.ZodType, z.ZodType, infer Result> ? z.output<Result> : never;

type Args<T> = Record<never, never> extends T ? [input?: T] : [input: T];

export interface ApiClient<Api> {
  /** The route's JSON answer. A refusal throws a Fault with the server's status, code and message. */
  call<Key extends keyof Api & string>(key: Key, ...input: Args<Input<Key, Api[Key]>>): Promise<Output<Api[Key]>>;
  /** The same, for a route that answers with something other than JSON. */
  raw<Key extends keyof Api & string>(key: Key, ...input: Args<Input<Key, Api[Key]>>): Promise<Response>;
}

interface AnyInput {
  params?: Record<string, string>;
  query?: Record<string, unknown>;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  form?: FormData;
}

/** `send` adds the server's address and the credential to a path such as `/api/sessions`. */
export function apiClient<Api>(send: (path: string, init: RequestInit) => Promise<Response>): ApiClient<Api> {
  async function raw(key: string, { params = {}, query = {}, body, headers, signal, form }: AnyInput = {}) {
    const [method, pattern = ""] = key.split(" ");
    const path = pattern.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? ""));
    const pairs = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
    const response = await send(pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path, {
      method,
      signal,
      headers: body === undefined ? headers : { "content-type": "application/json", ...headers },
      body: body === undefined ? form : JSON.stringify(body),
    });
    if (response.ok) return response;
    const { error, code, message, ...details } = (await response.json().catch(() => null)) ?? {};
    throw new Fault(response.status, code ?? error ?? "http_error", message ?? error ?? `HTTP ${response.status}`, {
      details,
    });
  }

  async function call(key: string, input?: AnyInput): Promise<unknown> {
    const response = await raw(key, input);
    return response.json().catch((cause: unknown) => {
      throw new Fault(502, "bad_response", `The answer to ${key} is not JSON. Is that a Shepherd server?`, { cause });
    });
  }

  return { call, raw } as ApiClient<Api>;
}
