import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitSync, makeRepo, scratch } from "./scratch";
import { createWorkspace, planWorkspace, resolveBase, type WorkspacePlan } from "../../src/herd/worktree/create";

export interface Sample extends Disposable {
  dir: string;
  repo: string;
  plan(name?: string, branch?: string): Promise<WorkspacePlan>;
  start(name?: string, options?: { branch?: string; copy?: string[] }): Promise<WorkspacePlan>;
  /** Gives the repository an `origin`, and returns a second clone of it. */
  publish(options?: { checkout: boolean }): string;
  setEnv(name: string, value: string): void;
}

/** A repository to start tasks in. Until it is disposed of, git sees none of the settings of whoever runs it. */
export function sample(files?: Record<string, string>, { folder = "repo", branch = "main" } = {}): Sample {
  const { dir, remove } = scratch();
  const before = new Map<string, string | undefined>();
  const setEnv = (name: string, value: string): void => {
    if (!before.has(name)) before.set(name, process.env[name]);
    process.env[name] = value;
  };
  for (const name of ["HOME", "XDG_CONFIG_HOME"]) setEnv(name, dir);
  setEnv("GIT_CONFIG_GLOBAL", join(dir, ".gitconfig"));
  setEnv("GIT_CONFIG_NOSYSTEM", "1");
  const repo = makeRepo(join(dir, folder), files, branch);
  const plan: Sample["plan"] = async (name = "task", existing = undefined) => {
    const [base, storeDir] = [await resolveBase(repo, undefined), join(dirname(repo), "state", crypto.randomUUID())];
    return planWorkspace({ repoPath: repo, name, base, storeDir, branch: existing, taken: () => false });
  };
  return {
    dir,
    repo,
    plan,
    setEnv,
    async start(name, options = {}) {
      const planned = await plan(name, options.branch);
      await createWorkspace(planned, { copy: options.copy ?? [] });
      return planned;
    },
    publish({ checkout } = { checkout: true }) {
      mkdirSync(join(dir, "forge"));
      gitSync(dir, "clone", "-q", "--bare", repo, "forge/origin.git");
      gitSync(repo, "remote", "add", "origin", join(dir, "forge/origin.git"));
      gitSync(repo, "fetch", "-q", "origin");
      gitSync(dir, "clone", checkout ? "-q" : "-qn", "forge/origin.git", "forge/other");
      return join(dir, "forge/other");
    },
    [Symbol.dispose]() {
      for (const [name, value] of before) {
        if (value === undefined) delete process.env[name];
        else process.env[name] = value;
      }
      remove();
    },
  };
}

/** Every file, link and folder below `root` with its mode and bytes, but for `.git`. */
export function contents(root: string, dir = ""): Record<string, string> {
  const found: Record<string, string> = {};
  const at = (path: string): Buffer => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  for (const bytes of readdirSync(at(dir), { encoding: "buffer" })) {
    const name = Buffer.from(bytes).toString("latin1");
    if (name === ".git") continue;
    const path = dir + name;
    const stat = lstatSync(at(path));
    const mode = stat.mode.toString(8);
    if (stat.isDirectory()) Object.assign(found, { [`${path}/`]: mode }, contents(root, `${path}/`));
    else if (stat.isSymbolicLink()) found[path] = `-> ${readlinkSync(at(path))}`;
    else found[path] = `${mode} ${stat.isFile() ? readFileSync(at(path), "latin1") : ""}`;
  }
  return found;
}

export function collectGarbage(repo: string): void {
  gitSync(repo, "reflog", "expire", "--expire=now", "--all");
  gitSync(repo, "gc", "-q", "--prune=now");
}
