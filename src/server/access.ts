import { Fault } from "../base/errors";
import { type Caller, grants, type Route } from "../base/routes";
import type { Features } from "./features";

export function unauthorized(message = ""): Fault {
  return new Fault(401, "unauthorized", message);
}

export function insufficientScope(message = ""): Fault {
  return new Fault(403, "insufficient_scope", message);
}

export interface Access {
  listener: "main" | "ingress";
  key: string;
  rule: Pick<Route, "scope" | "agents">;
  caller: Caller;
  /** The path's `:id`. */
  id: string | undefined;
}

/** Throws unless the caller may use the route. */
export function authorize({ listener, key, rule, caller, id }: Access, sessions: Features["sessionKeys"]): void {
  if (rule.scope === "public" && (listener === "main" || rule.agents)) return;
  if (caller.kind === "anonymous") throw unauthorized();
  if (caller.kind === "operator") {
    const revokesItself = key === "DELETE /api/access-tokens/:id" && caller.tokenId === id;
    if (revokesItself || grants(caller.scope, rule.scope)) return;
    throw insufficientScope();
  }
  if (sessions.isJob(caller.sessionId) && !(key.includes(" /api/jobs/:id/") && id === caller.sessionId)) {
    throw insufficientScope("A job's key only hands in that job's result.");
  }
  if (!rule.agents) throw insufficientScope("A session's key cannot do this. Ask the operator.");
  // What another session has seen or written stays outside a sandbox.
  if (rule.agents === "any" && !(id && sessions.isConfined(caller.sessionId))) return;
  if (rule.agents !== "parent" && id === caller.sessionId) return;
  if (rule.agents !== "self" && id && id !== caller.sessionId && sessions.descendsFrom(id, caller.sessionId)) return;
  const reach = { self: "itself", parent: "sessions that it started", family: "itself and sessions that it started" };
  const who = rule.agents === "any" ? "A confined session" : "A session";
  throw insufficientScope(`${who} can do this only to ${reach[rule.agents === "any" ? "family" : rule.agents]}.`);
}
