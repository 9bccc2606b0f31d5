import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { errorCode, errorMessage, Fault } from "../../base/errors";
import { makePrivateDir, writePrivateFile } from "../../base/files";
import { attempt, statePath } from "../client/local-files";
import { oddShape } from "./editor";

/** An edit takes milliseconds, so an older lock was left by a process that died. */
const STALE_LOCK_MS = 10_000;
const LOCK_RETRY_MS = 25;

/** Agents that start together must not each add the hook. */
export async function withInstallLock<T>(work: () => Promise<T> | T): Promise<T> {
  const lock = statePath("hooks", "install.lock");
  makePrivateDir(dirname(lock));
  for (;;) {
    try {
      writeFileSync(lock, "", { flag: "wx" });
      break;
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
      if (Math.abs(Date.now() - (attempt(() => statSync(lock).mtimeMs) ?? Date.now())) > STALE_LOCK_MS)
        rmSync(lock, { force: true });
      await Bun.sleep(LOCK_RETRY_MS);
    }
  }
  try {
    return await work();
  } finally {
    rmSync(lock, { force: true });
  }
}

/** Keeps `content` under `name`, or beside it when that holds something else. */
export function backUp(name: string, content: Uint8Array): void {
  const path = statePath("hooks", "backups", name);
  if (!existsSync(path)) writePrivateFile(path, content);
  else if (!readFileSync(path).equals(content)) writePrivateFile(`${path}.${Date.now()}`, content);
}

/**
 * Changes a user's settings file, after a backup. Its mode, line ends and byte order mark stay, and so does a link to
 * it. Tells whether there was anything to change.
 */
export function editFile(path: string, backupName: string, edit: (text: string) => string): boolean {
  try {
    const exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
    const target = exists ? realpathSync(path) : path;
    const read = (): Buffer => (existsSync(target) ? readFileSync(target) : Buffer.alloc(0));
    const bytes = read();
    const raw = attempt(() => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes));
    if (raw === undefined) throw oddShape("it is not UTF-8");
    const mark = raw.startsWith("\ufeff") ? "\ufeff" : "";
    const isCrlf = raw.includes("\r\n") && !/(?<!\r)\n/.test(raw);
    const text = (isCrlf ? raw.replaceAll("\r\n", "\n") : raw).slice(mark.length);
    const edited = edit(text);
    if (edited === text) return false;
    const mode = exists ? statSync(target).mode & 0o777 : 0o600;
    if (exists) {
      accessSync(target, constants.W_OK);
      backUp(backupName, bytes);
    }
    if (!read().equals(bytes)) throw oddShape("another program changed it just then");
    writePrivateFile(target, mark + (isCrlf ? edited.replaceAll("\n", "\r\n") : edited));
    chmodSync(target, mode);
    return true;
  } catch (cause) {
    throw new Fault(409, "settings_untouched", `${path} was left untouched: ${errorMessage(cause)}.`, { cause });
  }
}
