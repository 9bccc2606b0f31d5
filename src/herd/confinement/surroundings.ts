// What every sandbox of this server has around its own folders.
import { dirname, resolve } from "node:path";
import type { Context } from "../../base/context";
import { expandHome } from "../../base/files";
import { readOnly, userTools } from "../../sandbox/tools";
import { agentEnvironment } from "../sessions/environment";
import { repoRoot } from "../settings";
import type { Surroundings } from "../worktree/enclosure";
import { readOnlyPaths } from "./settings";

/** `env` is what the program would get without a sandbox. */
export function surroundings(context: Context, repoPath: string, env = agentEnvironment(context)): Surroundings {
  const { settings, stateDir } = context;
  const tools = userTools(env);
  const folders = ["~", stateDir, settings.get(repoRoot), dirname(repoPath), repoPath];
  return {
    env: tools.env,
    mounts: [...tools.mounts, ...readOnly(settings.get(readOnlyPaths).map((path) => resolve(expandHome(path))))],
    hidden: [...new Set(folders.map((path) => resolve(expandHome(path))))],
  };
}
