// Deletes the branches that Shepherd made for sessions that are archived, once all of their work has landed.
import { existsSync } from "node:fs";
import { git, tryGit } from "../../base/git";
import { log } from "../../base/log";
import type { Herd } from "../../herd/herd";
import type { SessionRecord } from "../../herd/sessions/record";
import { temporaryDir } from "../../herd/worktree/disk";
import { hasLanded } from "../../herd/worktree/landed";
import { findBaseTip, readRefs } from "../../herd/worktree/refs";
import { defaultBranch } from "../../herd/worktree/repos";
import { privateObjects } from "../../herd/worktree/snapshot-store";

const PREFIX = "shepherd/";

/** Gives the branches that it deleted. */
export async function pruneBranches(herd: Herd): Promise<string[]> {
  const archived = await herd.records.archived();
  const ours = archived.filter(({ branch, createsBranch }) => createsBranch && branch?.startsWith(PREFIX));
  const pruned: string[] = [];
  for (const [repoPath, records] of Map.groupBy(ours, (record) => record.repoPath)) {
    if (!existsSync(repoPath)) continue;
    try {
      const refs = await readRefs(repoPath, [`refs/heads/${PREFIX}`]);
      for (const { id, branch } of records) {
        const tip = refs.get(`refs/heads/${branch}`)?.commit;
        if (herd.stopped || !tip || !branch || pruned.includes(branch)) continue;
        if (await herd.serial.run(id, () => pruneBranch(herd, id, tip))) pruned.push(branch);
      }
    } catch (error) {
      log.warn(`Pruning branches in ${repoPath} failed`, error);
    }
  }
  return pruned;
}

async function pruneBranch(herd: Herd, id: string, tip: string): Promise<boolean> {
  const record = await herd.records.find(id);
  if (!record?.archivedAt || record.unfinished || !record.branch || !(await isLanded(herd, record, tip))) return false;
  const { repoPath, branch } = record;
  return herd.serial.run(`repo ${repoPath}`, async () => {
    const needs = (other: SessionRecord): boolean =>
      other.repoPath === repoPath && [other.branch, other.baseBranch].includes(branch);
    if (herd.live.values().some((session) => needs(session.record))) return false;
    if ((await tryGit(repoPath, ["rev-parse", "-q", "--verify", `refs/heads/${branch}`])).stdout.trim() !== tip) {
      return false;
    }
    // Unlike update-ref, this refuses a branch that a worktree has checked out, or is rebasing or bisecting.
    if ((await tryGit(repoPath, ["branch", "-D", "--", branch])).code !== 0) return false;
    await herd.tell(id, "branch-pruned", `Deleted the branch ${branch} (${tip.slice(0, 8)}), whose work has landed.`);
    return true;
  });
}

async function isLanded(herd: Herd, { id, repoPath, baseBranch }: SessionRecord, tip: string): Promise<boolean> {
  // Work that is only in another session's branch has not landed yet.
  const names = [...new Set([baseBranch, await defaultBranch(repoPath)])].filter((name) => !name.startsWith(PREFIX));
  const bases = new Set<string>();
  for (const name of names) {
    const local = await git(repoPath, ["rev-parse", "--verify", `refs/heads/${name}`]).catch(() => null);
    for (const commit of [(await findBaseTip(repoPath, name, false)).commit, local]) if (commit) bases.add(commit);
  }
  await using scratch = await temporaryDir(herd.path(id, "store"));
  const env = privateObjects(repoPath, scratch.path, []);
  for (const base of bases) if (await hasLanded(repoPath, tip, base, env).catch(() => false)) return true;
  return false;
}
