// Checks of the programs that Shepherd and its agents run.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../agents/claude/claude";
import { codex } from "../../agents/codex/codex";
import type { AgentProvider } from "../../agents/provider";
import { errorMessage } from "../../base/errors";
import type { Herd } from "../../herd/herd";
import { agentEnvironment } from "../../herd/sessions/environment";
import { defaultCodexModel } from "../../herd/settings";
import { apiKeyFor } from "../extension";
import { ask, askTwice, commandFix, type Finding, firstLine, ok, type Probe } from "./probe";

/** The first with `merge-tree --write-tree`. */
const GIT_FOR_MERGE_TREE = "2.38.0";

export function programProbes(herd: Herd): Probe[] {
  const env = agentEnvironment(herd.context);
  const which = (name: string, path = env.PATH): string | null => Bun.which(name, { PATH: path });
  const missing = (state: Finding["state"], hint: string): Finding => ({ state, reason: "missing", hint });

  async function version(name: string, absent: Finding): Promise<Finding> {
    if (!which(name)) return absent;
    const result = await ask([name, "--version"], env);
    if (result.code === 0) return ok(firstLine(result));
    return { state: "error", reason: "broken", hint: `${name} does not start: ${firstLine(result)}` };
  }

  async function agent(provider: AgentProvider, npmPackage: string): Promise<Finding> {
    const program = provider.find(env);
    if (program) return version(program, missing("error", `${program} cannot be run.`));
    const isNeeded = ![...herd.providers().values()].some((other) => other.find(env));
    const hint = isNeeded ? "No agent is installed, and Shepherd needs one." : "Not installed.";
    const fix = which("npm") ? commandFix(["npm", "install", "--global", npmPackage], env) : undefined;
    return { ...missing(isNeeded ? "error" : "optional", hint), fix };
  }

  /** A check that says nothing while the agent is not installed. */
  function about(provider: AgentProvider, id: string, label: string, find: (program: string) => Promise<Finding>) {
    const program = provider.find(env);
    return program ? [{ id, label, find: () => find(program) }] : [];
  }

  async function git(): Promise<Finding> {
    const found = await version("git", missing("error", "git is not installed, and no session can start without it."));
    if (found.state !== "ok") return found;
    if ((await ask(["git", "var", "GIT_COMMITTER_IDENT"], env)).code === 0) return found;
    const hint = "Agents cannot commit until git knows you. Set user.name and user.email with `git config --global`.";
    return { state: "warning", reason: "no_identity", hint };
  }

  async function mergeTree(): Promise<Finding> {
    const found = /\d+\.\d+\.\d+/.exec(firstLine(await ask(["git", "--version"], env)))?.[0] ?? "0.0.0";
    if (Bun.semver.order(found, GIT_FOR_MERGE_TREE) >= 0) return ok("git can try a merge without a checkout.");
    const hint = `Conflicts and squashed merges cannot be detected with git ${found}. Install ${GIT_FOR_MERGE_TREE} or later.`;
    return { state: "error", reason: "too_old", hint };
  }

  async function gh(): Promise<Finding> {
    if (herd.context.env.GH_TOKEN || herd.context.env.GITHUB_TOKEN) return ok("A token is set in the environment.");
    if (!which("gh"))
      return missing("optional", "Not installed. GitHub needs it, or a token in GH_TOKEN or forges.json.");
    if ((await askTwice(["gh", "auth", "token"], env)).code === 0) return ok("gh has a login.");
    return { state: "warning", reason: "logged_out", hint: "gh is logged out. Run `gh auth login`." };
  }

  async function claudeLogin(program: string): Promise<Finding> {
    try {
      if (apiKeyFor(herd.context, claude)) return ok("Runs on the stored API key.");
    } catch (error) {
      return { state: "error", reason: "no_api_key", hint: errorMessage(error) };
    }
    if ((await askTwice([program, "auth", "status"], env)).code === 0) return ok("claude has a login.");
    return { state: "warning", reason: "logged_out", hint: "claude is logged out. Run `claude auth login`." };
  }

  async function claudeTrust(): Promise<Finding> {
    const file = Bun.file(join(env.CLAUDE_CONFIG_DIR || env.HOME || "", ".claude.json"));
    if ((await file.exists()) && (await file.json()).hasCompletedOnboarding) {
      return ok("Its first-run questions are answered, and Shepherd can record a repository as trusted.");
    }
    const hint = "Each session would stop at claude's first-run questions. Run `claude` once in a terminal.";
    return { state: "warning", reason: "first_run", hint };
  }

  async function claudeInstall(program: string): Promise<Finding> {
    const others = (env.PATH ?? "").split(":").map((folder) => join(folder, "claude"));
    const copies = new Set([program, ...others.filter((path) => existsSync(path))].map((path) => realpathSync(path)));
    if (copies.size === 1) return ok(program);
    const hint = `Sessions run ${program}, but ${copies.size} copies are installed, and an update may reach only one: ${[...copies].join(", ")}.`;
    return { state: "warning", reason: "several", hint };
  }

  async function codexModel(program: string): Promise<Finding> {
    const model = herd.context.settings.get(defaultCodexModel);
    const refusal = await codex
      .check({ model: model === "auto" ? null : model, effort: null }, env)
      .catch(errorMessage);
    if (refusal) return { state: "warning", reason: "unknown_model", hint: `defaultCodexModel: ${refusal}` };
    if ((await askTwice([program, "login", "status"], env)).code === 0) return ok("codex has a login and the model.");
    const hint = "codex has no login. Run `codex login`, unless its config names a model provider that needs none.";
    return { state: "optional", reason: "logged_out", hint };
  }

  return [
    { id: "git", label: "git", find: git },
    { id: "git_mergetree", label: "Trial merges", find: mergeTree },
    { id: "gh", label: "GitHub login", find: gh },
    { id: "claude", label: claude.label, find: () => agent(claude, "@anthropic-ai/claude-code") },
    ...about(claude, "claude_auth", "Claude login", claudeLogin),
    ...about(claude, "claude_trust", "Claude's first run", claudeTrust),
    ...about(claude, "claude_install", "Claude's install", claudeInstall),
    { id: "codex", label: codex.label, find: () => agent(codex, "@openai/codex") },
    ...about(codex, "codex_model_auth", "Codex login and model", codexModel),
    { id: "bun", label: "Bun", find: () => ok(`${Bun.version}, which comes with Shepherd`) },
    { id: "node", label: "Node.js", find: () => version("node", missing("optional", "Not on the agents' PATH.")) },
  ];
}
