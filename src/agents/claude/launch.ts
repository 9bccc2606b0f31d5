import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "../../base/files";
import { shellQuote } from "../../base/programs";
import { HOOK_COMMAND, HOOK_TIMEOUT_SECONDS, SHARED_HOOKS } from "../hooks";
import { conversationGone, copySkills, ingressHeaders, launchEnv, MCP_NAME, statusFile } from "../launch";
import { requireProgram } from "../program";
import type { Launch, LaunchSpec } from "../provider";
import { claudeHome, findTranscript, trustFolder } from "./home";
import { roleArguments, roleSettings } from "./role";
import { statusLine } from "./status-line";

const HOOKS = [...SHARED_HOOKS, "PostToolUseFailure", "StopFailure"];
/** Each of these outranks a key helper, or competes with it. */
const OTHER_CREDENTIALS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];

export async function launchClaude(spec: LaunchSpec): Promise<Launch> {
  const program = requireProgram("claude", spec.env);
  if (spec.resume && !(await findTranscript(spec.resume, spec.env))) {
    throw conversationGone(spec.resume.id, claudeHome(spec.env));
  }
  await trustFolder(spec.repoPath, spec.env);

  const write = (name: string, content: string | object): string => {
    const path = join(spec.dir, "claude", name);
    writePrivateFile(path, typeof content === "string" ? content : JSON.stringify(content));
    return path;
  };
  const conversationId = spec.resume?.id ?? crypto.randomUUID();
  const argv = [program, spec.resume ? "--resume" : "--session-id", conversationId];
  if (spec.model) argv.push("--model", spec.model);
  if (spec.effort) argv.push("--effort", spec.effort);
  if (spec.bypassPermissions) argv.push("--dangerously-skip-permissions");
  if (spec.role) argv.push(...roleArguments(spec.role));
  if (spec.instructions) argv.push("--append-system-prompt-file", write("instructions.md", spec.instructions));
  if (spec.mcpUrl) {
    // Without `alwaysLoad`, the model may have to search for our tools.
    const server = { type: "http", url: spec.mcpUrl, headers: ingressHeaders(spec), alwaysLoad: true };
    argv.push("--mcp-config", write("mcp.json", { mcpServers: { [MCP_NAME]: server } }));
  }
  if (spec.skillDirs.length > 0) {
    const plugin = join(spec.dir, "claude", "plugin");
    write("plugin/.claude-plugin/plugin.json", { name: MCP_NAME });
    await copySkills(spec.skillDirs, join(plugin, "skills"));
    argv.push("--plugin-dir", plugin);
  }
  // A key in the environment would open a dialog, and reach every command.
  const apiKeyHelper = spec.apiKey && shellQuote(["cat", write("api-key", spec.apiKey)]);
  argv.push("--settings", write("settings.json", { ...settingsFor(spec), ...(apiKeyHelper && { apiKeyHelper }) }));
  // Made here and never replaced, so that it can be watched and mounted.
  appendFileSync(statusFile(spec.dir), "", { mode: 0o600 });

  const env = launchEnv(program, spec);
  if (spec.apiKey) for (const name of OTHER_CREDENTIALS) delete env[name];
  if (spec.tui.fullscreen) env.CLAUDE_CODE_NO_FLICKER = "1";
  else env.CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN = "1";
  if (spec.tui.disableMouse) env.CLAUDE_CODE_DISABLE_MOUSE = "1";
  return { argv, env, conversationId, tookPrompt: false };
}

/** claude adds these to the user's own. */
function settingsFor(spec: LaunchSpec): object {
  const allow = spec.mcpUrl ? [`mcp__${MCP_NAME}`] : [];
  if (spec.role) return roleSettings(spec.role, spec.env, allow);
  const running = (command: string): object => ({
    hooks: [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS }],
  });
  const hooks = Object.fromEntries((spec.hooksUrl ? HOOKS : []).map((event) => [event, [running(HOOK_COMMAND)]]));
  if (spec.toolGuard) (hooks.PreToolUse ??= []).push({ matcher: "Bash", ...running(shellQuote(spec.toolGuard)) });
  return {
    hooks,
    statusLine: statusLine(spec),
    ...(spec.bypassPermissions && { skipDangerousModePermissionPrompt: true }),
    permissions: {
      allow,
      // Otherwise claude stops after a turn to offer making auto mode the user's default.
      ...(spec.bypassPermissions && { disableAutoMode: "disable" }),
    },
  };
}
