import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { writePrivateFile } from "../../base/files";
import { shellQuote } from "../../base/programs";
import { describeFiles } from "../commands";
import { HOOK_COMMAND, HOOK_TIMEOUT_SECONDS, SHARED_HOOKS } from "../hooks";
import { conversationGone, copySkills, ingressHeaders, launchEnv, MCP_NAME } from "../launch";
import { readOrEmpty } from "../locate";
import { checkArgument, requireProgram } from "../program";
import type { Launch, LaunchSpec } from "../provider";
import { codexHome, findRollout, userConfig } from "./home";
import { roleSettings } from "./role";

/** The most that codex allows this hook. It warns of more. */
const SESSION_END_TIMEOUT_SECONDS = 3;
/** What a commit writes in the repository. Its hooks and config, which run code outside the sandbox, stay closed. */
const COMMIT_FOLDERS = ["objects", "refs", "logs", "reftable", "lfs"];

export async function launchCodex(spec: LaunchSpec): Promise<Launch> {
  const program = requireProgram("codex", spec.env);
  if (spec.resume && !(await findRollout(spec.resume, spec.env))) {
    throw conversationGone(spec.resume.id, codexHome(spec.env));
  }
  const argv = [program, ...(spec.resume ? ["resume", spec.resume.id] : []), "--no-daemon", "--cd", spec.cwd];
  const set = (key: string, value: unknown): void => {
    argv.push("-c", checkArgument(`${key}=${inlineToml(value)}`, `The setting ${key} for codex`, "Shorten it."));
  };
  // What is set here replaces the user's value, so a text or a list starts with theirs.
  const own = userConfig(spec.env);

  if (!spec.tui.fullscreen) argv.push("--no-alt-screen");
  // Its stars are drawn into the composer, where they would read as a draft.
  set("tui.effects.starfield", false);
  if (spec.model) argv.push("--model", spec.model);
  if (spec.effort) set("model_reasoning_effort", spec.effort);
  // A trusted folder's .codex/config.toml can start programs.
  set("projects", { [await realpath(spec.repoPath)]: { trust_level: spec.role ? "untrusted" : "trusted" } });
  if (spec.role) {
    const servers = Object.keys(own.mcp_servers ?? {});
    for (const [key, value] of Object.entries(roleSettings(spec, servers))) set(key, value);
  } else if (spec.bypassPermissions) argv.push("--dangerously-bypass-approvals-and-sandbox");
  else if (own.default_permissions === ":workspace") {
    // This profile ignores the setting below. A stricter one must not be given the flag.
    for (const folder of await commitFolders(spec)) argv.push("--add-dir", folder);
  } else {
    const roots = [...(own.sandbox_workspace_write?.writable_roots ?? []), ...(await commitFolders(spec))];
    if (roots.length > 0) set("sandbox_workspace_write.writable_roots", roots);
  }
  if (spec.hooksUrl) set("hooks", trustedHooks());
  if (spec.mcpUrl) {
    const headers = join(spec.dir, "codex", "mcp-headers.json");
    writePrivateFile(headers, JSON.stringify(ingressHeaders(spec)));
    set(`mcp_servers.${MCP_NAME}`, {
      url: spec.mcpUrl,
      http_headers_helper: shellQuote(["cat", headers]),
      default_tools_approval_mode: "approve",
      ...(spec.role && { enabled: true, required: true }),
    });
  }
  const ours = [spec.instructions, await offerSkills(spec)].filter(Boolean);
  if (ours.length > 0)
    set("developer_instructions", [!spec.role && own.developer_instructions, ...ours].filter(Boolean).join("\n\n"));
  return { argv, env: launchEnv(program, spec), conversationId: spec.resume?.id ?? null, tookPrompt: false };
}

/**
 * Our hooks with the hashes by which codex knows that they were reviewed. The flag that skips the review would also
 * run the repository's own hooks unseen.
 */
function trustedHooks(): object {
  const hooks: Record<string, unknown> = {};
  const state: Record<string, unknown> = {};
  for (const event of SHARED_HOOKS) {
    const timeout = event === "SessionEnd" ? SESSION_END_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS;
    // The hash is of JSON with sorted keys.
    const handlers = [{ async: false, command: HOOK_COMMAND, timeout, type: "command" }];
    const name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const hash = Bun.CryptoHasher.hash("sha256", JSON.stringify({ event_name: name, hooks: handlers }), "hex");
    hooks[event] = [{ hooks: handlers }];
    state[`/<session-flags>/config.toml:${name}:0:0`] = { trusted_hash: `sha256:${hash}` };
  }
  return { ...hooks, state };
}

/** A linked worktree keeps its commits outside the folder that codex's own sandbox lets it write. */
async function commitFolders({ cwd }: LaunchSpec): Promise<string[]> {
  const link = /^gitdir: (.+)/.exec(await readOrEmpty(join(cwd, ".git")))?.[1];
  if (!link) return [];
  const gitDir = resolve(cwd, link);
  const common = resolve(gitDir, (await readOrEmpty(join(gitDir, "commondir"))).trim());
  return [gitDir, ...COMMIT_FOLDERS.map((name) => join(common, name))].filter((folder) => existsSync(folder));
}

/** codex loads skills only from the user's and the repository's folders, so ours are listed in the instructions. */
async function offerSkills({ dir, skillDirs }: LaunchSpec): Promise<string> {
  if (skillDirs.length === 0) return "";
  const folder = join(dir, "codex", "skills");
  await copySkills(skillDirs, folder);
  const skills = await describeFiles(folder, "*/SKILL.md");
  const list = skills.map(({ path, description }) => `- ${join(folder, path)}: ${description}`);
  return ["Further skills. When one fits the task, read its file and follow it.", ...list].join("\n");
}

/** smol-toml writes documents, and `-c` takes one inline value. */
function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (typeof value === "string") return JSON.stringify(value.toWellFormed()).replaceAll("\x7f", "\\u007f");
  if (typeof value !== "object" || value === null) return String(value);
  const entries = Object.entries(value).map(([key, item]) => `${inlineToml(key)}=${inlineToml(item)}`);
  return `{${entries.join(",")}}`;
}
