import type { AgentProvider, HookEvent } from "../../agents/provider";
import { Fault } from "../../base/errors";
import type { Herd } from "../herd";
import { acknowledge } from "../outbox/steers";
import { adoptConversation } from "../sessions/conversation";
import type { LiveSession } from "../sessions/live";
import { noticeEdit, unsettle } from "../sessions/turns";
import { hooksIngest, hooksSignals } from "../settings";

/** From a hook that announces a menu until the status record says so. Nothing is typed meanwhile. */
const MENU_AHEAD_MS = 3000;
/** How long that hook is held, so that a steer on its way reaches the composer and not the menu. */
const HOLD_HOOK_MS = 2000;

/** Takes in one hook of a session's agent. Gives the reply, if there is something to tell the model. */
export async function receiveHook(herd: Herd, session: LiveSession, payload: unknown): Promise<object | null> {
  const { settings } = herd.context;
  const { provider } = session;
  const event = provider?.readHook(payload);
  if (!provider || !event) throw new Fault(400, "invalid_input", "That is not a hook of this session's agent.");
  if (!settings.get(hooksIngest)) return null;
  const signals = settings.get(hooksSignals);
  if (signals && !(await isOwnConversation(herd, session, event))) return null;

  trackSubagents(session, event, herd.now());
  if (signals) await act(herd, session, provider, event);
  herd.changed(session);
  return signals ? contextReply(herd, session, provider, event) : null;
}

/** Only the start of a conversation, or a prompt to it, moves the session there: others may be a sub-agent's. */
async function isOwnConversation(herd: Herd, session: LiveSession, event: HookEvent): Promise<boolean> {
  const known = session.record.conversation;
  const isKnown = known?.id === event.conversation.id;
  const opens = event.kind === "start" || event.kind === "prompt";
  if (opens || (isKnown && !known.transcriptPath)) await adoptConversation(herd, session, event.conversation);
  return isKnown || opens || event.menuAhead || event.subagent !== undefined;
}

function trackSubagents(session: LiveSession, { kind, subagent }: HookEvent, now: number): void {
  if (!subagent || (kind !== "subagent-start" && kind !== "subagent-stop")) return;
  const others = session.subagents.filter((known) => known.id !== subagent.id);
  session.subagents = kind === "subagent-start" ? [...others, { ...subagent, startedAt: now }] : others;
}

async function act(herd: Herd, session: LiveSession, provider: AgentProvider, event: HookEvent): Promise<void> {
  if (event.kind === "prompt") {
    session.hooked = true;
    session.lastPrompt = event.prompt ?? null;
    unsettle(herd, session, { expectsTurn: !session.inTurn });
    const [oldest] = session.pending;
    if (oldest?.attempt && provider.isSteer(event.prompt ?? "", oldest.text)) await acknowledge(herd, session, oldest);
    await herd.update(session, { prompted: true });
  }
  if (event.kind === "tool-start" && event.tool) {
    session.activity = { tool: event.tool.name, summary: event.tool.summary, at: herd.now() };
  }
  if (event.kind === "tool-end" || event.kind === "stop") session.activity = null;
  // A shell command can change files too.
  if (event.kind === "tool-end" && (event.tool?.edits || event.tool?.name === "Bash")) noticeEdit(herd, session);
  if (event.askedCommand)
    session.askedCommands = [...new Set([...session.askedCommands, event.askedCommand])].slice(-2);
  if (event.menuAhead) {
    session.quietUntil = herd.now() + HOLD_HOOK_MS + MENU_AHEAD_MS;
    await herd.waitUntil(session, HOLD_HOOK_MS, () => !session.pending[0]?.attempt);
  }
}

async function contextReply(
  herd: Herd,
  session: LiveSession,
  provider: AgentProvider,
  event: HookEvent,
): Promise<object | null> {
  if (event.subagent || !provider.contextReply(event, "")) return null;
  const texts: (string | null | undefined)[] = [];
  if (session.record.notes.length > 0) {
    await herd.update(session, ({ notes }) => {
      texts.push(...notes);
      return { notes: [] };
    });
  }
  if (!session.record.plain) {
    for (const extension of herd.extensions) texts.push(await extension.hookContext?.(session, event));
  }
  const context = texts.filter(Boolean).join("\n\n");
  return context ? provider.contextReply(event, context) : null;
}
