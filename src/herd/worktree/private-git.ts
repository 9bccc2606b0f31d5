// Makes the git directory of a confined worktree. This runs before any sandbox has, so it may still trust what it finds.
import { existsSync, globSync } from "node:fs";
import { cp, mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { expandHome, readTextFile, writePrivateFile } from "../../base/files";
import { git } from "../../base/git";
import { namesIn } from "./disk";
import { BORROWED, privateGitDir } from "./enclosure";
import { defaultBranch } from "./repos";
import { commonDirOf, requireGitDir, type Workspace, workspaceGit } from "./workspace";

/** What decides how files are checked out and committed. The rest may hold credentials, or need them. */
const SHARED_SETTING =
  /^(core\.(repositoryformatversion|filemode|ignorecase|symlinks|autocrlf|eol|whitespace|hookspath|sparsecheckout\w*)|extensions\.(objectformat|partialclone)|user\.(name|email)|filter\..+|remote\..+\.(url|fetch|promisor|partialclonefilter)|submodule\..+\.(url|active)|pull\.\w+|merge\.conflictstyle)$/;
/** A collection would drop its copies of objects that the repository has for now, and may not keep. */
const OWN_SETTINGS = ["core.bare\nfalse", "core.logallrefupdates\ntrue", "gc.auto\n0", "maintenance.auto\nfalse"];

export function withoutLogins(text: string): string {
  return text.replace(/\b(https?:\/\/)[^/\s]*@/g, "$1");
}

/** One record of `git config --null --list` as a file has it. */
function configEntry(record: string): string {
  const [, section, name, key, value = "true"] = /^([^.]+)(?:\.([^\n]*))?\.([^.\n]+)(?:\n(.*))?$/s.exec(record) ?? [];
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return `[${section}${name === undefined ? "" : ` ${quote(name)}`}]\n\t${key} = ${quote(withoutLogins(value))}\n`;
}

/** The files of a git directory that works by itself, from the repository's objects at `BORROWED`. */
async function writeGitDir(gitDir: string, repoPath: string, settings: string, refs: string[]): Promise<void> {
  const commonDir = commonDirOf(repoPath);
  const records = settings.split("\0");
  const format = "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)";
  const [head, packed] = await Promise.all([
    defaultBranch(repoPath),
    git(repoPath, ["for-each-ref", format, "refs/tags", "refs/remotes", ...refs]),
  ]);
  const ignoreFile = records.findLast((record) => record.startsWith("core.excludesfile\n"))?.split("\n")[1];
  const ignores = [expandHome(ignoreFile ?? "~/.config/git/ignore"), join(commonDir, "info/exclude")];
  const shared = records.filter((record) => SHARED_SETTING.test(record.split("\n")[0] ?? ""));
  const files = {
    HEAD: `ref: refs/heads/${head}\n`,
    config: [...shared, ...OWN_SETTINGS].map(configEntry).join(""),
    "packed-refs": `${packed}\n`.replace(/^\n/gm, ""),
    "objects/info/alternates": `${BORROWED}/objects\n`,
    "info/exclude": ignores.map((file) => `${readTextFile(file) ?? ""}\n`).join(""),
  };
  for (const [name, content] of Object.entries(files)) writePrivateFile(join(gitDir, name), content);
  await mkdir(join(gitDir, "refs"), { recursive: true });
  const hooks = namesIn(join(commonDir, "hooks")).filter((name) => !name.endsWith(".sample"));
  for (const name of ["shallow", "info/attributes", ...hooks.map((hook) => `hooks/${hook}`)]) {
    if (!existsSync(join(commonDir, name))) continue;
    await cp(join(commonDir, name), join(gitDir, name), { recursive: true, dereference: true });
  }
}

/** Registers the worktree in a private git directory, as `git worktree add` would. */
export async function enrol(registration: string, workspace: Workspace, head: string): Promise<void> {
  await mkdir(registration, { recursive: true });
  const files = { HEAD: head, commondir: "../..", gitdir: join(workspace.path, ".git") };
  for (const [name, line] of Object.entries(files)) await writeFile(join(registration, name), `${line}\n`);
}

/** `workspace` is freshly checked out, and not yet marked as confined. `head` is the line of its HEAD file. */
export async function makePrivateGit(workspace: Workspace, head: string): Promise<void> {
  const [gitDir, outer] = [privateGitDir(workspace), requireGitDir(workspace)];
  const settings = await workspaceGit(workspace, ["config", "--null", "--list"]);
  const heads = [workspace.branch, workspace.baseBranch].filter(Boolean).map((name) => `refs/heads/${name}`);
  await writeGitDir(gitDir, workspace.repoPath, settings, heads);
  const inner = join(gitDir, "worktrees", basename(outer));
  await enrol(inner, workspace, head);
  for (const name of namesIn(outer).filter((each) => /^(index|sharedindex\..*|info|modules)$/.test(each))) {
    await cp(join(outer, name), join(inner, name), { recursive: true, preserveTimestamps: true });
  }
  for (const name of globSync("modules/**/{config,FETCH_HEAD,logs/**/*}", { cwd: inner, withFileTypes: true })) {
    const file = join(name.parentPath, name.name);
    if (name.isFile()) await writeFile(file, withoutLogins(readTextFile(file) ?? ""));
  }
}
