// The herd's routes, made to cover the fleet. The router has checked the caller's scope before any of this runs.
import { z } from "zod";
import { errorMessage, Fault } from "../base/errors";
import type { Call, Route, Routes, SocketRoutes } from "../base/routes";
import { remoteDesignation } from "../herd/machines";
import { Session } from "../herd/wire";
import { bridge, call } from "./calls";
import { CLOSE_LOST } from "./channels";
import type { Member } from "./member";
import type { Mirror } from "./mirror";
import { FACT_ROUTES } from "./protocol";
import { type Forwarded, isSessionRoute, isTiedToMachine, type Local } from "./services";

/** A list of archived sessions does without a machine that is slower than this. */
const GATHER_MS = 3000;
const HALT_MS = 30_000;

type AnyCall = Call<unknown, unknown>;

const isAssistant = ({ caller }: AnyCall): boolean => caller.kind === "operator" && caller.via === "assistant";

const Retry = z.looseObject({ ids: z.array(z.string()) });

export function forwarding(local: Local, ownName: string, member: Member): { routes: Routes; sockets: SocketRoutes } {
  const { herd } = local;
  const { roster } = member;
  const routes: Routes = {};

  /** `own` is the route as it is on this machine. */
  function widen<T>(key: string, handle: (given: AnyCall, own: (given: AnyCall) => Promise<T>) => unknown): void {
    const route = local.routes[key];
    if (route)
      routes[key] = { ...route, handle: (given) => handle(given, async (it) => (await route.handle(it)) as T) };
  }

  /** The session's machine, or null for this one, and what it is called there. */
  function locate(reference: string): { mirror: Mirror | null; id: string } {
    const named = remoteDesignation(reference);
    if (!named)
      return { mirror: herd.live.has(reference) ? null : (roster.owners.get(reference) ?? null), id: reference };
    const mirror = roster.mirrors.get(named.machine) ?? null;
    if (!mirror && named.machine !== ownName) {
      throw new Fault(404, "session_not_found", `No machine of the fleet is named ${named.machine}.`);
    }
    return { mirror, id: String(named.number) };
  }

  const ask = async ({ name }: Mirror, request: Forwarded, signal?: AbortSignal): Promise<Response> =>
    call(member.open(name), "route", request, signal);
  const askFor = async <T>(...given: Parameters<typeof ask>): Promise<T> => (await (await ask(...given)).json()) as T;

  async function forward(key: string, route: Route, mirror: Mirror, given: AnyCall): Promise<unknown> {
    const { params, body, caller, request } = given;
    if (caller.kind !== "operator" && !key.startsWith("GET ")) {
      throw new Fault(403, "insufficient_scope", "A session can only read the sessions of another machine.");
    }
    if (isTiedToMachine(key)) throw new Fault(409, "remote_unsupported", `That works only on ${mirror.name} itself.`);
    if (key === "GET /api/sessions/:id" && !mirror.isConnected) {
      const isMeant = ({ id, desig }: Session): boolean =>
        id === params.id || String(remoteDesignation(desig)?.number) === params.id;
      const seen = mirror.sessions.values().find(isMeant);
      if (seen) return seen;
    }
    const { search } = new URL(request.url);
    const idempotencyKey = request.headers.get("idempotency-key");
    const answer = await ask(
      mirror,
      { key, params, search, body, idempotencyKey, byAssistant: isAssistant(given) },
      request.signal,
    );
    if (route.response !== Session) return answer;
    return Response.json(mirror.show((await answer.json()) as Session), { status: answer.status });
  }

  for (const [key, route] of Object.entries(local.routes)) {
    if (!isSessionRoute(key, route)) continue;
    widen(key, (given, own) => {
      const { mirror, id } = locate(given.params.id);
      const there = { ...given, params: { ...given.params, id } };
      return mirror ? forward(key, route, mirror, there) : own(there);
    });
  }

  for (const key of Object.keys(FACT_ROUTES)) {
    widen<object>(key, async (given, own) =>
      Object.assign({}, ...[...roster.mirrors.values()].map(({ facts }) => facts[key]), await own(given)),
    );
  }

  widen<Session[]>("GET /api/sessions", async (given, own) =>
    [...(await own(given)), ...roster.sessions()].sort((a, b) => a.createdAt - b.createdAt),
  );

  for (const key of ["GET /api/sessions/archived", "GET /api/sessions/done"]) {
    widen<Session[]>(key, async (given, own) => {
      const theirs = roster.listed().map(async (mirror) => {
        const found = await askFor<Session[]>(mirror, { key }, AbortSignal.timeout(GATHER_MS)).catch(() => []);
        return found.map((session) => mirror.show(session));
      });
      const all = (await Promise.all([own(given), ...theirs])).flat();
      return all.sort((a, b) => (b.archivedAt ?? 0) - (a.archivedAt ?? 0));
    });
  }

  widen<{ halted: number }>("POST /api/halt", async (given, own) => {
    const failures: string[] = [];
    const mayWork = roster.listed().filter(({ isConnected, sessions }) => isConnected || sessions.size > 0);
    const theirs = mayWork.map((mirror) =>
      askFor<{ halted: number }>(mirror, { key: "POST /api/halt" }, AbortSignal.timeout(HALT_MS)).catch((error) => {
        failures.push(errorMessage(error));
        return { halted: 0 };
      }),
    );
    const halted = (await Promise.all([own(given), ...theirs])).reduce((sum, it) => sum + it.halted, 0);
    if (failures.length === 0) return { halted };
    const message = `Halted ${halted}, but not every machine was reached. ${failures.join(" ")}`;
    throw new Fault(502, "halt_incomplete", message, { details: { halted } });
  });

  widen<Record<string, number>>("POST /api/retry", async (given, own) => {
    const retry = Retry.parse(given.body);
    const total: Record<string, number> = { resumed: 0, steered: 0, total: 0 };
    const parts = [...Map.groupBy(retry.ids.map(locate), ({ mirror }) => mirror)].map(([mirror, located]) => {
      const body = { ...retry, ids: located.map(({ id }) => id) };
      return mirror
        ? askFor<typeof total>(mirror, { key: "POST /api/retry", body, byAssistant: isAssistant(given) })
        : own({ ...given, body });
    });
    for (const part of await Promise.all(parts))
      for (const name in total) total[name] = (total[name] ?? 0) + (part[name] ?? 0);
    return total;
  });

  const terminal = local.sockets["/pty/:id"];
  if (!terminal) return { routes, sockets: {} };
  const open: typeof terminal.open = (socket, given) => {
    const { mirror, id } = locate(given.params.id);
    if (!mirror) return terminal.open(socket, { ...given, params: { id } });
    if (mirror.isConnected)
      return bridge(member.open(mirror.name), "terminal", { id, search: given.url.search }, socket);
    socket.close(CLOSE_LOST, `${mirror.name} is disconnected`);
    return {};
  };
  return { routes, sockets: { "/pty/:id": { ...terminal, open } } };
}
