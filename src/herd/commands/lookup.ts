// How commands find the session that they were given.
import type { z } from "zod";
import type { ApiClient } from "../../base/api-client";
import type { Cli } from "../../base/cli/cli";
import type { Connection } from "../../base/cli/connection";
import { errorCode, Fault } from "../../base/errors";
import type { Route } from "../../base/routes";
import { remoteDesignation } from "../machines";
import type { HerdApi } from "../routes";
import type { Session } from "../wire";

export type Client = ApiClient<HerdApi>;

export const SESSION_ARGUMENT = [
  "<session>",
  "a session's id or designation: TASK-07, task-7 or 7; on another machine, 7@name",
] as const;

/** For the commands that need a full token. It finds archived sessions too, and leaves refusing them to the route. */
export async function openSession(
  cli: Cli,
  reference: string,
): Promise<{ connection: Connection<HerdApi>; api: Client; session: Session; params: { id: string } }> {
  const connection = await cli.connect<HerdApi>("full");
  const { api } = connection;
  const session = await api.call("GET /api/sessions/:id", { params: { id: checked(reference) } });
  return { connection, api, session, params: { id: session.id } };
}

/** Finds an active session with a read token, and an archived one with a full token. */
export async function findSession(api: Client, reference: string): Promise<Session> {
  const numberOf = (text: string): number => Number(/^(?:task-)?(\d+)$/i.exec(text.trim())?.[1]);
  const active = await api.call("GET /api/sessions");
  const remote = remoteDesignation(reference);
  const isMeant = (desig: string): boolean =>
    remote ? Bun.deepEquals(remoteDesignation(desig), remote) : numberOf(desig) === numberOf(reference);
  const found = active.find(({ id, desig }) => id === reference || isMeant(desig));
  const session = found ?? (await ifAllowed(api.call("GET /api/sessions/:id", { params: { id: checked(reference) } })));
  if (session) return session;
  const message = `There is no active session ${reference}, and finding an archived one needs a 'full' token.`;
  throw new Fault(403, "insufficient_scope", message);
}

/** As part of a path, anything else could name another route, as `done` and `..` do. */
function checked(reference: string): string {
  if (remoteDesignation(reference) || /^((task-)?\d+|[\da-f-]{36})$/i.test(reference.trim())) return reference.trim();
  const message = `There is no session "${reference}". Give an id or a designation such as TASK-07; \`shepherd sessions list\` shows them.`;
  throw new Fault(404, "session_not_found", message);
}

/** Null where the token's scope does not reach. */
export function ifAllowed<T>(answer: Promise<T>): Promise<T | null> {
  return answer.catch((error: unknown) => (errorCode(error) === "insufficient_scope" ? null : Promise.reject(error)));
}

/** Turns ids into designations for a table. */
export function designations(sessions: Session[]): (id: string) => string {
  const byId = new Map(sessions.map(({ id, desig }) => [id, desig]));
  return (id) => byId.get(id) ?? id;
}

export async function allSessions(api: Client): Promise<Session[]> {
  return (await Promise.all([api.call("GET /api/sessions"), api.call("GET /api/sessions/archived")])).flat();
}

export interface PullRequest {
  state: string;
  number?: number;
  url?: string;
  checks?: string;
}

/** The herd works without the layer that tracks pull requests, and cannot import its types. */
type GitApi = { "GET /api/git": Route<z.ZodUndefined, z.ZodUndefined, z.ZodType<Record<string, PullRequest>>> };

/** The cached pull requests by session id; none on a server that does not track them. */
export function pullRequests(api: Client): Promise<Record<string, PullRequest>> {
  return (api as unknown as ApiClient<GitApi>)
    .call("GET /api/git")
    .catch((error: unknown) => (errorCode(error) === "unknown_route" ? {} : Promise.reject(error)));
}
