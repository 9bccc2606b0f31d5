// What a sandbox sees of a confined worktree. Its private git directory stands where the repository's would, so git,
// the agents and the code of this folder all work inside as they do in any linked worktree.
import { isAbsolute, join } from "node:path";
import { readTextFile } from "../../base/files";
import { AGENT_WRITABLE } from "../../sandbox/agent-files";
import { bwrapCommand, type Mount } from "../../sandbox/bwrap";
import { ownership } from "./checkout";
import { statOf } from "./disk";
import { isSealed } from "./saved";
import { type Confinement, commonDirOf, type Workspace } from "./workspace";

/** Where the repository's objects appear. Git LFS looks for its files beside borrowed objects. */
export const BORROWED = "/run/shepherd-repository";

export function privateGitDir({ storeDir }: Workspace): string {
  return join(storeDir, AGENT_WRITABLE, "git");
}

/** Checkpoints and the save. Git writes them, and git runs what the agent configures, so only a sandbox reads them. */
export function innerStoreDir({ storeDir }: Workspace): string {
  return join(storeDir, AGENT_WRITABLE, "store");
}

/** False once the path has passed to someone else. */
export function hasOwnFolder(workspace: Workspace): boolean {
  const owner = statOf(workspace.path)?.isDirectory() ? ownership(workspace) : "foreign";
  return owner === "ours" || (owner === "unmarked" && !isSealed(workspace));
}

/** The stores that a repository's objects are borrowed from in turn. */
export function alternatesOf(commonDir: string): Mount[] {
  const lines = (readTextFile(join(commonDir, "objects/info/alternates")) ?? "").split("\n");
  return lines.filter((path) => isAbsolute(path)).map((path) => ({ path }));
}

export function workspaceMounts(workspace: Workspace, ownFolder = hasOwnFolder(workspace)): Mount[] {
  const { repoPath, path } = workspace;
  const commonDir = commonDirOf(repoPath);
  const isFile = (file: string): boolean => statOf(file)?.isFile() ?? false;
  // Read-only, so that git outside goes on finding the repository's own configuration and hooks.
  const pointers = [repoPath, ...(ownFolder ? [path] : [])].map((folder) => join(folder, ".git")).filter(isFile);
  return [
    { path: commonDir, source: privateGitDir(workspace), writable: true },
    ...["objects", "lfs/objects"].map((name) => ({ path: join(BORROWED, name), source: join(commonDir, name) })),
    ...alternatesOf(commonDir),
    ...(ownFolder ? [{ path, writable: true }] : []),
    ...pointers.map((file) => ({ path: file, source: file })),
  ];
}

export interface Surroundings {
  env: Record<string, string>;
  mounts: Mount[];
  hidden: string[];
}

/** The value for `Workspace.confined`. The server's own work on a worktree needs no network, and gets none. */
export function enclosure(surroundings: () => Surroundings): Confinement {
  return (workspace, extra = []) => {
    const { env, mounts, hidden } = surroundings();
    const cwd = hasOwnFolder(workspace) ? workspace.path : workspace.repoPath;
    const walls = { cwd, hidden, mounts: [...mounts, ...workspaceMounts(workspace), ...extra] };
    return { argv: bwrapCommand(walls, "own"), env: { ...env, HOME: "/tmp" } };
  };
}
