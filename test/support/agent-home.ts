// A throwaway HOME in which the real `claude` and `codex` reach their prompt without a dialog and talk only to the
// scripted model.
import { existsSync, globSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { cleanEnv, writeFiles } from "./scratch";

/** Made up: the scripted model accepts anything. */
const API_KEY = "sk-ant-scripted-00000000000000000000";
const MARKER = ".scripted-agent-home";
const PLATFORM = `${process.platform}-${process.arch}`;

/** Packages are installed without their scripts, so the programs come straight from the platform packages. */
const PINNED_PROGRAMS = {
  claude: `node_modules/@anthropic-ai/claude-code-${PLATFORM}/claude`,
  codex: `node_modules/@openai/codex-${PLATFORM}/vendor/*/bin/codex`,
};

function linkPinnedPrograms(bin: string) {
  rmSync(bin, { recursive: true, force: true });
  mkdirSync(bin);
  for (const [name, pattern] of Object.entries(PINNED_PROGRAMS)) {
    const [program] = globSync(pattern, { cwd: packageRoot });
    if (!program) throw new Error(`${pattern} is missing: run npm install`);
    symlinkSync(realpathSync(join(packageRoot, program)), join(bin, name));
  }
}

function codexConfig(modelUrl: string, roots: string[]) {
  return `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
daemon_auto_start = false
plugins = false
apps = false

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
${roots.map((root) => `\n[projects.${JSON.stringify(root)}]\ntrust_level = "trusted"\n`).join("")}`;
}

/**
 * Returns the whole environment. `repos` are the main checkouts that the user has trusted already; both CLIs extend
 * that to their worktrees. The first folder of PATH holds links to the two programs.
 */
export function prepareAgentHome(options: {
  home: string;
  modelUrl: string;
  repos?: string[];
}): Record<string, string> {
  const { home, modelUrl, repos = [] } = options;
  const present = existsSync(home) ? readdirSync(home) : [];
  if (!present.includes(MARKER) && present.some((name) => /^\.(claude|codex|gitconfig)/.test(name))) {
    throw new Error(`${home} has settings that were not made for a test; refusing to overwrite them`);
  }
  const roots = repos.map((repo) => realpathSync(repo));
  writeFiles(home, {
    [MARKER]: "",
    ".gitconfig": "[user]\n\tname = Scripted Agent\n\temail = agent@example.test\n",
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [API_KEY.slice(-20)], rejected: [] },
      projects: Object.fromEntries(roots.map((root) => [root, { hasTrustDialogAccepted: true }])),
    }),
    ".claude/settings.json": JSON.stringify({
      skipDangerousModePermissionPrompt: true,
      permissions: { disableAutoMode: "disable" },
    }),
    ".codex/config.toml": codexConfig(modelUrl, roots),
  });
  const runtimeDir = join(home, "run");
  mkdirSync(runtimeDir, { recursive: true, mode: 0o700 });
  const bin = join(home, "agent-bin");
  linkPinnedPrograms(bin);

  const env = cleanEnv(home);
  const proxy = { HTTP_PROXY: modelUrl, HTTPS_PROXY: modelUrl, NO_PROXY: "127.0.0.1,localhost,::1" };
  return {
    ...env,
    ...proxy,
    ...Object.fromEntries(Object.entries(proxy).map(([name, value]) => [name.toLowerCase(), value])),
    PATH: `${bin}:${env.PATH}`,
    XDG_RUNTIME_DIR: runtimeDir,
    TERM: "xterm-256color",
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: API_KEY,
    CLAUDE_CODE_TMPDIR: runtimeDir,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_AUTOUPDATER: "1",
    // claude accepts --dangerously-skip-permissions from root only when told that it is in a sandbox.
    ...(process.getuid?.() === 0 && { IS_SANDBOX: "1" }),
  };
}
