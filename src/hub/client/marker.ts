// Whether a repository takes part: the committed `.shepherd` marker, and this user's record of having declined.
import { existsSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Fault } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import { SLUG } from "../names";
import { attempt, readJson, shortHash, statePath } from "./local-files";

export type LinkState =
  | { kind: "linked"; workspace: string }
  | { kind: "declined" }
  /** `problem` says why a marker that is there does not count. It quotes nothing from the file. */
  | { kind: "unanswered"; problem?: string };

/** The nearest folder, from `dir` up, that holds `.git`. */
export function findRepoRoot(dir: string): string | null {
  for (let current = resolve(dir); ; current = dirname(current)) {
    if (existsSync(join(current, ".git"))) return current;
    if (current === dirname(current)) return null;
  }
}

/** The same for all worktrees of one repository. */
function commonGitDir(root: string): string {
  const pointer = attempt(() => /^gitdir: (.*)/.exec(readFileSync(join(root, ".git"), "utf8"))?.[1]);
  return resolve(root, pointer?.replace(/\/worktrees\/[^/]+$/, "") ?? ".git");
}

/** The root of the worktree that `dir` lies in, if that belongs to the repository at `root`. */
export function rootWithin(root: string, dir: string): string | null {
  const found = findRepoRoot(dir);
  return found && commonGitDir(attempt(() => realpathSync(found)) ?? found) === commonGitDir(root) ? found : null;
}

const markerPath = (root: string): string => join(root, ".shepherd");
const declinePath = async (root: string): Promise<string> => statePath("declined", await shortHash(root));

export async function readLinkState(root: string | null): Promise<LinkState> {
  if (!root) return { kind: "unanswered" };
  const marker = readJson<{ workspace?: unknown }>(markerPath(root));
  if (typeof marker?.workspace === "string" && SLUG.test(marker.workspace))
    return { kind: "linked", workspace: marker.workspace };
  if (existsSync(await declinePath(root))) return { kind: "declined" };
  if (!attempt(() => statSync(markerPath(root)).isFile())) return { kind: "unanswered" };
  const fault =
    marker === undefined ? "is not JSON in UTF-8" : 'has no "workspace" of lower-case letters, digits and dashes';
  return { kind: "unanswered", problem: `Its .shepherd file ${fault}; it should read {"workspace":"<slug>"}.` };
}

export function writeMarker(root: string, workspace: string): void {
  if (attempt(() => statSync(markerPath(root)).isDirectory())) {
    throw new Fault(409, "marker_blocked", `${markerPath(root)} is a folder, so the marker cannot be written there.`);
  }
  writePrivateFile(markerPath(root), `${JSON.stringify({ workspace })}\n`, 0o644);
}

export function removeMarker(root: string): void {
  if (attempt(() => statSync(markerPath(root)).isFile())) rmSync(markerPath(root));
}

export async function recordDecline(root: string): Promise<void> {
  writePrivateFile(await declinePath(root), JSON.stringify({ declinedAt: new Date().toISOString() }));
}

export async function clearDecline(root: string): Promise<void> {
  const path = await declinePath(root);
  attempt(() => rmSync(path));
}
