// The radar's copy of one session's work: a private repository that borrows from the real one and holds the newest
// snapshot. No agent can write to it, so git may run there outside any sandbox.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateDir, writePrivateFile } from "../../../base/files";
import { git, tryGit } from "../../../base/git";
import { readJson } from "../../../hub/client/local-files";
import { namesIn } from "../../worktree/disk";
import { exportSnapshot } from "../../worktree/snapshot-export";
import { commonDirOf, type Workspace } from "../../worktree/workspace";
import { unconfigured, writeGitDir } from "./merge";

const TREE_MODE = "040000";

export interface Scan {
  /** The snapshot, with uncommitted work. */
  commit: string;
  head: string;
  /** The base's tip when the paths were listed, and where the work left it. */
  base: string;
  fork: string;
  /** Files that differ from the fork, and folders that are gone. */
  changed: string[];
  /** The other folders that those lie in. */
  folders: string[];
  uncommitted: string[];
}

export class Mirror {
  /** Null until the session's first edit. */
  scan: Scan | null;
  readonly objects: string;
  private readonly gitDir: string;

  constructor(readonly dir: string) {
    this.gitDir = join(dir, ".git");
    this.objects = join(this.gitDir, "objects");
    this.scan = readJson<Scan>(join(dir, "scan.json")) ?? null;
  }

  /** Takes in the worktree as it stands. During a merge or a rebase, the last scan stays. */
  async refresh(workspace: Workspace, base: string): Promise<void> {
    const snapshot = await exportSnapshot(workspace, base);
    if (!snapshot || snapshot.commit === this.scan?.commit) return;
    const { commit, head } = snapshot;
    const packs = makePrivateDir(join(this.objects, "pack"));
    writeGitDir(this.gitDir, workspace.repoPath, head);
    writePrivateFile(join(this.objects, "info/alternates"), `${join(commonDirOf(workspace.repoPath), "objects")}\n`);
    const stdin = Uint8Array.fromBase64(snapshot.pack);
    const pack = await git(this.dir, ["index-pack", "--stdin", "--strict"], { env: unconfigured(this.gitDir), stdin });
    await this.survey(workspace.baseBranch, { commit, head, base });
    for (const name of namesIn(packs)) if (!name.includes(pack.replace(/^\w+\t/, ""))) await rm(join(packs, name));
  }

  /** Lists the changes anew if the base has moved. */
  async follow(baseBranch: string, base: string): Promise<void> {
    if (this.scan && this.scan.base !== base) await this.survey(baseBranch, { ...this.scan, base });
  }

  private async survey(baseBranch: string, at: Pick<Scan, "commit" | "head" | "base">): Promise<void> {
    const { commit, head, base } = at;
    const env = unconfigured(this.gitDir);
    const found = await tryGit(this.dir, ["merge-base", base, commit], { env });
    const fork = found.code === 0 ? found.stdout.trim() : base;
    const known = this.scan?.commit === commit ? this.scan : null;
    const [{ changed, folders }, uncommitted] = await Promise.all([
      known?.fork === fork ? known : this.differences(fork, commit),
      known?.uncommitted ?? this.differences(head, commit).then(({ files }) => files),
    ]);
    const scan = { commit, head, base, fork, changed, folders, uncommitted };
    writePrivateFile(join(this.gitDir, "packed-refs"), `${base} refs/heads/${baseBranch}\n`);
    writePrivateFile(join(this.dir, "scan.json"), JSON.stringify(scan));
    this.scan = scan;
  }

  private async differences(from: string, to: string): Promise<Record<"files" | "changed" | "folders", string[]>> {
    const args = ["diff-tree", "-r", "-t", "-z", "--no-renames", from, to];
    const output = await git(this.dir, args, { env: unconfigured(this.gitDir) });
    const found = { files: [] as string[], changed: [] as string[], folders: [] as string[] };
    for (const [, before, after, path = ""] of output.matchAll(/:(\d+) (\d+) [^\0]+\0([^\0]+)\0/g)) {
      if (after === TREE_MODE) found.folders.push(path);
      else found.changed.push(path);
      if (before !== TREE_MODE && after !== TREE_MODE) found.files.push(path);
    }
    return found;
  }
}
