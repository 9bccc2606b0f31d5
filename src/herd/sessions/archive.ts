// Archiving saves all of a session's work before it removes anything, and restoring brings it back.
import { existsSync } from "node:fs";
import { copyFile, mkdir, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { errorMessage, Fault, toFault } from "../../base/errors";
import { log } from "../../base/log";
import { releaseSandbox } from "../confinement/release";
import type { Herd } from "../herd";
import { indexMessages } from "../history/search";
import { failPending, requeueTask } from "../outbox/steers";
import type { Session } from "../wire";
import { removeWorkspace, restoreWorkspace, saveWorkspace } from "../worktree/archive";
import { currentBranch, workspaceExists } from "../worktree/create";
import { followTranscript, locateConversation } from "./conversation";
import { HEADER_FILE, launch, whileFrozen } from "./launch";
import { LiveSession } from "./live";
import { designation, type SessionRecord } from "./record";
import { revive } from "./resume";
import { endProcesses } from "./terminal";

/** The agents prune their own transcripts after some weeks. */
export const SAVED_TRANSCRIPT = "transcript.jsonl";

export async function archive(
  herd: Herd,
  reference: string,
  reason: NonNullable<Session["archiveReason"]>,
): Promise<void> {
  const { id } = await herd.record(reference);
  await herd.serial.run(id, async () => {
    const session = herd.findLive(id);
    if (!session) return;
    await whileFrozen(herd, session, async () => {
      const wasRunning = session.agent !== null;
      await locateConversation(herd, session);
      // First, so that nothing writes to the worktree between the saving and the removal.
      await endProcesses(herd, session);
      try {
        await herd.serial.run(`worktree ${id}`, () => saveWork(herd, session));
        const { transcript } = session;
        await herd.update(session, {
          archivedAt: herd.now(),
          archiveReason: reason,
          unfinished: "removing",
          transcript,
        });
      } catch (error) {
        if (wasRunning) await revive(herd, session).catch((failure) => log.warn("Reviving an agent failed", failure));
        const { status, code, message } = toFault(error);
        throw new Fault(
          status,
          code,
          `${designation(session.record)} was not archived, as its work cannot be saved: ${message}`,
        );
      }
      session.worktreeMissing = false;
      await finishArchiving(herd, session);
    });
    await herd.tell(
      id,
      "archived",
      session.record.terminal ? "Closed the shell." : "Saved the work and removed the worktree.",
    );
    session.releaseAll();
    herd.live.delete(id);
  });
}

async function saveWork(herd: Herd, session: LiveSession): Promise<void> {
  if (session.record.terminal) return;
  const workspace = herd.workspace(session.record);
  const branch = workspaceExists(workspace) ? await currentBranch(workspace) : null;
  if (branch) await herd.update(session, { branch });
  await saveWorkspace(herd.workspace(session.record));
  await followTranscript(herd, session);
  await indexMessages(herd, session);
  const transcript = session.record.conversation?.transcriptPath;
  // A confined agent's own home keeps it, and no path in there may be followed.
  if (transcript && !workspace.confined && existsSync(transcript))
    await copyFile(transcript, herd.path(session.id, SAVED_TRANSCRIPT));
}

/** The work is safe by now. What cannot be removed is tried again when the server next starts. */
export async function finishArchiving(herd: Herd, session: LiveSession): Promise<void> {
  try {
    await failPending(herd, session, "The session was archived before the agent took it.");
    if (!session.record.terminal) await removeWorkspace(herd.workspace(session.record));
    for (const name of [HEADER_FILE, "launch"]) await rm(herd.path(session.id, name), { recursive: true, force: true });
    await releaseSandbox(herd, session.record);
    await herd.update(session, { unfinished: null, steerFailedAt: null });
  } catch (error) {
    await herd.tell(session.id, "leftover", `The worktree could not be removed: ${errorMessage(error)}`);
  }
}

export async function restore(herd: Herd, reference: string): Promise<Session> {
  const { id } = await herd.record(reference);
  await herd.serial.run(id, async () => {
    const record = await herd.record(id);
    if (record.archivedAt === null) return;
    if (record.terminal) throw new Fault(409, "terminal_session", "A shell has nothing to restore. Open a new one.");
    const session = new LiveSession(record, herd.provider(record.agentProvider), herd.now());
    session.absence = "gone";
    if (record.unfinished === "removing") await finishArchiving(herd, session);
    const { path: worktreePath, branch } = await restoreWorkspace(herd.workspace(record));
    await restoreTranscript(herd, record);
    // Caches were not saved, so setup runs again.
    await herd.update(session, {
      worktreePath,
      branch,
      archivedAt: null,
      archiveReason: null,
      unfinished: null,
      stage: "setup",
    });
    herd.live.set(id, session);
    await whileFrozen(herd, session, async () => {
      await herd.tell(id, "restored", `Restored the worktree on ${branch}.`);
      await requeueTask(herd, session);
      await launch(herd, session).catch((error) => haltOnError(herd, session, error));
    });
  });
  return herd.show(id);
}

async function restoreTranscript(herd: Herd, record: SessionRecord): Promise<void> {
  const [path, saved] = [record.conversation?.transcriptPath, herd.path(record.id, SAVED_TRANSCRIPT)];
  if (!path || existsSync(path) || !existsSync(saved)) return;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await copyFile(saved, path);
}

/** For a launch that nobody is waiting on: the session shows why it has no agent. */
export async function haltOnError(herd: Herd, session: LiveSession, error: unknown): Promise<void> {
  const message = errorMessage(error);
  await herd.update(session, { halt: { reason: "error", at: herd.now(), message } });
  await herd.tell(session.id, "launch-failed", `The agent could not be started: ${message}`);
}
