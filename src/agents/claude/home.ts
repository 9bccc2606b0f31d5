// The files that claude keeps for its user.
import { existsSync } from "node:fs";
import { mkdir, realpath, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { errorCode } from "../../base/errors";
import { readTextFile, writePrivateFile } from "../../base/files";
import { describeFiles } from "../commands";
import {
  askProcesses,
  CLOCK_SLACK_MS,
  findById,
  type Launched,
  notedConversation,
  ownPid,
  readOrEmpty,
} from "../locate";
import { type Env, homeOf } from "../program";
import type { Conversation } from "../provider";

/** claude holds its lock for a few milliseconds. */
const LOCK_TRIES = 25;
const LOCK_RETRY_MS = 20;

const stateSchema = z.looseObject({ projects: z.record(z.string(), z.looseObject({})).optional() });
const processSchema = z.object({ sessionId: z.string(), startedAt: z.number(), cwd: z.string() });
const settingsSchema = z.object({ env: z.record(z.string(), z.unknown()) });

export function claudeHome(env: Env): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");
}

/** The value as it was written, keys in their order, if it fits the schema. */
export function parseJson<T>(schema: z.ZodType<T>, text: string): T | null {
  try {
    const value: T = JSON.parse(text);
    return schema.safeParse(value).success ? value : null;
  } catch {
    return null;
  }
}

export function userSettings(env: Env): Record<string, unknown> {
  return parseJson(z.looseObject({}), readTextFile(join(claudeHome(env), "settings.json")) ?? "") ?? {};
}

/** The variables that the user's settings add to claude's environment. */
export function settingsEnv(env: Env): Record<string, unknown> {
  return settingsSchema.safeParse(userSettings(env)).data?.env ?? {};
}

/** Where the record cannot be changed safely, it is left alone and claude asks in its own dialog. */
export function trustFolder(folder: string, env: Env): Promise<void> {
  return changeProject(folder, env, (project) => ({ ...project, hasTrustDialogAccepted: true }));
}

export async function forgetFolder(folder: string, env: Env): Promise<void> {
  if (existsSync(folder)) await changeProject(folder, env, () => undefined);
}

type Project = Record<string, unknown> | undefined;

async function changeProject(folder: string, env: Env, change: (project: Project) => Project): Promise<void> {
  const link = join(env.CLAUDE_CONFIG_DIR || homeOf(env), ".claude.json");
  const path = await realpath(link).catch(() => link);
  const key = await realpath(folder);
  const read = (): z.infer<typeof stateSchema> | null => parseJson(stateSchema, readTextFile(path) ?? "{}");
  try {
    const known = read()?.projects?.[key];
    if (Bun.deepEquals(change(known), known)) return;
    await withLock(`${link}.lock`, async () => {
      const mode = ((await stat(path).catch(() => null))?.mode ?? 0o600) & 0o777;
      const state = read();
      if (!state) return;
      const projects = { ...state.projects, [key]: change(state.projects?.[key]) };
      writePrivateFile(path, JSON.stringify({ ...state, projects }, null, 2), mode);
    });
  } catch (error) {
    if (!["EACCES", "EPERM", "EROFS", "EBUSY"].includes(errorCode(error) ?? "")) throw error;
  }
}

/** The lock that a running claude takes too. Gives up on one that stays taken. */
async function withLock(lock: string, work: () => Promise<void>): Promise<void> {
  await mkdir(dirname(lock), { recursive: true, mode: 0o700 });
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    try {
      await mkdir(lock);
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
      await Bun.sleep(LOCK_RETRY_MS);
      continue;
    }
    return work().finally(() => rmdir(lock));
  }
}

export async function findTranscript({ id, transcriptPath }: Conversation, env: Env): Promise<string | null> {
  const projects = join(claudeHome(env), "projects");
  if (transcriptPath?.startsWith(`${projects}/`) && existsSync(transcriptPath)) return transcriptPath;
  return findById(projects, "*/{id}.jsonl", id);
}

export async function locateConversation(launch: Launched): Promise<Conversation | null> {
  const { env, known } = launch;
  const cwd = await realpath(launch.cwd).catch(() => launch.cwd);
  const running = await askProcesses(launch.pid, async (pid) => {
    const text = await readOrEmpty(join(claudeHome(env), "sessions", `${await ownPid(pid)}.json`));
    const record = parseJson(processSchema, text);
    // The file of a killed claude stays, and its process id is used again.
    return record?.cwd === cwd && record.startedAt >= launch.startedAt - CLOCK_SLACK_MS ? record.sessionId : null;
  });
  const id = running ?? (await notedConversation(launch)) ?? known?.id;
  if (!id || (id === known?.id && known.transcriptPath)) return known;
  return { id, transcriptPath: await findTranscript({ id, transcriptPath: null }, env) };
}

/** The commands and skills of the project, then those of the user, which outrank them. */
export async function ownCommands(cwd: string, env: Env): Promise<[string, string][]> {
  const found: [string, string][] = [];
  for (const root of [join(cwd, ".claude"), claudeHome(env)]) {
    for (const { path, description } of await describeFiles(join(root, "commands"), "**/*.md")) {
      found.push([path.slice(0, -".md".length).replaceAll("/", ":"), description]);
    }
    for (const { path, name, description, hidden } of await describeFiles(join(root, "skills"), "*/SKILL.md")) {
      if (!hidden) found.push([name ?? basename(dirname(path)), description]);
    }
  }
  return found;
}
