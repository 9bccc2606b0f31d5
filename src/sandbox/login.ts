// A sandbox works on a copy of the user's login. A refresh on either side spends the old token, so each side's
// change is carried to the other. A mount could not do that: it stays on the old file when the user's is replaced.
import { existsSync, realpathSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { readTextFile, writePrivateFile } from "../base/files";
import { watchChanges } from "../base/watch";
import { readWithin } from "./agent-files";

export interface SharedLogin {
  /** The user's JSON file, and the keys of it that make up the login. */
  original: string;
  keys: string[];
  /** At the top of a folder that the sandbox can write. */
  copy: string;
  /** Out of the sandbox's reach: what both held when they last agreed. */
  agreed: string;
}

type Json = Record<string, unknown>;

function parse(text: string | null): Json | null {
  try {
    return Object(JSON.parse(text ?? ""));
  } catch {
    return null;
  }
}

/** Whether `next` has a value wherever `before` has one. A logout or a failed refresh does not. */
function isRenewal(before: unknown, next: unknown): boolean {
  if (!before || Array.isArray(before)) return true;
  if (typeof before !== "object") return typeof next === typeof before && Boolean(next);
  return Object.entries(before).every(([key, value]) => isRenewal(value, (next as Json | undefined)?.[key]));
}

export function syncLogin({ original, keys, copy, agreed }: SharedLogin): void {
  const pick = (file: Json): Json => Object.fromEntries(Object.entries(file).filter(([key]) => keys.includes(key)));
  const text = readTextFile(original);
  if (text === null) {
    // The user has logged out. A login that was made inside stays there.
    if (existsSync(agreed)) for (const path of [copy, agreed]) rmSync(path, { force: true, recursive: true });
    return;
  }
  const whole = parse(text);
  if (!whole) return;
  const copied = readWithin(dirname(copy), copy);
  const [outside, inside, last] = [pick(whole), parse(copied), parse(readTextFile(agreed))];
  const changedOutside = !Bun.deepEquals(outside, last);
  // It is being written.
  if (copied !== null && !inside && !changedOutside) return;
  const renewed = inside && !changedOutside && Object.keys(outside).length > 0 && isRenewal(outside, inside);
  const login = renewed ? pick(inside) : outside;
  if (!Bun.deepEquals(login, outside)) writePrivateFile(realpathSync(original), JSON.stringify({ ...whole, ...login }));
  if (!inside || !Bun.deepEquals(login, pick(inside))) writePrivateFile(copy, JSON.stringify({ ...inside, ...login }));
  if (!Bun.deepEquals(login, last)) writePrivateFile(agreed, JSON.stringify(login));
}

/** Keeps both in step from now on. Gives what does so one last time. */
export function shareLogin(login: SharedLogin): () => void {
  const sync = (): void => {
    try {
      syncLogin(login);
    } catch {
      // The sandbox has put something else in the copy's place, and must not end its warden by that.
    }
  };
  for (const path of [existsSync(login.original) ? realpathSync(login.original) : login.original, login.copy]) {
    // Whatever the name: a file that is renamed into place may be reported under that of its draft.
    if (existsSync(dirname(path))) watchChanges(dirname(path), sync);
  }
  sync();
  return sync;
}
