import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Herd } from "./herd";
import type { LiveSession } from "./sessions/live";
import { pruneUploads } from "./sessions/uploads";
import { housekeeping } from "./settings";
import { holdsUnlandedWork } from "./worktree/archive";
import { workspaceExists } from "./worktree/create";

const RETENTION_MS = 30 * 24 * 3600_000;
const RETENTION_KEEP = 250;

/** Nothing tells us when someone deletes a worktree, so this looks. It starts no subprocess. */
export function checkWorktrees(herd: Herd, sessions: Iterable<LiveSession>): void {
  for (const session of sessions) {
    const { record } = session;
    if (record.unfinished || record.archivedAt !== null) continue;
    const missing = record.terminal ? !existsSync(record.worktreePath) : !workspaceExists(herd.workspace(record));
    if (missing === session.worktreeMissing) continue;
    session.worktreeMissing = missing;
    herd.changed(session);
  }
}

/** Forgets expired uploads, and old archives that hold nothing which exists nowhere else. */
export async function prune(herd: Herd): Promise<void> {
  await pruneUploads(herd);
  if (!herd.context.settings.get(housekeeping)) return;
  const archived = await herd.records.archived();
  const old = archived.filter(
    (record, rank) => rank >= RETENTION_KEEP || herd.now() - (record.archivedAt ?? 0) > RETENTION_MS,
  );
  for (const { id, archivedAt } of old) {
    if (herd.stopped) return;
    await herd.serial.run(id, async () => {
      const record = await herd.records.find(id);
      if (record?.archivedAt !== archivedAt || record.unfinished) return;
      if (!record.terminal && (await holdsUnlandedWork(herd.workspace(record)))) return;
      await rm(herd.path(id), { recursive: true, force: true });
      await herd.context.db.deleteFrom("message_index").where("sessionId", "=", id).execute();
      await herd.records.remove(id);
    });
  }
}
