import type { Cli, Register } from "../../base/cli/cli";
import { usage } from "../../base/cli/exit";
import { table, timeText } from "../../base/cli/output";
import { withEnvFile } from "../../base/env-file";
import { errorCode, Fault } from "../../base/errors";
import type { MachineApi } from "../feature";
import type { BackupPaths } from "./folder";

const sizeText = (bytes: number): string => `${Math.ceil(bytes / 1024).toLocaleString("en")} KB`;

function meansOwnServer({ flags }: Cli): boolean {
  return !(flags.url ?? flags.profile ?? (process.env.SHEPHERD_URL || process.env.SHEPHERD_INGRESS_HEADER_FILE));
}

async function ownPaths(): Promise<BackupPaths> {
  return (await import("./folder")).backupPaths(await withEnvFile(process.env));
}

/** Backups matter most when the server does not start, so this account's own are then reached without it. */
function orLocally<T>(cli: Cli, answer: Promise<T>, locally: (paths: BackupPaths) => Promise<T>): Promise<T> {
  return answer.catch(async (error: unknown) =>
    errorCode(error) === "unreachable" && meansOwnServer(cli) ? locally(await ownPaths()) : Promise.reject(error),
  );
}

export const registerBackup: Register = (program, cli) => {
  async function make(): Promise<void> {
    const { api } = await cli.connect<MachineApi>("full");
    const made = await orLocally(cli, api.call("POST /api/backups"), async (paths) =>
      (await import("./snapshot")).makeBackup(paths),
    );
    cli.print(made, () => `Made and verified ${made.name} (${sizeText(made.bytes)}).`);
  }
  const backup = program.command("backup").description("Back the database up now").action(make);

  backup
    .command("list")
    .description("List the backups, newest first")
    .action(async () => {
      const { api } = await cli.connect<MachineApi>("full");
      const found = await orLocally(cli, api.call("GET /api/backups"), async ({ dir }) => ({
        dir,
        backups: (await import("./folder")).listBackups(dir),
      }));
      const rows = found.backups.map(({ name, at, bytes }) => [name, timeText(at), sizeText(bytes)]);
      cli.print(found, () => table(["NAME", "TAKEN", "SIZE"], rows, `No backups in ${found.dir}.`));
    });

  backup
    .command("restore")
    .description("Replace this account's database with a backup, while the server is stopped. The old one is kept")
    .argument("<backup>", "a name from `shepherd backup list`, a path, or latest")
    .action(async (wanted: string) => {
      if (!meansOwnServer(cli)) throw usage("Restore a backup on the server's own account, outside any session.");
      const [{ listBackups }, { restoreBackup }] = await Promise.all([import("./folder"), import("./snapshot")]);
      const { database, dir } = await ownPaths();
      const listed = listBackups(dir).find(({ name }) => name === wanted || wanted === "latest");
      const file = listed ? `${dir}/${listed.name}` : wanted;
      if (!(await Bun.file(file).exists())) {
        throw new Fault(404, "backup_not_found", `There is no backup "${wanted}", in ${dir} or as a path.`);
      }
      const replaced = await restoreBackup(file, database);
      const kept = replaced ? ` The database that it replaced is now ${replaced}.` : "";
      cli.print({ restored: file, database, replaced }, () => `Restored ${file}.${kept}`);
    });
};
