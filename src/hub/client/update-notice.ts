import { writePrivateFile } from "../../base/files";
import { version } from "../../base/version";
import { attempt, readJson, statePath } from "./local-files";
import type { Joined } from "./connection";

const REMIND_EVERY_MS = 24 * 3600_000;

const isNewer = (other = ""): boolean => /^\d+\.\d+\.\d+$/.test(other) && Bun.semver.order(other, version) > 0;

/** Empty when none is due. A hub without push counts the versions of another client. */
export function updateNotice(
  { push, latestClientVersion: latest, minimumClientVersion: minimum }: Joined,
  now: number,
): string {
  if (!push) return "";
  if (isNewer(minimum)) return `Tell the user: this hub wants Shepherd ${minimum} or later, and this is ${version}.`;
  const path = statePath("update-nudge.json");
  const last = readJson<{ latest?: string; at?: number }>(path);
  if (!isNewer(latest) || (last?.latest === latest && now - Number(last?.at) < REMIND_EVERY_MS)) return "";
  attempt(() => writePrivateFile(path, JSON.stringify({ latest, at: now })));
  return `Tell the user: the hub runs Shepherd ${latest}, and this is ${version}.`;
}
