// A session's terminal: connecting to it, replacing it, ending it.
import { log } from "../../base/log";
import { connectTerminal, startTerminal } from "../../terminal/client";
import { killMarked } from "../../terminal/processes";
import type { Terminal, TerminalSpec } from "../../terminal/types";
import type { Herd } from "../herd";
import type { LiveSession } from "./live";
import { designation, type SessionRecord } from "./record";
import { trackTurn } from "./turns";

/** How long a CLI that sends no status counts as working after its last output. */
const ACTIVE_MS = 2000;
/** Output this soon after a person's keystroke is taken for its echo. */
const ECHO_MS = 700;
/**
 * No steer is typed this soon after a key or a menu. The key may not show yet, and if it ended the turn, codex would
 * both send the steer and put it back into the composer.
 */
export const AFTER_KEY_MS = 700;

export const SESSION_MARKER = "SHEPHERD_SESSION_ID";

export function socketPath(herd: Herd, id: string, which: "agent" | "shell" = "agent"): string {
  return herd.path(id, `${which}.sock`);
}

/** Looks for the session's host, as after a restart. A host that cannot be asked stays unknown. */
export async function reconnect(herd: Herd, session: LiveSession): Promise<void> {
  try {
    const terminal = await connectTerminal(socketPath(herd, session.id));
    if (terminal) observe(herd, session, terminal);
    else forget(herd, session, "gone");
  } catch (error) {
    log.warn(`The terminal of ${designation(session.record)} cannot be reached`, error);
    forget(herd, session, "unknown");
  }
}

/** Runs a program in a new terminal in place of the session's last one. `facts` are stored before it starts. */
export async function replaceTerminal(
  herd: Herd,
  session: LiveSession,
  program: Pick<TerminalSpec, "argv" | "env">,
  facts: Partial<SessionRecord>,
): Promise<void> {
  await closeTerminal(herd, session);
  const terminalId = session.record.terminalId + 1;
  await herd.update(session, { ...facts, terminalId, process: null, turnsSeen: 0, emptyAtInput: 0 });
  Object.assign(session, { turnsSeen: 0, inTurn: false, quietUntil: 0, waitingFor: null });
  const spec = { ...program, socketPath: socketPath(herd, session.id), cwd: session.record.worktreePath };
  observe(herd, session, await startTerminal(spec));
}

export async function closeTerminal(herd: Herd, session: LiveSession): Promise<void> {
  const terminal = session.terminal ?? (await connectTerminal(socketPath(herd, session.id)));
  await terminal?.close();
  forget(herd, session, "gone");
}

/** Ends the agent, the shell beside it, and whatever either left running. */
export async function endProcesses(herd: Herd, session: LiveSession): Promise<void> {
  const shell = await connectTerminal(socketPath(herd, session.id, "shell"));
  await Promise.all([closeTerminal(herd, session), shell?.close()]);
  await killMarked(SESSION_MARKER, session.id);
}

function forget(herd: Herd, session: LiveSession, absence: LiveSession["absence"]): void {
  session.own("terminal", null);
  Object.assign(session, { linkLost: false, askedCommands: [] });
  if (session.host !== absence) session.hostSince = herd.now();
  Object.assign(session, { terminal: null, absence, screen: null, activity: null, subagents: [], activeUntil: 0 });
}

function observe(herd: Herd, session: LiveSession, terminal: Terminal): void {
  Object.assign(session, { terminal, hostSince: herd.now(), screen: null, screenChanged: true, linkLost: false });
  let { status, inputs, exit } = terminal.state;
  let typedAt = 0;
  const unsubscribe = terminal.onChange((change) => {
    const { state } = terminal;
    if (change === "lost") {
      // The connection can break while the host lives on; the next pass finds out which.
      forget(herd, session, "unknown");
      session.linkLost = true;
    } else if (change === "screen") {
      session.screenChanged = true;
      if (!state.status && herd.now() - typedAt > ECHO_MS) session.activeUntil = state.lastOutputAt + ACTIVE_MS;
    } else {
      if (state.inputs !== inputs) typedAt = herd.now();
      // The record comes before the redraw, so the screen is left alone until its output pauses.
      if (!Bun.deepEquals(state.status, status)) session.screen = null;
      const menuClosed = status?.state === "blocked" && state.status?.state !== "blocked";
      // Of several, we cannot tell which one that menu was for.
      if (menuClosed && session.askedCommands.length === 1) session.askedCommands = [];
      if (menuClosed || state.inputs !== inputs) session.quietUntil = herd.now() + AFTER_KEY_MS;
      if (state.exit && !exit) session.screenChanged = true;
      ({ status, inputs, exit } = state);
    }
    trackTurn(herd, session);
    herd.changed(session);
  });
  session.own("terminal", () => {
    unsubscribe();
    terminal.disconnect();
  });
}
