// A snapshot of the worktree at the end of each turn, in the session's private store.
import { Fault } from "../../base/errors";
import { log } from "../../base/log";
import { truncate } from "../../base/text";
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import { designation, type SessionRecord } from "../sessions/record";
import type { Checkpoint } from "../wire";
import {
  diffSnapshots,
  pruneSnapshots,
  restoreSnapshot,
  snapshotStoreBytes,
  snapshotWorktree,
} from "../worktree/snapshot";
import type { DiffFilter } from "../worktree/changes";
import type { Diff } from "../worktree/wire";
import { workspaceExists } from "../worktree/create";

const MAX_CHECKPOINTS = 100;
const MAX_AGE_MS = 30 * 24 * 3600_000;
const MAX_STORE_BYTES = 512 * 1024 * 1024;
/** Whatever the caps say, the last turn can be shown and the last rewind undone. */
const ALWAYS_KEPT = 3;
const TURN_SHOWS_MS = 3000;

const rowsOf = (herd: Herd, sessionId: string) =>
  herd.context.db.selectFrom("checkpoints").selectAll().where("sessionId", "=", sessionId).orderBy("n").execute();

export async function listCheckpoints(herd: Herd, sessionId: string): Promise<Checkpoint[]> {
  const rows = await rowsOf(herd, sessionId);
  return rows.map(({ n, kind, label, at, size, skipped }) => ({
    n,
    kind,
    label,
    at,
    size: JSON.parse(size),
    skipped: JSON.parse(skipped),
  }));
}

/** A checkpoint that fails is told of, and stops neither a start nor a turn. */
export async function takeCheckpoint(
  herd: Herd,
  session: LiveSession,
  kind: Checkpoint["kind"],
  label: string,
): Promise<void> {
  await herd.serial.run(`worktree ${session.id}`, async () => {
    const { record } = session;
    if (record.archivedAt !== null || !workspaceExists(herd.workspace(record))) return;
    await store(herd, record, kind, label).catch((error) => {
      log.warn(`A checkpoint of ${designation(record)} failed`, error);
      return herd.tell(record.id, "checkpoint-failed", `No checkpoint could be taken: ${error.message}`);
    });
  });
}

export function checkpointTurn(herd: Herd, session: LiveSession): Promise<void> {
  const firstLine = session.lastPrompt?.trim().split("\n")[0];
  return takeCheckpoint(herd, session, "turn", truncate(firstLine || "A turn", 100));
}

/** Gives the checkpoint that holds the worktree as it is now, which is a new one unless nothing has changed. */
async function store(herd: Herd, record: SessionRecord, kind: Checkpoint["kind"], label: string): Promise<number> {
  const workspace = herd.workspace(record);
  const rows = await rowsOf(herd, record.id);
  const last = rows.at(-1);
  const { commit, tree, skipped } = await snapshotWorktree(workspace);
  if (last?.tree === tree) return last.n;
  const files = last ? (await diffSnapshots(workspace, last.snapshot, commit, { patches: false })).files : [];
  const sum = (field: "additions" | "deletions"): number => files.reduce((total, file) => total + file[field], 0);
  const size = JSON.stringify({ files: files.length, additions: sum("additions"), deletions: sum("deletions") });
  const n = last ? last.n + 1 : 0;
  const row = {
    sessionId: record.id,
    n,
    kind,
    label,
    at: herd.now(),
    snapshot: commit,
    tree,
    size,
    skipped: JSON.stringify(skipped),
  };
  await herd.context.db.insertInto("checkpoints").values(row).execute();
  herd.context.events.publish("session:checkpoint", { id: record.id, n });
  if (kind === "turn") await prune(herd, record, [...rows, row]);
  return n;
}

async function prune(
  herd: Herd,
  record: SessionRecord,
  rows: { n: number; at: number; snapshot: string }[],
): Promise<void> {
  const workspace = herd.workspace(record);
  const tooLarge = rows.length > ALWAYS_KEPT && (await snapshotStoreBytes(workspace)) > MAX_STORE_BYTES;
  // Pruning rewrites the store, so it takes many at once.
  const most = tooLarge ? rows.length / 2 : rows.length > MAX_CHECKPOINTS ? MAX_CHECKPOINTS * 0.8 : rows.length;
  const young = rows.filter((row) => herd.now() - row.at < MAX_AGE_MS).length;
  const kept = rows.slice(-Math.max(ALWAYS_KEPT, Math.floor(Math.min(most, young))));
  if (kept.length === rows.length) return;
  const ofSession = herd.context.db.deleteFrom("checkpoints").where("sessionId", "=", record.id);
  const first = kept[0]?.n ?? 0;
  await ofSession.where("n", "<", first).execute();
  // The oldest that stays has nothing left to differ from.
  const oldest = herd.context.db.updateTable("checkpoints").where("sessionId", "=", record.id).where("n", "=", first);
  await oldest.set({ size: JSON.stringify({ files: 0, additions: 0, deletions: 0 }) }).execute();
  await pruneSnapshots(
    workspace,
    kept.map((row) => row.snapshot),
  );
}

async function findCheckpoint(herd: Herd, record: SessionRecord, n: string) {
  const rows = await rowsOf(herd, record.id);
  const index = rows.findIndex((row) => String(row.n) === n);
  const row = rows[index];
  if (row) return { row, before: rows[index - 1] ?? row };
  const range = rows.length > 0 ? `It has ${rows[0]?.n} to ${rows.at(-1)?.n}.` : "It has none yet.";
  throw new Fault(404, "checkpoint_not_found", `${designation(record)} has no checkpoint ${n}. ${range}`);
}

/** What changed between checkpoint `n` and the one before it. */
export async function checkpointDiff(herd: Herd, record: SessionRecord, n: string, options: DiffFilter): Promise<Diff> {
  const { row, before } = await findCheckpoint(herd, record, n);
  return diffSnapshots(herd.workspace(record), before.snapshot, row.snapshot, options);
}

/** Makes the files as they were at checkpoint `n`. Gives the checkpoint that undoes this. */
export async function rewind(herd: Herd, session: LiveSession, n: string): Promise<number> {
  // A steer that was just acknowledged shows as a turn a moment later.
  await herd.waitUntil(session, TURN_SHOWS_MS, () => session.settled);
  return herd.exclusive(session, () =>
    herd.serial.run(`worktree ${session.id}`, async () => {
      const { record } = session;
      const { row } = await findCheckpoint(herd, record, n);
      if (["working", "blocked"].includes(session.view?.session.lastState ?? "")) {
        throw new Fault(409, "agent_busy", `${designation(record)} is in the middle of a turn. Interrupt it first.`);
      }
      const undo = await store(herd, record, "before-rewind", `Before rewinding to ${n}`);
      await restoreSnapshot(herd.workspace(record), row.snapshot);
      await store(herd, record, "rewind", `Rewound to ${n}`);
      const told = "The operator has put the worktree's files back to an earlier state. Commits were left alone.";
      await herd.note(session, `${told} Read files again before you rely on what you remember of them.`);
      await herd.tell(record.id, "rewound", `Rewound the files to checkpoint ${n}. Rewinding to ${undo} undoes that.`);
      return undo;
    }),
  );
}
