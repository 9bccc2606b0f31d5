import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Fault } from "../../base/errors";
import { git, tryGit } from "../../base/git";
import { checkOut, register, repoChanges, requireLfs, updateSubmodules } from "./checkout";
import { namesIn, removeFiles } from "./disk";
import { splitNul } from "./raw-path";
import { branchInTheWay, readRefs } from "./refs";
import { rebaseHeadFiles } from "./save";
import { type Manifest, savePath } from "./saved";
import { extractTar } from "./tar";
import {
  readPointer,
  requireGitDir,
  tryWorkspaceGit,
  UNOBTRUSIVE,
  type Workspace,
  workspaceBytes,
  workspaceGit,
} from "./workspace";

/** Makes the worktree anew at a free path, and returns the branch that it is on. */
export async function rebuild(
  workspace: Workspace,
  saved: Manifest,
  registerAt = (commit: string): Promise<void> => register(workspace, ["--detach", commit]),
): Promise<string> {
  const { repoPath, path } = workspace;
  const start = saved.files?.commit ?? saved.head;
  await importObjects(workspace);
  const whole = await tryGit(repoPath, [
    "rev-list",
    "--quiet",
    "--objects",
    "--missing=allow-promisor",
    start,
    saved.head,
    saved.tip,
    "--not",
    "--all",
  ]);
  if (whole.code !== 0) {
    const cure = `Fetch that history again. The session's own files are in ${savePath(workspace)}.`;
    throw new Fault(
      409,
      "history_missing",
      `${repoPath} no longer has the history that this work was built on (${whole.stderr.trim()}). ${cure}`,
    );
  }
  await requireLfs(repoPath, start);
  await registerAt(start);
  await checkOut(workspace, saved.files ? ["-c", "core.sparseCheckout=false"] : []);
  const gitDir = requireGitDir(workspace);
  const branch = await repoChanges.run(repoPath, async () => {
    const name = await claimBranch(repoPath, saved);
    await (saved.gitTar
      ? extractTar(savePath(workspace, saved.gitTar), gitDir)
      : workspaceGit(workspace, ["read-tree", "--reset", saved.head]));
    await workspaceGit(
      workspace,
      saved.detached
        ? ["update-ref", "--no-deref", "HEAD", saved.head]
        : ["symbolic-ref", "HEAD", `refs/heads/${name}`],
    );
    for (const file of rebaseHeadFiles(gitDir)) {
      if ((await readFile(file, "utf8")).startsWith("refs/")) await writeFile(file, `refs/heads/${name}\n`);
    }
    return name;
  });
  if (saved.files) {
    await removeFiles(path, saved.files.stale);
    await extractTar(savePath(workspace, saved.files.tar), path);
    for (const submodule of saved.files.submodules)
      await reconnect(join(path, submodule.path), join(gitDir, submodule.gitDir));
  } else {
    // The folder was lost, so the index is the newest that is known of its files.
    const staged = (filter: string): Promise<Uint8Array> =>
      workspaceBytes(workspace, [
        "diff-index",
        "--cached",
        "-z",
        "--name-only",
        `--diff-filter=${filter}`,
        "HEAD",
        "--",
      ]);
    await removeFiles(path, splitNul(await staged("D")));
    await workspaceGit(workspace, ["checkout-index", "--force", "-z", "--stdin"], { stdin: await staged("AMT") });
    await updateSubmodules(workspace);
  }
  // Every file is new to the index. Until it is refreshed, each `git status` would read them all.
  await tryWorkspaceGit(workspace, [...UNOBTRUSIVE, "update-index", "-q", "--unmerged", "--refresh"]);
  return branch;
}

async function importObjects(workspace: Workspace): Promise<void> {
  const packs = savePath(workspace, "objects", "pack");
  for (const name of namesIn(packs).filter((each) => /^pack-.*\.pack$/.test(each))) {
    await git(workspace.repoPath, ["unpack-objects", "-q"], { stdin: await readFile(join(packs, name)) });
  }
}

/** The saved branch if it is free and where it was, or gone. One that has moved on is never moved back. */
export async function claimBranch(
  repoPath: string,
  { branch, tip }: Pick<Manifest, "branch" | "tip">,
): Promise<string> {
  const refs = await readRefs(repoPath, ["refs/heads"]);
  for (let attempt = 0; ; attempt++) {
    const stem = branch.startsWith(`${branchInTheWay(refs.keys(), branch)?.slice("refs/heads/".length)}/`)
      ? branch.replaceAll("/", "-")
      : branch;
    const name = attempt === 0 ? branch : `${stem}-restored${attempt === 1 ? "" : `-${attempt}`}`;
    const ref = refs.get(`refs/heads/${name}`);
    if (ref?.commit === tip && !ref.checkedOutAt) return name;
    if (branchInTheWay(refs.keys(), name)) continue;
    await git(repoPath, ["branch", "--no-track", "--", name, tip]);
    return name;
  }
}

/** A submodule and its git directory name each other, and either may have come back under another name. */
async function reconnect(folder: string, gitDir: string): Promise<void> {
  if (!existsSync(gitDir)) return rm(join(folder, ".git"));
  if (readPointer(join(folder, ".git")) !== gitDir) await writeFile(join(folder, ".git"), `gitdir: ${gitDir}\n`);
  await git("/", ["config", "--file", join(gitDir, "config"), "core.worktree", folder]);
}
