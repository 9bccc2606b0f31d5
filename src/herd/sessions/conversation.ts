// Which conversation a session's agent is in, and what its transcript says so far.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Conversation } from "../../agents/provider";
import { isWithin } from "../../base/files";
import { inBackground, log } from "../../base/log";
import { watchChanges } from "../../base/watch";
import { agentHomePath, chosenLogin, homeVariables } from "../confinement/agent-home";
import type { Herd } from "../herd";
import { agentEnvironment } from "./environment";
import type { LiveSession } from "./live";
import { addTokens } from "./projection";

export function transcriptSize(path: string | null): number {
  return path === null ? 0 : (statSync(path, { throwIfNoEntry: false })?.size ?? 0);
}

/** Moves the session to `conversation`, or to none. The tokens of the one that it leaves still count. */
export function adoptConversation(herd: Herd, session: LiveSession, told: Conversation | null): Promise<void> {
  const conversation = told && { ...told, transcriptPath: ownTranscript(herd, session, told.transcriptPath) };
  return herd.serial.run(`transcript ${session.id}`, async () => {
    const known = session.record.conversation;
    if (known && known.id === conversation?.id) {
      const transcriptPath = conversation.transcriptPath ?? known.transcriptPath;
      await herd.update(session, { conversation: { id: known.id, transcriptPath } });
    } else {
      const earlierTokens = addTokens(session.record.earlierTokens, session.transcript?.tokens ?? null);
      session.transcript = null;
      await herd.update(session, { conversation, transcript: null, earlierTokens });
    }
    watchTranscript(herd, session);
  });
}

/** A confined agent's hooks may say anything, so it is believed only about files in its own home. */
function ownTranscript(herd: Herd, { record }: LiveSession, path: string | null): string | null {
  if (path === null || record.sandboxProfile === "trusted") return path;
  return isWithin(agentHomePath(herd.path(record.id), record.agentProvider), resolve(path)) ? resolve(path) : null;
}

/** Asks the agent's own files which conversation it is in, for when its hooks did not reach us. */
export async function locateConversation(herd: Herd, session: LiveSession): Promise<void> {
  const { process, conversation: known, worktreePath: cwd } = session.record;
  if (!process || !session.provider) return;
  const isConfined = session.record.sandboxProfile !== "trusted";
  const env = {
    ...agentEnvironment(herd.context),
    ...chosenLogin(herd.path(session.id), session.provider),
    ...(isConfined && homeVariables(herd.path(session.id), session.provider)),
  };
  const found = await session.provider.transcripts?.locate({
    ...process,
    cwd,
    env,
    known,
    dir: herd.path(session.id, "launch"),
  });
  // A hook that came meanwhile knows better.
  if (found && session.record.conversation === known) await adoptConversation(herd, session, found);
}

/** Reads what the transcript has gained. */
export function followTranscript(herd: Herd, session: LiveSession): Promise<void> {
  return herd.serial.run(`transcript ${session.id}`, async () => {
    const path = session.record.conversation?.transcriptPath;
    const transcripts = session.provider?.transcripts;
    if (!path || !transcripts) return;
    watchTranscript(herd, session);
    const before = session.transcript;
    session.transcript = await transcripts.follow(path, before);
    if (session.transcript.offset === (before?.offset ?? 0)) return;
    herd.context.events.publish("session:messages", { id: session.id });
    herd.changed(session);
  });
}

function watchTranscript(herd: Herd, session: LiveSession): void {
  const path = session.record.conversation?.transcriptPath ?? null;
  if (path === session.watchedTranscript || herd.stopped || !herd.live.has(session.id)) return;
  session.own("transcript", null);
  session.watchedTranscript = null;
  // The agent makes the file with its first message; the end of the turn comes back here.
  if (path === null || transcriptSize(path) === 0) return;
  const read = (): void => inBackground("Reading a transcript", followTranscript(herd, session));
  try {
    session.own("transcript", watchChanges(path, read));
  } catch (error) {
    log.warn("A transcript cannot be watched, so it is read at the end of each turn only", error);
  }
  session.watchedTranscript = path;
}
