import { z } from "zod";
import { errorCode, Fault } from "../../base/errors";
import { grants, type Routes } from "../../base/routes";
import type { GitState } from "../../delivery/pulls/wire";
import { doneReason, reachedState, STATES, type State } from "../../herd/commands/wait-states";
import type { Herd } from "../../herd/herd";
import { type SessionTool, sessionTool } from "../../herd/ingress/tool";
import { findStarted } from "../../herd/sessions/start";
import type { Block, Hold, Question, Session, Started } from "../../herd/wire";
import { callRoute, type Operator, resultText } from "./generate";
import { Desig } from "./table";

/** Under the minute after which MCP clients give up on a call by default. */
const DEFAULT_SECONDS = 50;
const MAX_SECONDS = 3600;
/** An agent says that it is blocked a moment before it draws the menu. */
const DRAW_MS = 2000;
const UNDRAWN_HOLDS = [undefined, "blocked-generic", "blocked-awaiting-input"];

const Input = z.strictObject({
  desig: Desig,
  until: z.array(z.enum(STATES)).min(1).default(STATES),
  timeoutSeconds: z.number().min(0).max(MAX_SECONDS).default(DEFAULT_SECONDS),
});

/** `ended` is aborted when the caller has gone, or the server stops. */
export function waitTool(herd: Herd, routes: Routes, caller: Operator, ended: AbortSignal): SessionTool {
  const { events, clock } = herd.context;

  /** Through the routes, which cover the sessions of other machines too. */
  async function find(reference: string): Promise<Started> {
    const known = herd.findLive(reference)?.view?.session ?? (await findStarted(herd, reference));
    if (known) return known;
    const reader = { ...caller, scope: "full" } as const;
    return callRoute<Session>(routes, reader, "GET /api/sessions/:id", { id: reference }).catch((error: unknown) => {
      if (errorCode(error) !== "session_not_found") throw error;
      throw new Fault(404, "session_not_found", `There is no session or held task ${reference}.`);
    });
  }

  async function look(reference: string, wanted: State[]): Promise<{ state: State | null; hold?: string }> {
    const session = await find(reference);
    if ("held" in session) return { state: null, ...session };
    const entry = async <T>(key: string): Promise<T | undefined> =>
      grants(caller.scope, routes[key]?.scope ?? "none")
        ? (await callRoute<Record<string, T>>(routes, caller, key))[session.id]
        : undefined;
    const [pr, hold, block, question] = await Promise.all([
      entry<GitState>("GET /api/git"),
      entry<Hold>("GET /api/holds"),
      entry<Block>("GET /api/blocks"),
      entry<Question>("GET /api/questions"),
    ]);
    const { desig, phase, haltReason, connection } = session;
    const details = {
      desig,
      phase,
      connection: connection?.state,
      hold: hold?.code,
      haltReason: haltReason ?? undefined,
      reason: doneReason(session, pr) ?? undefined,
      question: question?.text ?? block?.title ?? session.autopilotQuestion ?? undefined,
      options: block?.options.map((option) => option.label) ?? question?.options,
      block: block?.id,
      pr: pr && { number: pr.number, url: pr.url, state: pr.state },
    };
    // Of a machine that is away, only the past is known.
    const isStale = connection && connection.state !== "connected" && session.status !== "archived";
    return { state: isStale ? null : reachedState(session, pr, wanted), ...details };
  }

  return sessionTool({
    name: "wait",
    description:
      "Wait until a session reaches one of these states, and tell which: done, halted, needs-input (with its question), plan-ready, pr, or idle (its turn is over). After the state timeout, call it again.",
    input: Input,
    readOnly: true,
    async run({ desig, until, timeoutSeconds }) {
      let change = Promise.withResolvers<void>();
      let isOver = ended.aborted;
      const end = (): void => {
        isOver = true;
        change.resolve();
      };
      using cleanup = new DisposableStack();
      cleanup.defer(events.subscribeForClients(() => change.resolve()));
      cleanup.defer(clock.after(timeoutSeconds * 1000, end));
      cleanup.defer(() => ended.removeEventListener("abort", end));
      ended.addEventListener("abort", end);
      let drawnBy: number | null = null;
      for (;;) {
        const seen = await look(desig, until);
        const isUndrawn = seen.state === "needs-input" && UNDRAWN_HOLDS.includes(seen.hold);
        drawnBy = isUndrawn ? (drawnBy ?? herd.now() + DRAW_MS) : null;
        const drawMs = drawnBy === null ? 0 : drawnBy - herd.now();
        if (isOver || (seen.state && drawMs <= 0))
          return resultText("wait", { ...seen, state: seen.state ?? "timeout" });
        if (drawMs > 0) cleanup.defer(clock.after(drawMs, () => change.resolve()));
        await change.promise;
        change = Promise.withResolvers();
      }
    },
  });
}
