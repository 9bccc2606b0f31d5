// The folder of backups: their names, and which of them are kept.
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expandHome } from "../../base/files";
import { databasePath } from "../../base/local-login";
import type { Env } from "../../base/subprocess";
import type { Backup } from "../wire";

const NAME = /^shepherd-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z\.db\.gz$/;
const DAY_MS = 24 * 3600_000;

/** The newest backup of each of the last `count` periods that have one is kept. */
const TIERS: { count: number; period(at: number): number | string }[] = [
  { count: 48, period: (at) => at },
  { count: 14, period: (at) => Math.floor(at / DAY_MS) },
  // Day 0 was a Thursday, and weeks begin on Monday.
  { count: 8, period: (at) => Math.floor((at / DAY_MS + 3) / 7) },
  { count: 12, period: (at) => new Date(at).toISOString().slice(0, 7) },
];

export interface BackupPaths {
  database: string;
  dir: string;
}

/** `env` is the result of `withEnvFile`. */
export function backupPaths(env: Env): BackupPaths {
  const database = resolve(databasePath(env));
  return { database, dir: resolve(expandHome(env.SHEPHERD_BACKUP_DIR?.trim() || join(dirname(database), "backups"))) };
}

export function timeStamp(at: number): string {
  return new Date(at).toISOString().replace(/[-:]|\.\d+/g, "");
}

/** Newest first. */
export function listBackups(dir: string): Backup[] {
  const names = existsSync(dir) ? readdirSync(dir).filter((name) => NAME.test(name)) : [];
  const backups = names.flatMap((name) => {
    const at = Date.parse(name.replace(NAME, "$1-$2-$3T$4:$5:$6Z"));
    const bytes = statSync(join(dir, name), { throwIfNoEntry: false })?.size;
    return bytes === undefined || Number.isNaN(at) ? [] : { name, at, bytes };
  });
  return backups.sort((a, b) => b.at - a.at);
}

/** Those of `backups`, newest first, that no tier keeps. */
export function expired<T extends { at: number }>(backups: T[]): T[] {
  const newestOfEach = TIERS.flatMap(({ count, period }) =>
    [...Map.groupBy(backups, ({ at }) => period(at)).values()].slice(0, count).map(([newest]) => newest),
  );
  return backups.filter((backup) => !newestOfEach.includes(backup));
}
