import { delimiter, join } from "node:path";
import { packageRoot } from "../../base/bundles";
import type { Context } from "../../base/context";

/** Shepherd's own configuration, the mode that the server runs in, and what `npm start` adds. */
const NOT_INHERITED =
  /^(SHEPHERD_|npm_(?!config_)|npm_config_(local_prefix|prefix|global_prefix)$|NODE_ENV$|INIT_CWD$|BUN_OPTIONS$|GIT_(DIR|WORK_TREE|INDEX_FILE)$|TMUX|TERM_PROGRAM|COLUMNS$|LINES$|PWD$|OLDPWD$)/;

/** The environment of an agent, its setup and its shell: the server's, less what belongs to the server. */
export function agentEnvironment({ env, settings }: Pick<Context, "env" | "settings">): Record<string, string> {
  const secrets = new Set(settings.table.filter((row) => row.secret).map((row) => row.env));
  const kept = Object.entries(env).filter(
    (entry): entry is [string, string] =>
      entry[1] !== undefined && !secrets.has(entry[0]) && !NOT_INHERITED.test(entry[0]),
  );
  const path = [join(packageRoot, "bin"), ...usersPath(env.PATH ?? "")].join(delimiter);
  return { ...Object.fromEntries(kept), PATH: path, TERM: "xterm-256color", COLORTERM: "truecolor" };
}

/** npm puts its own folders first, ending with this one. Through them an agent would get our test copies of the CLIs. */
function usersPath(path: string): string[] {
  const folders = path.split(delimiter).filter(Boolean);
  return folders.slice(folders.findIndex((folder) => folder.endsWith("/node-gyp-bin")) + 1);
}
