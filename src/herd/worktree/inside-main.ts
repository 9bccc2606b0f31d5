// The other end of inside.ts. In here the private git directory is the repository, and nothing is confined any further.
import { join } from "node:path";
import { toFault } from "../../base/errors";
import { git } from "../../base/git";
import { branchAlone, lacksAny } from "./archive";
import { exclusively } from "./checkout";
import { worktreeDiff } from "./diff";
import { removeTree } from "./disk";
import { enrol } from "./private-git";
import { readRefs } from "./refs";
import { rebuild } from "./restore";
import { save } from "./save";
import { readManifest } from "./saved";
import { diffSnapshots, pruneSnapshots, restoreSnapshot, snapshotStoreBytes, snapshotWorktree } from "./snapshot";
import { exportSnapshot } from "./snapshot-export";
import { worktreeStatus } from "./status";
import { commonDirOf, type Workspace } from "./workspace";

const operations = {
  worktreeStatus,
  worktreeDiff,
  snapshotWorktree,
  exportSnapshot,
  diffSnapshots,
  restoreSnapshot,
  pruneSnapshots,
  snapshotStoreBytes,
  setRefs: async (_workspace: Workspace): Promise<void> => {},
  save: (workspace: Workspace): Promise<void> => exclusively(workspace, () => save(workspace)),

  /** The folder exists already, with a `.git` file that names the registration `name`. */
  async rebuild(workspace: Workspace, name: string): Promise<void> {
    const all = join(commonDirOf(workspace.repoPath), "worktrees");
    await rebuild(workspace, readManifest(workspace) ?? (await branchAlone(workspace)), async (start) => {
      await removeTree(all);
      await enrol(join(all, name), workspace, start);
    });
  },

  /** Its other branches and its stash count too, as they exist nowhere else. */
  async holdsUnlandedWork(workspace: Workspace, bases: string[]): Promise<boolean> {
    const refs = await readRefs(workspace.repoPath, ["refs/heads", "refs/stash"]);
    return lacksAny(
      workspace,
      bases,
      [...refs.values()].map(({ commit }) => commit),
    );
  },
};

export type Operations = typeof operations;

export interface Request {
  workspace: Workspace;
  operation: keyof Operations;
  args: unknown[];
  refs: [name: string, commit: string][];
}

async function setRefs({ repoPath, path }: Workspace, refs: Request["refs"]): Promise<void> {
  if (refs.length === 0) return;
  const known = await readRefs(
    repoPath,
    refs.map(([name]) => name),
  );
  const stale = refs.filter(([name, commit]) => known.get(name)?.commit !== commit);
  const lines = stale
    .filter(([name]) => known.get(name)?.checkedOutAt !== path)
    .map((ref) => `update ${ref.join(" ")}\n`);
  // Two operations at once may both find a ref stale.
  const patient = ["-c", "core.filesRefLockTimeout=5000"];
  if (lines.length > 0) await git(repoPath, [...patient, "update-ref", "--stdin"], { stdin: lines.join("") });
}

async function answer(): Promise<object> {
  const { workspace, operation, args, refs }: Request = await Bun.stdin.json();
  try {
    // A save does not depend on them, and must succeed whatever the agent has done to its refs.
    await setRefs(workspace, refs).catch((error) => (operation === "save" ? undefined : Promise.reject(error)));
    return { result: await (operations[operation] as (...all: unknown[]) => Promise<unknown>)(workspace, ...args) };
  } catch (error) {
    const { status, code, message, details } = toFault(error);
    return { fault: { status, code, message, details } };
  }
}

void answer().then((value) => Bun.write(Bun.stdout, JSON.stringify(value)));
