import { existsSync, realpathSync } from "node:fs";
import { copyFile, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { Fault } from "../../base/errors";
import { isWithin } from "../../base/files";
import { statOf } from "./disk";
import { parentsOf } from "./raw-path";
import type { Workspace } from "./workspace";

/** Copies files and folders from the main checkout. What it lacks, or the worktree already has, is passed over. */
export async function copyFromMainCheckout(workspace: Workspace, entries: string[]): Promise<void> {
  const root = realpathSync(workspace.repoPath);
  for (const entry of entries) {
    const refuse = (problem: string): Fault =>
      new Fault(400, "invalid_input", `shepherd.toml: copy: "${entry}" ${problem}. Correct or remove that entry.`);
    const named = resolve(root, entry);
    const source = existsSync(named) ? realpathSync(named) : named;
    for (const path of [named, source]) {
      const inside = path !== root && isWithin(root, path) && !relative(root, path).split("/").includes(".git");
      if (!inside) throw refuse("leads outside the repository's files");
    }
    if (!existsSync(source)) continue;
    const path = relative(root, named);
    for (const parent of parentsOf(path).reverse()) {
      const stat = statOf(join(workspace.path, parent));
      if (!stat) await mkdir(join(workspace.path, parent));
      else if (!stat.isDirectory()) throw refuse(`lies below "${parent}", which is not a folder on this branch`);
    }
    await copyMissing(source, join(workspace.path, path));
  }
}

async function copyMissing(source: string, target: string): Promise<void> {
  const [from, to] = [statOf(source), statOf(target)];
  if (from?.isDirectory() && (!to || to.isDirectory())) {
    await mkdir(target, { recursive: true, mode: from.mode | 0o700 });
    for (const name of await readdir(source)) await copyMissing(join(source, name), join(target, name));
  } else if (!to && from?.isSymbolicLink()) await symlink(await readlink(source), target);
  else if (!to && from?.isFile()) await copyFile(source, target);
}
