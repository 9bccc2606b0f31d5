// The files through which an MCP server hands messages to its agent's hook.
//
//   <inbox>/<agent pid>.<box>.json   says that the box is that agent's
//   <inbox>/<box>/<key>.json         a message that waits
//   <inbox>/<box>/<key>.<pid>.taken  one that a process is handing over; free again if that process dies
//   <inbox>/<box>/<key>.done         one that the agent was given, and the hub may now forget
//   <inbox>/<box>/claims, warned, active   others' claims, the warnings given, and the agent's last sign of work
import { renameSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../base/errors";
import type { Announcement, Claim } from "../wire";
import { agentsAbove, type ProcessId } from "./ancestry";
import { attempt, listDir, readJson } from "./local-files";
import { rootWithin } from "./marker";

/** A message from the hub, or the client's own words, which need no caution around them. */
export type Item = Announcement | { id: number; notice: string };

export interface BoxLabel {
  box: string;
  agent: ProcessId;
  /** 0 when `agent` started the server itself; 1 when another program stands between. */
  distance: number;
  server: ProcessId;
  cwd: string;
  root: string;
  /** The conversation, once the agent has named it in a tool call. */
  thread?: string;
}

/** `expiresAt` is null for as long as the hub pushes every change. */
export type KnownClaim = Omit<Claim, "expiresAt"> & { expiresAt: string | null };

export interface Entry {
  key: string;
  file: string;
  state: "waiting" | "taken" | "done";
}

/** Ids start anew with a new hub database, so the time is part of the key. */
export const keyOf = (item: Item): string => `${item.id}_${"notice" in item ? 0 : Date.parse(item.createdAt)}`;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Oldest first. */
export function listEntries(box: string): Entry[] {
  const entries = listDir(box).flatMap((file): Entry[] => {
    const [, key, suffix, taker] = /^(-?\d+_\w+)\.(json|done|(\d+)\.taken)$/.exec(file) ?? [];
    if (!key) return [];
    return [{ key, file, state: suffix === "done" ? "done" : taker && isAlive(Number(taker)) ? "taken" : "waiting" }];
  });
  return entries.sort((a, b) => Number.parseInt(a.key, 10) - Number.parseInt(b.key, 10));
}

/** Messages on their way to the agent. `settle` says whether they reached it. */
export interface Handover {
  items: Item[];
  /** How many more wait. */
  left: number;
  settle(handed: boolean): void;
}

/** Claude Code moves a hook's text to a file when it is over 10,000 characters. One message always goes. */
const HANDOVER_CHARACTERS = 7000;

/** Counts down the room in one handover. */
export function roomKeeper(): (item: Item) => boolean {
  let used = 0;
  return (item) => {
    const isFirst = used === 0;
    used += "notice" in item ? item.notice.length : item.body.length + 100;
    return isFirst || used <= HANDOVER_CHARACTERS;
  };
}

/** Reserves waiting messages by renaming them, so that of several takers exactly one gets each. */
export function takeWaiting(boxes: string[], fits = roomKeeper()): Handover {
  const taken: { stem: string; item: Item }[] = [];
  let left = 0;
  for (const box of boxes) {
    for (const { key, file, state } of listEntries(box)) {
      if (state !== "waiting") continue;
      const item = left === 0 ? readJson<Item>(join(box, file)) : undefined;
      const stem = join(box, key);
      if (left > 0 || (item && !fits(item))) left++;
      else if (item)
        attempt(() => (renameSync(join(box, file), `${stem}.${process.pid}.taken`), taken.push({ stem, item })));
    }
  }
  const settle = (handed: boolean): void => {
    for (const { stem } of taken)
      attempt(() => renameSync(`${stem}.${process.pid}.taken`, `${stem}.${handed ? "done" : "json"}`));
  };
  return { items: taken.map(({ item }) => item), left, settle };
}

export interface Asker {
  /** Where the search for the agent starts. */
  pid: number;
  /** How many programs from there up may be the agent: 2 for one that runs hooks and servers in sibling processes. */
  depth: number;
  /** Where the agent works now, and where it started if that is known. */
  folders: string[];
  thread?: string;
}

/**
 * The boxes of the asker's agent. One process may run several conversations, so a box must also be of this one's
 * repository, and for any match but the direct one, of its very folder.
 */
export function findBoxes(inbox: string, { pid, depth, folders, thread }: Asker): BoxLabel[] {
  const files = listDir(inbox).filter((file) => file.endsWith(".json"));
  if (files.length === 0) return [];
  for (const [level, agent] of agentsAbove(pid, depth).entries()) {
    const labels = files
      .filter((file) => file.startsWith(`${agent.pid}.`))
      .flatMap((file) => readJson<BoxLabel>(join(inbox, file)) ?? [])
      .filter((label) => label.agent.started === agent.started && (!thread || (label.thread ?? thread) === thread));
    const direct = level === 0 ? labels.filter((label) => label.distance === 0) : [];
    const known = direct.filter((label) => thread && label.thread === thread);
    const here = (direct.length > 0 ? direct : labels).filter((label) => folders.includes(label.cwd));
    if (known.length > 0 || here.length > 0) return known.length > 0 ? known : here;
    if (direct.length > 0) return direct.filter((label) => folders.some((folder) => rootWithin(label.root, folder)));
  }
  return [];
}
