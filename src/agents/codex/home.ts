// The files that codex keeps for its user.
import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readTextFile } from "../../base/files";
import { parseToml } from "../../base/toml";
import { readForward, withFile } from "../jsonl";
import { askProcesses, findById, type Launched, notedConversation, openFiles } from "../locate";
import { type Env, homeOf } from "../program";
import type { Conversation } from "../provider";

const ROLLOUT = /\/rollout-[\dT-]{19}-([\w-]+)\.jsonl$/;

const configSchema = z.object({
  model: z.string().optional(),
  default_permissions: z.string().optional(),
  mcp_servers: z.record(z.string(), z.unknown()).optional(),
  developer_instructions: z.string().optional(),
  sandbox_workspace_write: z.object({ writable_roots: z.array(z.string()).optional() }).optional(),
});

export function codexHome(env: Env): string {
  return env.CODEX_HOME || join(homeOf(env), ".codex");
}

export function userConfig(env: Env): z.infer<typeof configSchema> {
  const path = join(codexHome(env), "config.toml");
  return parseToml(configSchema, readTextFile(path) ?? "", path);
}

export async function findRollout({ id, transcriptPath }: Conversation, env: Env): Promise<string | null> {
  const sessions = join(codexHome(env), "sessions");
  if (transcriptPath?.startsWith(`${sessions}/`) && existsSync(transcriptPath)) return transcriptPath;
  return findById(sessions, "*/*/*/rollout-*-{id}.jsonl*", id);
}

export async function locateConversation(launch: Launched): Promise<Conversation | null> {
  const cwd = await realpath(launch.cwd).catch(() => launch.cwd);
  const running = await askProcesses(launch.pid, (pid) => newestOpenRollout(pid, cwd));
  if (running) return running;
  const id = await notedConversation(launch);
  if (!id || id === launch.known?.id) return launch.known;
  return { id, transcriptPath: await findRollout({ id, transcriptPath: null }, launch.env) };
}

/** codex keeps open the rollouts of its sub-agents and of the conversations before `/new`. */
async function newestOpenRollout(pid: number, cwd: string): Promise<Conversation | null> {
  let newest: Conversation | null = null;
  let newestAt = 0;
  for (const path of await openFiles(pid)) {
    const id = ROLLOUT.exec(path)?.[1];
    if (!id || !(await isConversationIn(path, cwd))) continue;
    const { mtimeMs } = await stat(path);
    if (mtimeMs >= newestAt) [newest, newestAt] = [{ id, transcriptPath: path }, mtimeMs];
  }
  return newest;
}

/** The folder guards against a process id that has gone to another session's codex. */
async function isConversationIn(path: string, cwd: string): Promise<boolean> {
  let header = "";
  const takeFirst = (line: Buffer): boolean => {
    header = line.toString();
    return true;
  };
  await withFile(path, (file, size) => readForward(file, 0, size, takeFirst));
  return header.includes('"source":"cli"') && header.includes(`"cwd":${JSON.stringify(cwd)}`);
}
