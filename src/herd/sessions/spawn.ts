// The last say that extensions have in how an agent is launched, for sessions and for jobs alike.
import type { AgentProvider, Launch, LaunchSpec } from "../../agents/provider";
import { chooseLogin, chosenLogin, withdrawLogin } from "../confinement/agent-home";
import { type Cell, confineAgent } from "../confinement/confine";
import type { Spawn } from "../extension";
import type { Herd } from "../herd";

export async function spawnAgent(
  herd: Herd,
  cell: Cell,
  provider: AgentProvider,
  spec: LaunchSpec,
  who: Pick<Spawn, "id" | "role" | "parentId">,
): Promise<Launch> {
  let argv: string[] = [];
  const prepare = (env: LaunchSpec["env"], extraArgs: string[]): Promise<Launch> => {
    const launch = async (given: LaunchSpec): Promise<Launch> => {
      const plain = await provider.launch(given);
      argv = [...plain.argv, ...extraArgs];
      return { ...plain, argv };
    };
    const whole = { ...spec, env: { ...env, ...chosenLogin(cell.dir, provider) } };
    return confineAgent(herd, cell, { ...provider, launch }, whole);
  };
  const unpatched = await prepare(spec.env, []);
  const spawn = { ...who, repoPath: cell.repoPath, provider: provider.id, model: spec.model, argv, env: spec.env };
  const patches = [];
  for (const extension of herd.extensions) patches.push(...((await extension.spawn?.(spawn)) ?? []));
  if (patches.length === 0) return unpatched;

  const folder = patches.findLast((patch) => patch.credentialDir)?.credentialDir;
  // A conversation lives in the folder that it began in.
  if (folder && !spec.resume) {
    if (cell.profile !== "trusted") withdrawLogin(cell.dir, provider, spec.env);
    chooseLogin(cell.dir, provider, folder);
  }
  return prepare(
    Object.assign({}, spec.env, ...patches.map((patch) => patch.env)),
    patches.flatMap((patch) => patch.extraArgs ?? []),
  );
}
