// The server's side of backups: when one is due, and when they have stopped working.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { every } from "../../base/clock";
import type { Context } from "../../base/context";
import { errorMessage, Fault } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import { log } from "../../base/log";
import { programCommand } from "../../base/programs";
import { Serial } from "../../base/serial";
import { run } from "../../base/subprocess";
import type { Backup, Backups } from "../wire";
import { type BackupPaths, backupPaths, listBackups } from "./folder";

const HOUR_MS = 3600_000;
const STALE_MS = 3 * HOUR_MS;
/** Short, so that a server which is often restarted, or a laptop which sleeps, still gets its backups. */
const LOOK_MS = 5 * 60_000;
const TIMEOUT_MS = 30 * 60_000;

export class BackupSchedule {
  /** Why the last attempt failed. */
  failure: string | null = null;
  private readonly paths: BackupPaths;
  private readonly serial = new Serial();
  private readonly startedAt: number;
  private warned = false;

  constructor(
    private readonly context: Pick<Context, "clock" | "env" | "events">,
    private readonly onStale: () => void,
  ) {
    this.paths = backupPaths(context.env);
    this.startedAt = context.clock.now();
  }

  start(): () => void {
    return every(this.context.clock, LOOK_MS, () => void this.look());
  }

  list(): Backups {
    return { dir: this.paths.dir, backups: listBackups(this.paths.dir) };
  }

  make(): Promise<Backup> {
    return this.serial.run("backup", async () => {
      const argv = programCommand("src/machine/backups/backup-main.ts", this.paths.database, this.paths.dir);
      const result = await run(argv, { timeoutMs: TIMEOUT_MS, cwd: "/" });
      this.failure = result.code === 0 ? null : result.stderr.trim() || "it was killed";
      if (this.failure) throw new Fault(502, "backup_failed", `The backup failed: ${this.failure}`);
      const backup: Backup = JSON.parse(result.stdout);
      this.context.events.publish("backup:made", { at: backup.at });
      return backup;
    });
  }

  lastSuccessAt(): number | null {
    return this.markedAt(".last-success");
  }

  isStale(): boolean {
    const since = this.lastSuccessAt() ?? this.markedAt(".backup-configured") ?? this.startedAt;
    return this.context.clock.now() - since > STALE_MS;
  }

  /** Makes a backup if one is due. It never throws. */
  async look(): Promise<void> {
    try {
      const configured = join(this.paths.dir, ".backup-configured");
      if (!existsSync(configured)) writePrivateFile(configured, "");
      const age = Math.abs(this.context.clock.now() - (this.lastSuccessAt() ?? 0));
      if (age > HOUR_MS - LOOK_MS / 2) await this.make();
    } catch (error) {
      this.failure ??= errorMessage(error);
      log.warn("The hourly backup failed", error);
    }
    const stale = this.isStale();
    if (stale && !this.warned) this.onStale();
    this.warned = stale;
  }

  private markedAt(name: string): number | null {
    const path = join(this.paths.dir, name);
    return existsSync(path) ? statSync(path).mtimeMs : null;
  }
}
