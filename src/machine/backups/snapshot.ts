// Making and restoring a backup. Both block, so neither runs in a server that is answering.
import { Database } from "bun:sqlite";
import { createReadStream, createWriteStream, existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { lockDatabase, openSqlite } from "../../base/database";
import { errorCode, errorMessage, Fault, toFault } from "../../base/errors";
import { makePrivateDir, writePrivateFile } from "../../base/files";
import { syncToDisk } from "../../herd/worktree/disk";
import type { Backup } from "../wire";
import { type BackupPaths, expired, listBackups, timeStamp } from "./folder";

const DRAFT = ".backup-draft-";
/** Far longer than a backup takes, so a draft this old was left by one that was killed. */
const ABANDONED_MS = 6 * 3600_000;

async function draftIn(dir: string): Promise<{ path: string } & AsyncDisposable> {
  for (const name of readdirSync(makePrivateDir(dir)).filter((entry) => entry.startsWith(DRAFT))) {
    const madeAt = statSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - madeAt > ABANDONED_MS) rmSync(join(dir, name), { recursive: true, force: true });
  }
  const folder = await mkdtemp(join(dir, DRAFT));
  return { path: join(folder, "db"), [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true }) };
}

function verify(path: string): void {
  using sqlite = new Database(path);
  const [verdict] = sqlite.query("PRAGMA integrity_check(1)").values().flat();
  if (verdict !== "ok") throw new Error(`the integrity check says: ${verdict}`);
  sqlite.query("SELECT name FROM migrations").all();
}

export async function makeBackup({ database, dir }: BackupPaths): Promise<Backup> {
  if (!existsSync(database)) throw new Fault(404, "no_database", `There is no database at ${database} to back up.`);
  await using draft = await draftIn(dir);
  {
    using sqlite = new Database(database, { readonly: true });
    sqlite.run("PRAGMA busy_timeout = 5000");
    sqlite.run("VACUUM INTO ?", [draft.path]);
  }
  verify(draft.path);
  const packed = `${draft.path}.gz`;
  await pipeline(createReadStream(draft.path), createGzip(), createWriteStream(packed, { mode: 0o600 }));
  await syncToDisk(packed);

  const nameAt = (time: number): string => `shepherd-${timeStamp(time)}.db.gz`;
  let at = Math.floor(Date.now() / 1000) * 1000;
  while (existsSync(join(dir, nameAt(at)))) at += 1000;
  const made = { name: nameAt(at), at, bytes: statSync(packed).size };
  renameSync(packed, join(dir, made.name));
  await syncToDisk(dir);
  writePrivateFile(join(dir, ".last-success"), `${new Date(at).toISOString()}\n`);
  // After the clock was set back, the new one may look old.
  for (const { name } of expired(listBackups(dir))) if (name !== made.name) rmSync(join(dir, name), { force: true });
  return made;
}

/** Gives where the database that it replaced now is, if there was one. */
export async function restoreBackup(file: string, database: string): Promise<string | null> {
  using undo = new DisposableStack();
  undo.defer(lockStopped(database));
  await using draft = await draftIn(dirname(database));
  try {
    await pipeline(createReadStream(file), createGunzip(), createWriteStream(draft.path, { mode: 0o600 }));
    verify(draft.path);
    await openSqlite(draft.path).destroy();
    forgetWorkUnderWay(draft.path);
  } catch (cause) {
    if (toFault(cause).code === "disk_full") throw toFault(cause);
    const why = errorCode(cause) === "foreign_database" ? "it is another program's database" : errorMessage(cause);
    throw new Fault(422, "bad_backup", `${basename(file)} is not a whole backup (${why}). Nothing was changed.`);
  }
  await syncToDisk(draft.path);
  const aside = `${database}.before-restore-${timeStamp(Date.now())}-${process.pid}`;
  const replaces = existsSync(database);
  // A log that stayed behind would be played into the restored file.
  for (const part of ["", "-wal", "-shm"]) if (existsSync(database + part)) renameSync(database + part, aside + part);
  renameSync(draft.path, database);
  await syncToDisk(dirname(database));
  return replaces ? aside : null;
}

function lockStopped(database: string): () => void {
  try {
    return lockDatabase(database);
  } catch (error) {
    if (errorCode(error) !== "database_in_use") throw error;
    const message = `The server is using ${database}. Stop it (agents keep running), restore, and start it again.`;
    throw new Fault(409, "database_in_use", message);
  }
}

/**
 * What was under way at the time of the backup has ended since. A start would take it for a crash: it would discard a
 * worktree that was then being made, with all the work done in it later, and type old steers a second time.
 */
function forgetWorkUnderWay(path: string): void {
  using sqlite = new Database(path);
  sqlite.run("PRAGMA journal_mode = DELETE");
  sqlite.run(
    "UPDATE sessions SET facts = json_set(facts, '$.unfinished', NULL) WHERE facts ->> 'unfinished' IS NOT NULL",
  );
  const error = "It was waiting when the restored backup was taken, and may have been delivered since.";
  const failed = sqlite
    .query<{ sessionId: string }, [string, number]>(
      "UPDATE steers SET state = 'failed', attempt = NULL, error = ?, settledAt = ? WHERE state = 'waiting' RETURNING sessionId",
    )
    .all(error, Date.now());
  for (const { sessionId } of failed) {
    sqlite.run("UPDATE sessions SET facts = json_set(facts, '$.steerFailedAt', ?) WHERE id = ?", [
      Date.now(),
      sessionId,
    ]);
  }
}
