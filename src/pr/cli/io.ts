import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { systemClock } from "../../base/clock";
import { errorMessage } from "../../base/errors";
import { stripControls } from "../../base/text";
import { dataFault, inputFault } from "../exit";
import type { Host } from "../session";

/** Sixteen times what GitHub lets a body hold. */
const MAX_INPUT_BYTES = 1024 * 1024;

export function processHost(): Host {
  const warn = (message: string): void => console.error(`pr-shepherd: ${stripControls(message)}`);
  return { cwd: process.cwd(), env: process.env, clock: systemClock, warn };
}

/** Reads a file, or stdin for `-`. With `regularOnly`, a symlink, pipe or device is refused without waiting on it. */
export function readInput(path: string, regularOnly: boolean): string {
  const buffer = Buffer.allocUnsafe(MAX_INPUT_BYTES + 1);
  let size = 0;
  let file = 0;
  try {
    if (regularOnly) file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    else if (path !== "-") file = openSync(path, "r");
    if (regularOnly && !fstatSync(file).isFile()) throw new Error("it is not a regular file");
    for (let got = 1; got > 0 && size < buffer.length; size += got)
      got = readSync(file, buffer, size, buffer.length - size, null);
  } catch (error) {
    throw inputFault(`${path} cannot be read: ${errorMessage(error).replace(/^ELOOP.*/, "it is a symbolic link")}`);
  } finally {
    if (file !== 0) closeSync(file);
  }
  if (size > MAX_INPUT_BYTES) throw dataFault(`${path} is larger than 1 MB.`);
  const text = new TextDecoder().decode(buffer.subarray(0, size));
  if (text.includes("\0")) throw dataFault(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}
