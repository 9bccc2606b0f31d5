import { type Db, type Migration, pendingMigrations } from "../../base/database";
import { Fault, toFault } from "../../base/errors";
import { log } from "../../base/log";
import type { Env } from "../../base/subprocess";
import { backupPaths } from "./folder";

/** A database whose schema is about to change is backed up first, or else left as it is. */
export async function backUpBeforeMigrating(db: Db, migrations: Migration[], env: Env): Promise<void> {
  const pending = await pendingMigrations(db, migrations);
  if (pending.length === 0 || pending.length === migrations.length) return;
  const paths = backupPaths(env);
  const { makeBackup } = await import("./snapshot");
  const { name } = await makeBackup(paths).catch((cause: unknown) => {
    const message = `The database was not upgraded, because it cannot be backed up to ${paths.dir} first: ${toFault(cause).message}`;
    throw new Fault(500, "backup_failed", message, { cause });
  });
  log.info(`Backed the database up to ${paths.dir}/${name} before upgrading it.`);
}
