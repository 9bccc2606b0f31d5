import { z } from "zod";
import { Fault } from "../../base/errors";
import { grants, type Routes } from "../../base/routes";
import type { GitState } from "../../delivery/pulls/wire";
import { doneReason, reachedState, STATES, type State } from "../../herd/commands/wait-states";
import type { Herd } from "../../herd/herd";
import { type SessionTool, sessionTool } from "../../herd/ingress/tool";
import { findStarted } from "../../herd/sessions/start";
import { callRoute, type Operator, resultText } from "./generate";
import { Desig } from "./table";

/** Under the minute after which MCP clients give up on a call by default. */
const DEFAULT_SECONDS = 50;
const MAX_SECONDS = 3600;
/** An agent says that it is blocked a moment before it draws the menu. */
const DRAW_MS = 2000;

const Input = z.strictObject({
  desig: Desig,
  until: z.array(z.enum(STATES)).min(1).default(STATES),
  timeoutSeconds: z.number().min(0).max(MAX_SECONDS).default(DEFAULT_SECONDS),
});

/** `ended` is aborted when the caller has gone, or the server stops. */
export function waitTool(herd: Herd, routes: Routes, caller: Operator, ended: AbortSignal): SessionTool {
  const { events, clock } = herd.context;

  async function look(reference: string, wanted: State[]): Promise<{ state: State | null }> {
    const session = herd.findLive(reference)?.view?.session ?? (await findStarted(herd, reference));
    if (!session) throw new Fault(404, "session_not_found", `There is no session or held task ${reference}.`);
    if ("held" in session) return { state: null, ...session };
    const pr = (await callRoute<Record<string, GitState>>(routes, caller, "GET /api/git"))[session.id];
    const { desig, phase, haltReason } = session;
    const view = herd.findLive(session.id)?.view;
    // As on the routes, only the full scope reads what an agent asks.
    const { block, question } = (grants(caller.scope, "full") && view) || {};
    const details = {
      desig,
      phase,
      hold: view?.hold?.code,
      haltReason: haltReason ?? undefined,
      reason: doneReason(session, pr) ?? undefined,
      question: question?.text ?? block?.title ?? session.autopilotQuestion ?? undefined,
      options: block?.options.map((option) => option.label) ?? question?.options,
      block: block?.id,
      pr: pr && { number: pr.number, url: pr.url, state: pr.state },
    };
    return { state: reachedState(session, pr, wanted), ...details };
  }

  async function menuDrawn(reference: string): Promise<void> {
    const live = herd.findLive(reference);
    if (!live) return;
    const undrawn = ["blocked-generic", "blocked-awaiting-input"];
    await herd.waitUntil(live, DRAW_MS, () => !undrawn.includes(live.view?.hold?.code ?? ""));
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
      cleanup.defer(events.subscribe(() => change.resolve()));
      cleanup.defer(clock.after(timeoutSeconds * 1000, end));
      cleanup.defer(() => ended.removeEventListener("abort", end));
      ended.addEventListener("abort", end);
      for (;;) {
        await menuDrawn(desig);
        const seen = await look(desig, until);
        if (seen.state || isOver) return resultText("wait", { ...seen, state: seen.state ?? "timeout" });
        await change.promise;
        change = Promise.withResolvers();
      }
    },
  });
}
