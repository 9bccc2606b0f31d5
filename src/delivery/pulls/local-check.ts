// Runs `check` from the base's shepherd.toml, in a throw-away checkout and under a session's profile.
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir } from "../../base/files";
import { git } from "../../base/git";
import { signalProcess } from "../../base/subprocess";
import type { CheckPlan } from "../../forge/local/checks";
import { folderCell } from "../../herd/confinement/cells";
import { confineProgram } from "../../herd/confinement/confine";
import { repoProfile } from "../../herd/confinement/settings";
import type { Herd } from "../../herd/herd";
import { agentEnvironment } from "../../herd/sessions/environment";
import { CHECKOUT_TIMEOUT_MS } from "../../herd/worktree/checkout";
import { copyFromMainCheckout } from "../../herd/worktree/copy";
import { removeTree } from "../../herd/worktree/disk";
import { type RepoFile, readRepoFile } from "../../herd/worktree/repo-file";
import { PROFILES, type Profile } from "../../sandbox/profiles";
import type { Program } from "../../sandbox/sandbox";

const CHECK_TIMEOUT_MS = 60 * 60_000;
const LOG_TAIL_BYTES = 256 * 1024;

/** The commands arrive as arguments, so that neither can change how the other is read. */
const SCRIPT = `if [ -f .gitmodules ]; then git submodule --quiet update --init --recursive || exit; fi
/bin/sh -c "$1" && exec /bin/sh -c "$2"`;
/** Ends the whole process group when standard input closes, which it also does when the server is killed. */
const TETHER = `exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-`;

export function checkoutsDir({ context }: Herd): string {
  return join(context.stateDir, "check-runs");
}

export async function planCheck(
  herd: Herd,
  repoPath: string,
  baseOid: string,
  branch: string | null,
): Promise<CheckPlan | null> {
  const file = await readRepoFile(repoPath, baseOid);
  if (!file.check) return null;
  return {
    key: JSON.stringify([file.setup, file.check]),
    run: async (commit, signal) =>
      runCheck(herd, { repoPath, file, commit, signal, profile: await profileFor(herd, repoPath, branch) }),
  };
}

/** The profile of the branch's session. Any other commit may hold the work of every session, so the tightest holds. */
async function profileFor(herd: Herd, repoPath: string, branch: string | null): Promise<Profile> {
  const live = [...herd.live.values()].map(({ record }) => record).filter((record) => record.repoPath === repoPath);
  const archived = async () =>
    (await herd.records.archived()).find((it) => it.repoPath === repoPath && it.branch === branch);
  const owner = branch === null ? null : (live.find((record) => record.branch === branch) ?? (await archived()));
  if (owner) return owner.sandboxProfile;
  const inUse = [herd.context.settings.get(repoProfile, repoPath), ...live.map((record) => record.sandboxProfile)];
  return PROFILES.findLast((profile) => inUse.includes(profile)) ?? "autonomous";
}

interface CheckRun {
  repoPath: string;
  file: RepoFile;
  commit: string;
  profile: Profile;
  signal: AbortSignal;
}

async function runCheck(
  herd: Herd,
  { repoPath, file, commit, profile, signal }: CheckRun,
): ReturnType<CheckPlan["run"]> {
  const dir = makePrivateDir(join(checkoutsDir(herd), crypto.randomUUID().slice(0, 8)));
  const [cwd, logPath] = [join(dir, "checkout"), join(dir, "log")];
  try {
    // A confined agent's .lfsconfig must not choose what the server connects to.
    const env = profile === "trusted" ? {} : { GIT_LFS_SKIP_SMUDGE: "1" };
    const options = { env, signal, timeoutMs: CHECKOUT_TIMEOUT_MS };
    await git(dir, ["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--", repoPath, cwd], options);
    await git(
      cwd,
      ["-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--no-recurse-submodules", "--detach", commit],
      options,
    );
    await copyFromMainCheckout(
      { repoPath, path: cwd, storeDir: dir, branch: "", baseBranch: "", baseCommit: commit },
      file.copy,
    );
    const cell = await folderCell({ profile, repoPath, cwd, dir, hosts: file.hosts, writable: true });
    const argv = ["/bin/sh", "-c", SCRIPT, "check", file.setup ?? ":", file.check ?? ""];
    const program = await confineProgram(herd, cell, { argv, env: { ...agentEnvironment(herd.context), CI: "true" } });
    const limit = AbortSignal.timeout(CHECK_TIMEOUT_MS);
    const code = await runToEnd(program, cwd, logPath, AbortSignal.any([signal, limit]));
    const output = Bun.file(logPath);
    const tail = await output.slice(Math.max(0, output.size - LOG_TAIL_BYTES)).text();
    const end = limit.aborted ? "was stopped after an hour" : `exited with code ${code}`;
    return { passed: code === 0, log: `${tail}\n\`${file.check}\` ${end}.` };
  } finally {
    await removeTree(dir);
  }
}

/** Its output goes to a file, so that a daemon that it leaves behind holds nothing up. */
async function runToEnd({ argv, env }: Program, cwd: string, logPath: string, signal: AbortSignal): Promise<number> {
  signal.throwIfAborted();
  const log = openSync(logPath, "a", 0o600);
  const child = Bun.spawn(["/bin/sh", "-c", TETHER, "tether", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ["pipe", log, log],
  });
  closeSync(log);
  const end = (): void => void signalProcess(-child.pid, "SIGKILL");
  signal.addEventListener("abort", end);
  try {
    return await child.exited;
  } finally {
    signal.removeEventListener("abort", end);
    end();
    await child.stdin.end();
  }
}
