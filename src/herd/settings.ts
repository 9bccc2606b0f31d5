import { z } from "zod";
import { type Setting, setting } from "../base/setting";

const flag = z.boolean();
const word = z.string().trim().min(1).max(200);
const EFFORTS = ["default", "low", "medium", "high", "xhigh", "max", "ultra"] as const;

export const repoRoot = setting({
  key: "repoRoot",
  level: "global",
  env: "SHEPHERD_REPO_ROOT",
  schema: z.string().regex(/^(\/|~$|~\/)/, "must be an absolute path, or start with ~/"),
  default: "~",
  group: "Sessions",
  label: "Repository root",
  help: "Sessions start only in repositories below this folder.",
});

export const defaultAgentProvider = setting({
  key: "defaultAgentProvider",
  level: "global",
  schema: word,
  default: "claude",
  group: "Agents",
  label: "Default agent",
  help: "claude, codex, or an agent from agents.toml.",
});

export const defaultModel = setting({
  key: "defaultModel",
  level: "global",
  schema: word,
  default: "auto",
  group: "Agents",
  label: "Default Claude model",
  help: "An alias such as opus, or a full name. auto leaves the choice to claude.",
});

export const defaultCodexModel = setting({
  key: "defaultCodexModel",
  level: "global",
  schema: word,
  default: "auto",
  group: "Agents",
  label: "Default Codex model",
  help: "A model from codex's catalogue. auto leaves the choice to codex.",
});

export const defaultEffort = setting({
  key: "defaultEffort",
  level: "global",
  schema: z.enum(EFFORTS),
  default: "default",
  group: "Agents",
  label: "Default effort",
  help: "Reasoning effort, for the agents that offer this level. default leaves the choice to the agent.",
});

export const autoRevive = setting({
  key: "autoReviveEnabled",
  level: "global",
  env: "SHEPHERD_AUTO_REVIVE",
  schema: flag,
  default: false,
  group: "Sessions",
  label: "Revive stranded sessions",
  help: "After a reboot or a dead terminal host, resume each conversation without being asked.",
});

export const housekeeping = setting({
  key: "sessionHousekeepingEnabled",
  level: "global",
  schema: flag,
  default: true,
  group: "Sessions",
  label: "Prune old archives",
  help: "Forget archived sessions after 30 days or beyond the newest 250, unless they hold work that has not landed.",
});

export const tuiFullscreen = setting({
  key: "tuiFullscreen",
  level: "global",
  env: "SHEPHERD_TUI_FULLSCREEN",
  schema: flag,
  default: false,
  group: "Agents",
  label: "Full-screen renderer",
  help: "Start agents on the alternate screen, with mouse capture off. They then keep no scrollback.",
});

export const tuiDisableMouse = setting({
  key: "tuiDisableMouse",
  level: "global",
  env: "SHEPHERD_TUI_DISABLE_MOUSE",
  schema: flag,
  default: false,
  group: "Agents",
  label: "No mouse capture",
  help: "Keep claude from capturing the mouse.",
});

export const hooksIngest = setting({
  key: "hooksIngest",
  level: "env",
  env: "SHEPHERD_HOOKS_INGEST",
  schema: flag,
  default: true,
  group: "Agents",
  label: "Hooks",
  help: "Give agents Shepherd's hooks. Without them there is no activity line, and receipts come from the transcript.",
});

export const hooksSignals = setting({
  key: "hooksSignals",
  level: "env",
  env: "SHEPHERD_HOOKS_SIGNALS",
  schema: flag,
  default: true,
  group: "Agents",
  label: "Hook signals",
  help: "Act on hooks. When off, they only feed the list of sub-agents.",
});

export const repoModel = setting({
  key: "defaultModel",
  level: "repo",
  schema: word,
  default: "inherit",
  group: "Agents",
  label: "Default model",
  help: "For this repository, with the agents that know this model. inherit follows the server's setting.",
});

export const repoEffort = setting({
  key: "defaultEffort",
  level: "repo",
  schema: z.enum(["inherit", ...EFFORTS]),
  default: "inherit",
  group: "Agents",
  label: "Default effort",
  help: "For this repository. inherit follows the server's setting.",
});

export const bypassPermissions = setting({
  key: "bypassPermissions",
  level: "repo",
  schema: flag,
  default: false,
  group: "Agents",
  label: "Bypass permission prompts",
  help: "Agents in this repository run every command without asking, with all the rights of your account.",
});

export const herdSettings: Setting[] = [
  repoRoot,
  autoRevive,
  housekeeping,
  defaultAgentProvider,
  defaultModel,
  defaultCodexModel,
  defaultEffort,
  tuiFullscreen,
  tuiDisableMouse,
  hooksIngest,
  hooksSignals,
  repoModel,
  repoEffort,
  bypassPermissions,
];
