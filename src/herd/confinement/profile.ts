// Which profile a new session gets, and whether this machine can apply it.
import { realpathSync, statSync } from "node:fs";
import type { AgentProvider } from "../../agents/provider";
import { Fault } from "../../base/errors";
import { findBwrap } from "../../sandbox/bwrap";
import { isLooser, type Profile } from "../../sandbox/profiles";
import { testProgram, testSandbox } from "../../sandbox/self-test";
import type { Herd } from "../herd";
import { agentEnvironment } from "../sessions/environment";
import type { SessionRecord } from "../sessions/record";
import type { NewTask } from "../wire";
import { repoProfile } from "./settings";
import { surroundings } from "./surroundings";

export function chooseProfile(herd: Herd, request: NewTask, parent: SessionRecord | null, mayLoosen: boolean): Profile {
  const usual = herd.context.settings.get(repoProfile, request.repoPath);
  const least = parent && isLooser(usual, parent.sandboxProfile) ? parent.sandboxProfile : usual;
  const profile = request.sandboxProfile ?? least;
  if (mayLoosen || !isLooser(profile, least)) return profile;
  const message = `This start needs the ${least} profile or a tighter one. Only a token with the full scope may loosen it.`;
  throw new Fault(403, "sandbox_refused", message);
}

/**
 * A checkout runs outside the sandbox, with the user's credentials, and obeys the `shepherd.toml` and `.gitmodules`
 * of its base. So a confined agent cannot choose a base that it wrote, nor take over a branch that is not its own.
 */
export function confinedChildBase(herd: Herd, parent: SessionRecord, request: NewTask): string {
  const { repoPath, baseBranch } = parent;
  const alike = [...herd.live.values()].filter(
    ({ record }) => record.repoPath === repoPath && record.baseBranch === baseBranch,
  );
  const knownCommits = [undefined, ...alike.map(({ record }) => record.baseCommit)];
  const sameBase = (request.baseBranch ?? baseBranch) === baseBranch && knownCommits.includes(request.baseCommit);
  const isNewBranch = request.branch === undefined && request.pr === undefined;
  if (request.repoPath === repoPath && isNewBranch && sameBase) return baseBranch;
  const message = `A confined agent can start a sub-task only in its own repository, on a new branch from ${baseBranch}.`;
  throw new Fault(403, "child_refused", message);
}

/** The first self-test. It throws a Fault that names the cure. */
export function checkSandbox({ context }: Herd): Promise<void> {
  return testSandbox(surroundings(context, context.stateDir));
}

/** The second: whether the agent's program, if it is installed, starts in a sandbox. */
export async function checkAgentInSandbox({ context }: Herd, provider: AgentProvider): Promise<void> {
  const userEnv = agentEnvironment(context);
  const [program, { probe }] = [provider.find(userEnv), provider.confine("", userEnv)];
  if (!program || !probe) return;
  const path = `${userEnv.PATH}:${program.replace(/\/[^/]*$/, "")}`;
  const { env, mounts } = surroundings(context, context.stateDir, { ...userEnv, PATH: path });
  await testProgram({ argv: [program, ...probe], env }, mounts);
}

const passed = new Map<string, Promise<void>>();

/** Refuses a profile that cannot be applied. A test that passed is run again only for another build of a program. */
export async function requireProfile(herd: Herd, profile: Profile, provider?: AgentProvider): Promise<void> {
  if (profile === "trusted") return;
  const once = (program: string, test: () => Promise<void>): Promise<void> => {
    const key = `${realpathSync(program)} ${statSync(program).mtimeMs}`;
    const result = passed.get(key) ?? test();
    passed.set(key, result);
    result.catch(() => passed.delete(key));
    return result;
  };
  await once(findBwrap(), () => checkSandbox(herd));
  const program = provider?.find(agentEnvironment(herd.context));
  if (provider && program) await once(program, () => checkAgentInSandbox(herd, provider));
}
