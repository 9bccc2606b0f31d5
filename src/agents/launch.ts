// What the launches of claude and codex have in common.
import { cp, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { Fault } from "../base/errors";
import { readTextFile } from "../base/files";
import { agentEnv, type Env } from "./program";
import type { LaunchSpec } from "./provider";

/** The name of Shepherd's MCP server, and so the prefix of its tools. */
export const MCP_NAME = "shepherd";

/** Where the hook leaves the id of the conversation. */
export function conversationFile(dir: string): string {
  return join(dir, "conversation-id");
}

/** Where an agent's status line leaves what it was told. */
export function statusFile(dir: string): string {
  return join(dir, "status.json");
}

export function launchEnv(program: string, spec: LaunchSpec): Env {
  const env = agentEnv(program, spec.env);
  if (spec.hooksUrl) {
    env.SHEPHERD_HOOKS_URL = spec.hooksUrl;
    env.SHEPHERD_INGRESS_HEADER_FILE = spec.headerFile;
    env.SHEPHERD_CONVERSATION_FILE = conversationFile(spec.dir);
  }
  // The session's key must not travel through the user's proxy.
  if (spec.mcpUrl && Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name))) {
    const direct = [env.no_proxy, env.NO_PROXY, new URL(spec.mcpUrl).hostname].flatMap(
      (list) => list?.split(",") ?? [],
    );
    env.NO_PROXY = env.no_proxy = direct.includes("*") ? "*" : [...new Set(direct)].filter(Boolean).join(",");
  }
  return env;
}

export function ingressHeaders(spec: LaunchSpec): Record<string, string> {
  const [name, value] = (readTextFile(spec.headerFile) ?? "").trim().split(/:\s*(.*)/);
  if (!name || !value) throw new Error(`${spec.headerFile} holds no header`);
  return { [name]: value };
}

/** Copies, because a confined agent sees its session's folder but not where a link would lead. */
export async function copySkills(skillDirs: string[], target: string): Promise<void> {
  await rm(target, { recursive: true, force: true });
  for (const dir of skillDirs) await cp(dir, join(target, basename(dir)), { recursive: true, dereference: true });
}

export function conversationGone(id: string, folder: string): Fault {
  const message = `The conversation ${id} is no longer in ${folder}. Use \`shepherd relaunch\` to carry on in a new one.`;
  return new Fault(409, "conversation_gone", message);
}
