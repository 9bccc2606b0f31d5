// What claude takes with it into a sandbox.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readTextFile } from "../../base/files";
import { type Env, homeOf, pickVariables } from "../program";
import type { PrivateHome } from "../provider";
import { claudeHome, settingsEnv } from "./home";
import { statusLineScripts } from "./status-line";

/** Its own settings and its login, but no folder of the host and no cloud account's keys. */
const OWN_VARIABLE =
  /^(ANTHROPIC_\w+|CLAUDE_CODE_(?!TMPDIR)\w+|DISABLE_\w+|(BASH|MAX|MCP)_\w+_(MS|TOKENS|LENGTH)|AWS_(REGION|BEARER_TOKEN_BEDROCK))$/;
const ENDPOINT_VARIABLE = /^ANTHROPIC_(\w+_)?BASE_URL$/;
const READ_ONLY = [
  "CLAUDE.md",
  "agents",
  "commands",
  "hooks",
  "keybindings.json",
  "output-styles",
  "plugins",
  "rules",
  "skills",
];
const TRIMMED = ["plugins", "skills"];
const LOGIN_FILE = ".credentials.json";
const LOGIN_HOSTS = ["platform.claude.com", "console.anthropic.com"];

/** claude itself carries on without a file that it cannot read. */
function readJson(path: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(readTextFile(path) ?? "{}"));
  } catch {
    return {};
  }
}

export function confineClaude(_home: string, userEnv: Env, trimsContext = false): PrivateHome {
  const own = claudeHome(userEnv);
  const fromSettings = pickVariables(settingsEnv(userEnv), (name) => OWN_VARIABLE.test(name));
  const env = { ...pickVariables(userEnv, (name) => OWN_VARIABLE.test(name)), ...fromSettings };
  const endpoints = Object.values(pickVariables(env, (name) => ENDPOINT_VARIABLE.test(name))).filter(Boolean);
  const state = readJson(join(userEnv.CLAUDE_CONFIG_DIR || homeOf(userEnv), ".claude.json"));
  const trimmed = trimsContext && { enabledPlugins: {}, extraKnownMarketplaces: {}, disableBundledSkills: true };
  const original = join(own, LOGIN_FILE);
  return {
    // claude bypasses its prompts for root only when told that it is in a sandbox. It cannot update itself there.
    env: { ...env, IS_SANDBOX: "1", DISABLE_AUTOUPDATER: "1" },
    files: {
      // MCP servers come with credentials, and the rest tells of other repositories.
      ".claude.json": JSON.stringify({
        ...state,
        mcpServers: undefined,
        projects: undefined,
        githubRepoPaths: undefined,
      }),
      "settings.json": JSON.stringify({ ...readJson(join(own, "settings.json")), ...trimmed, env: fromSettings }),
    },
    readOnly: [
      ...new Set([
        ...READ_ONLY.filter((name) => !trimsContext || !TRIMMED.includes(name)).map((name) => join(own, name)),
        ...statusLineScripts(userEnv),
      ]),
    ],
    alias: ".claude",
    login: { original, keys: ["claudeAiOauth"] },
    endpoints,
    hosts: [
      ...(endpoints.length > 0 ? [] : ["api.anthropic.com"]),
      ...(endpoints.length === 0 || existsSync(original) ? LOGIN_HOSTS : []),
    ],
    probe: ["--version"],
  };
}
