// Bringing an agent back to a worktree that is still there.
import { errorMessage, Fault, toFault } from "../../base/errors";
import { fenceUntrusted, truncate } from "../../base/text";
import type { Herd } from "../herd";
import { addSteer, requeueTask } from "../outbox/steers";
import { requeueUnread } from "../outbox/unread";
import type { AgentChoice } from "../wire";
import { restoreWorkspace } from "../worktree/archive";
import { workspaceExists } from "../worktree/create";
import { chooseAgent } from "./choice";
import { adoptConversation, locateConversation } from "./conversation";
import { launch, whileFrozen } from "./launch";
import type { LiveSession } from "./live";
import { designation } from "./record";
import { closeTerminal, reconnect } from "./terminal";

const HANDOFF_MESSAGES = 8;
const HANDOFF_MESSAGE_CHARS = 4000;

/** Starts the agent again unless it runs; `force` replaces one that does. True if it was started. */
export async function resume(
  herd: Herd,
  session: LiveSession,
  { force = false }: { force?: boolean },
): Promise<boolean> {
  const runs = (): boolean => session.terminal !== null && !session.terminal.state.exit;
  if (runs() && !force) return false;
  return herd.exclusive(session, async () => {
    if (session.host === "unknown") await reconnect(herd, session);
    if (runs() && !force) return false;
    await revive(herd, session).catch((error) => {
      const { code, message } = toFault(error);
      throw new Fault(409, code, message, { cause: error });
    });
    return true;
  });
}

/** For callers that already have the session to themselves. */
export function revive(herd: Herd, session: LiveSession): Promise<void> {
  return whileFrozen(herd, session, async () => {
    const { record } = session;
    if (!record.terminal) {
      await rebuildIfMissing(herd, session);
      await locateConversation(herd, session);
    }
    await launch(herd, session);
  });
}

async function rebuildIfMissing(herd: Herd, session: LiveSession): Promise<void> {
  const workspace = herd.workspace(session.record);
  if (workspaceExists(workspace)) return;
  await closeTerminal(herd, session);
  const { path: worktreePath, branch } = await restoreWorkspace(workspace);
  session.worktreeMissing = false;
  await herd.update(session, { worktreePath, branch, stage: "setup" });
  await herd.tell(session.id, "rebuilt", `The worktree was missing, and was made again from ${branch}.`);
}

/** Revives every stranded session, each by itself. */
export async function reviveStranded(
  herd: Herd,
): Promise<{ revived: number; failed: { id: string; error: string }[] }> {
  const stranded = [...herd.live.values()].filter((session) => session.view?.session.liveness === "stranded");
  const failed: { id: string; error: string }[] = [];
  for (const session of stranded) {
    await resume(herd, session, {}).catch((error) => failed.push({ id: session.id, error: errorMessage(error) }));
  }
  return { revived: stranded.length - failed.length, failed };
}

/** Carries on in the same worktree. The same agent keeps its conversation, unless `fresh`; another is told the story. */
export function relaunch(herd: Herd, session: LiveSession, request: AgentChoice & { fresh?: boolean }): Promise<void> {
  return herd.exclusive(session, async () => {
    const { record } = session;
    const sameAgent = (request.agentProvider ?? record.agentProvider) === record.agentProvider;
    const kept = sameAgent ? { agentProvider: record.agentProvider, model: record.model, effort: record.effort } : {};
    const { provider, model, effort } = await chooseAgent(herd, record.repoPath, { ...kept, ...request });
    await whileFrozen(herd, session, async () => {
      await locateConversation(herd, session);
      if (!sameAgent || request.fresh) {
        await closeTerminal(herd, session);
        await requeueUnread(herd, session);
        await requeueTask(herd, session);
        if (record.prompted)
          await addSteer(herd, session, { text: await handoff(session), source: "task", first: true });
        await adoptConversation(herd, session, null);
        await herd.update(session, { prompted: false, process: null, agentProvider: provider.id });
        session.provider = provider;
      }
      await herd.update(session, { model, effort });
      await revive(herd, session).catch(async (error) => {
        if (session.record.prompted) await herd.update(session, { model: record.model, effort: record.effort });
        throw error;
      });
    });
  });
}

async function handoff({ record, provider }: LiveSession): Promise<string> {
  const path = record.conversation?.transcriptPath;
  const options = { limit: HANDOFF_MESSAGES, includeUser: true };
  const messages = (path && (await provider?.transcripts?.messages(path, options))) || [];
  const story = messages.map(({ role, text }) => `[${role}] ${truncate(text, HANDOFF_MESSAGE_CHARS)}`).join("\n\n");
  return [
    `You are taking over ${designation(record)} from another agent, whose work is in this worktree. Look at \`git status\` and the commits since ${record.baseBranch}, then carry on with what is left.`,
    story && `The end of its conversation:\n${fenceUntrusted("earlier conversation", story)}`,
    `The task:\n${record.prompt}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
