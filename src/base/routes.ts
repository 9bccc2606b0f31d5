// The route table. One declaration gives validation, access control, OpenAPI and the typed client.
import type { z } from "zod";

/** `read` < `submit` < `full`. `coordinate` reaches only the hub, and `full` includes it. */
export type Scope = "read" | "submit" | "full" | "coordinate";

const INCLUDED: Record<string, Scope[]> = {
  read: ["read"],
  submit: ["read", "submit"],
  full: ["read", "submit", "full", "coordinate"],
  coordinate: ["coordinate"],
};

export function grants(held: Scope, needed: Route["scope"]): boolean {
  return INCLUDED[held]?.some((scope) => scope === needed) ?? false;
}

export type Caller =
  | { kind: "operator"; scope: Scope; via: "cookie" | "local" | "env" | "token" | "assistant"; tokenId?: string }
  /** An agent, with its session's key, on the ingress listener. */
  | { kind: "session"; sessionId: string }
  | { kind: "anonymous" };

export interface Call<Query, Body> {
  /** The path's `:name` parts. `id` is there whenever the path has it. */
  params: Record<string, string> & { id: string };
  query: Query;
  body: Body;
  caller: Caller;
  request: Request;
  /** The peer's IP address. */
  address: string;
}

/** A result with its own status or headers. */
export class Reply<T> {
  constructor(
    readonly body: T,
    readonly init: ResponseInit,
  ) {}
}

type Schema = z.ZodType;

export interface Route<Query extends Schema = Schema, Body extends Schema = Schema, Result extends Schema = Schema> {
  summary: string;
  /** The least scope that an operator needs; `public` needs no credential, and `none` is for agents alone. */
  scope: Scope | "public" | "none";
  /**
   * Opens the route to sessions on the ingress: to `any` of them, to the one that `:id` names (`self`), to those that
   * `:id` descends from (`parent`), or to both of these (`family`).
   */
  agents?: "any" | "self" | "parent" | "family";
  query?: Query;
  /** A JSON body. Without this, the handler may read `request` itself. */
  body?: Body;
  /** The JSON answer. Without this, the handler returns a `Response`. */
  response?: Result;
  /** The status of a plain result; 200 by default. */
  status?: number;
  handle(call: Call<z.output<Query>, z.output<Body>>): Outcome<z.output<Result>> | Promise<Outcome<z.output<Result>>>;
}

type Outcome<T> = T | Reply<T> | Response;

/** Routes by `"METHOD /path/:param"`. */
export type Routes = Record<string, Route>;

export function route<
  Query extends Schema = z.ZodUndefined,
  Body extends Schema = z.ZodUndefined,
  Result extends Schema = z.ZodUnknown,
>(declared: Route<Query, Body, Result>): Route<Query, Body, Result> {
  return declared;
}

/** One side of an open WebSocket. */
export type Socket = Pick<Bun.ServerWebSocket<unknown>, "send" | "close" | "getBufferedAmount">;

export interface SocketHandler {
  message?(data: string | Buffer): void;
  /** The peer has caught up after `send` was buffered. */
  drain?(): void;
  close?(): void;
}

export interface SocketRoute {
  summary: string;
  scope: Scope;
  agents?: Route["agents"];
  open(socket: Socket, call: { params: Call<unknown, unknown>["params"]; url: URL; caller: Caller }): SocketHandler;
}

/** WebSocket routes by `"/path/:param"`. */
export type SocketRoutes = Record<string, SocketRoute>;
