// Ties a conversation to a launch through its processes. The newest one in a folder could be a sibling's.
import { readdir, readlink, stat } from "node:fs/promises";
import { withFile } from "./jsonl";
import { conversationFile } from "./launch";
import type { Transcripts } from "./provider";

export type Launched = Parameters<Transcripts["locate"]>[0];

/** Clocks of files and processes are coarser than ours. */
export const CLOCK_SLACK_MS = 1000;
/** Room for a sandbox and a launcher script above the agent. */
const WRAPPER_DEPTH = 8;
/** Far above any note, record or command file. */
const MAX_FILE_BYTES = 1 << 20;

/** Processes and their files come and go while they are read, and other systems have no /proc. */
export async function readOrEmpty(path: string): Promise<string> {
  const text = withFile(path, async (file, size) => (size > MAX_FILE_BYTES ? "" : file.readFile("utf8")));
  return (await text.catch(() => "")) ?? "";
}

const listOrEmpty = (path: string): Promise<string[]> => readdir(path).catch(() => []);

/** The first answer of `ask`, going down from `pid`, so that an agent is met before any that it started. */
export async function askProcesses<T>(pid: number, ask: (pid: number) => Promise<T | null>): Promise<T | null> {
  let level = [pid];
  for (let depth = 0; depth < WRAPPER_DEPTH; depth++) {
    for (const member of level) {
      const answer = await ask(member);
      if (answer) return answer;
    }
    level = (await Promise.all(level.map(childrenOf))).flat();
  }
  return null;
}

async function childrenOf(pid: number): Promise<number[]> {
  const threads = await listOrEmpty(`/proc/${pid}/task`);
  const lists = await Promise.all(threads.map((thread) => readOrEmpty(`/proc/${pid}/task/${thread}/children`)));
  return lists.join(" ").split(" ").filter(Boolean).map(Number);
}

/** The id by which a process knows itself, which differs in a sandbox. */
export async function ownPid(pid: number): Promise<number> {
  return Number(/^NSpid:.*\b(\d+)$/m.exec(await readOrEmpty(`/proc/${pid}/status`))?.[1] ?? pid);
}

export async function openFiles(pid: number): Promise<string[]> {
  const descriptors = await listOrEmpty(`/proc/${pid}/fd`);
  return Promise.all(descriptors.map((descriptor) => readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => "")));
}

/** The conversation that this launch's hook saw last. */
export async function notedConversation({ dir, startedAt }: Launched): Promise<string | null> {
  if (!dir) return null;
  const note = await stat(conversationFile(dir)).catch(() => null);
  if (!note?.isFile() || note.mtimeMs < startedAt - CLOCK_SLACK_MS) return null;
  return (await readOrEmpty(conversationFile(dir))) || null;
}

/** The path of the first file below `folder` that matches `pattern` with the conversation's id in place of `{id}`. */
export async function findById(folder: string, pattern: string, id: string): Promise<string | null> {
  if (!/^\w[\w-]*$/.test(id) || (await listOrEmpty(folder)).length === 0) return null;
  const paths = new Bun.Glob(pattern.replace("{id}", id)).scan({ cwd: folder, absolute: true, followSymlinks: true });
  for await (const path of paths) return path;
  return null;
}
