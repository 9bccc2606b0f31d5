// One notification for each turn's end, question, menu and halt.
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import type { Hold } from "../wire";
import type { Message, Notification, Notifier } from "./notifier";
import { reducedPushMode } from "./settings";

/** A menu is reported a moment before its text is drawn. */
const DRAWN_MS = 1000;
/** In reduced mode, a pause shorter than this is not yet the operator's turn. */
const STABLE_MS = 5000;

/** A halt by the operator is no news, and the holds of delivery have kinds of their own. */
const HEADLINES: Partial<Record<Hold["code"], string>> = {
  "worktree-missing": "lost its worktree",
  stranded: "lost its terminal",
  unreachable: "does not answer",
  "setup-failed": "failed its setup",
  "halted-error": "failed",
  "agent-exited": "has exited",
  "blocked-menu": "needs a choice",
  "blocked-yes-no": "needs a choice",
  "blocked-awaiting-input": "needs input",
  "blocked-stall": "has stalled",
  "blocked-generic": "needs input",
  "browser-login": "needs a login",
  question: "has a question",
  "halted-usage": "reached its usage limit",
  "steer-failed": "did not get a steer",
};

/** What a session waits for. `occasion` tells one wait from the next, and is the same after a restart. */
function waitOf({ view, record, turnsSeen, host }: LiveSession): { occasion: string; message: Message } | null {
  const headline = view?.hold && HEADLINES[view.hold.code];
  if (!view?.hold || !headline || record.terminal) return null;
  const { session, hold, block, question } = view;
  const asking = hold.code.startsWith("blocked-") && hold.code !== "blocked-stall";
  // One prompt passes through several codes while it is drawn.
  const cause = asking
    ? ["asking", typeof host === "object" && host.status?.at]
    : [hold.code, hold.code === "steer-failed" && record.steerFailedAt];
  const body = question?.text ?? block?.title ?? session.haltMessage ?? "";
  return {
    occasion: JSON.stringify([session.terminalId, hold.code === "stranded" ? 0 : turnsSeen, ...cause]),
    message: { title: `${session.name} ${headline}`, body, path: `/s/${session.desig}` },
  };
}

/** Gives what stops it. */
export async function watchSessions(herd: Herd, notifier: Notifier): Promise<() => void> {
  const { db, events, settings } = herd.context;
  const rows = await db.selectFrom("push_told").selectAll().execute();
  const told = new Map(rows.filter((row) => herd.live.has(row.sessionId)).map((row) => [row.sessionId, row.occasion]));

  function send(notification: Omit<Notification, "category">): void {
    const reduced = { kind: "ready", category: null, afterMs: STABLE_MS };
    notifier.send({ category: "agent", ...notification, ...(settings.get(reducedPushMode) && reduced) });
  }

  function announceWait(sessionId: string): void {
    const current = (): ReturnType<typeof waitOf> => {
      const session = herd.findLive(sessionId);
      const wait = session && waitOf(session);
      return wait?.occasion === told.get(sessionId) ? null : wait;
    };
    if (!current()) return;
    let occasion = "";
    send({
      kind: "blocked",
      sessionId,
      afterMs: DRAWN_MS,
      lasting: true,
      compose() {
        const wait = current();
        occasion = wait?.occasion ?? "";
        return wait?.message ?? null;
      },
      async told() {
        if (!herd.findLive(sessionId)) return;
        told.set(sessionId, occasion);
        await db.replaceInto("push_told").values({ sessionId, occasion }).execute();
      },
    });
  }

  function announceRest(sessionId: string): void {
    const turn = herd.findLive(sessionId)?.turnsSeen;
    const compose = (): Message | null => {
      const live = herd.findLive(sessionId);
      if (!live?.view || live.view.hold || live.turnsSeen !== turn) return null;
      if (!["idle", "pr_open"].includes(live.view.session.phase)) return null;
      const { name, desig } = live.view.session;
      return { title: `${name} finished its turn`, body: live.transcript?.lastMessage ?? "", path: `/s/${desig}` };
    };
    if (compose()) send({ kind: "done", sessionId, compose });
  }

  // What came up while the server was down is news, except that a reboot strands every session at once.
  for (const { session, hold } of herd.views()) if (hold?.code !== "stranded") announceWait(session.id);
  return events.subscribe(({ event, data }) => {
    if (event === "session:hold" || event === "session:block") announceWait(data.id);
    else if (event === "session:turn-ended") announceRest(data.id);
    else if (event === "session:archived") told.delete(data.id);
  });
}
