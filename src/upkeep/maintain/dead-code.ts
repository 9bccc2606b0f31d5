// The one fix that needs no judgement: knip's own removal of unused exports. Any gate that fails throws.
import { join } from "node:path";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { git } from "../../base/git";
import { run } from "../../base/subprocess";
import { borrowedMounts, keepGitDir, makeCheckout, readPatch } from "../../delivery/jobs/checkout";
import { folderCell } from "../../herd/confinement/cells";
import { confineProgram } from "../../herd/confinement/confine";
import { repoProfile } from "../../herd/confinement/settings";
import type { Herd } from "../../herd/herd";
import { agentEnvironment } from "../../herd/sessions/environment";
import { temporaryDir } from "../../herd/worktree/disk";
import { readRepoFile } from "../../herd/worktree/repo-file";

const STEP_TIMEOUT_MS = 15 * 60_000;
const FIXABLE = "exports,types";
/** The checkout's own copies, so that the versions are those of its CI. */
const KNIP = `node_modules/.bin/knip --no-progress --include ${FIXABLE}`;
const TYPE_CHECK = "node_modules/.bin/tsc --noEmit --listFiles";
const INSTALL = "npm ci --ignore-scripts --no-audit --no-fund";
const MANIFEST = /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|bun\.lockb?|yarn\.lock|pnpm-lock\.yaml)$/;

const Findings = z.array(z.unknown()).default([]);
const Report = z.object({ issues: z.array(z.object({ exports: Findings, types: Findings })) });

type Shell = (step: string, command: string) => Promise<string>;

interface Place {
  repoPath: string;
  cwd: string;
  dir: string;
  hosts?: string[];
}

function shellIn(herd: Herd, place: Place, signal: AbortSignal): Shell {
  const { repoPath, cwd } = place;
  return async (step, command) => {
    const profile = herd.context.settings.get(repoProfile, repoPath);
    const cell = await folderCell({ ...place, profile, writable: cwd !== repoPath });
    const mounts = [...cell.mounts, ...borrowedMounts(repoPath)];
    const program = { argv: ["/bin/sh", "-c", command], env: { ...agentEnvironment(herd.context), CI: "true" } };
    const { argv, env } = await confineProgram(herd, { ...cell, mounts }, program);
    const { code, stdout, stderr } = await run(argv, { cwd, env, signal, timeoutMs: STEP_TIMEOUT_MS });
    if (code === 0) return stdout;
    throw gate(`${step} failed: ${(stderr.trim() || stdout.trim()).slice(0, 400)}`);
  };
}

const gate = (message: string): Fault => new Fault(409, "gate_failed", message);

async function countFindings(shell: Shell): Promise<number> {
  const { issues } = Report.parse(JSON.parse(await shell("knip", `${KNIP} --reporter json --no-exit-code`)));
  return issues.reduce((sum, { exports, types }) => sum + exports.length + types.length, 0);
}

export async function measureDeadCode(herd: Herd, repoPath: string, signal: AbortSignal): Promise<number> {
  await using scratch = await temporaryDir(join(herd.context.stateDir, "upkeep"));
  return await countFindings(shellIn(herd, { repoPath, cwd: repoPath, dir: scratch.path }, signal));
}

/** Null when a fresh checkout of `commit` has nothing to fix. */
export async function fixDeadCode(
  herd: Herd,
  repoPath: string,
  commit: string,
  signal: AbortSignal,
): Promise<{ findings: number; files: string[]; patch: string } | null> {
  await using scratch = await temporaryDir(join(herd.context.stateDir, "upkeep"));
  const [cwd, gitDir] = [join(scratch.path, "checkout"), join(scratch.path, "git")];
  const { setup = INSTALL, hosts } = await readRepoFile(repoPath, commit);
  await makeCheckout(cwd, repoPath, commit);
  await keepGitDir(cwd, gitDir);
  const shell = shellIn(herd, { repoPath, cwd, dir: scratch.path, hosts }, signal);
  // Without its dependencies knip cannot follow imports, and takes live code for dead.
  await shell("The install", setup);
  const findings = await countFindings(shell);
  if (findings === 0) return null;
  await shell("The fix", `${KNIP} --fix --fix-type ${FIXABLE} --no-exit-code`);
  const patch = await readPatch(cwd, gitDir);
  const changed = await git(cwd, ["diff-index", "--cached", "--name-only", "-z", "HEAD"], { env: { GIT_DIR: gitDir } });
  const files = changed.split("\0").filter(Boolean);
  const manifest = files.find((path) => MANIFEST.test(path));
  if (manifest) throw gate(`The fix touched ${manifest}.`);
  const checked = (await shell("The type check", TYPE_CHECK)).split("\n");
  const unchecked = files.find((path) => !checked.some((line) => line.endsWith(`/checkout/${path}`)));
  if (unchecked) throw gate(`The fix touched ${unchecked}, which the type check does not cover.`);
  if ((await countFindings(shell)) > 0) throw gate("Findings remain after the fix.");
  return { findings, files, patch };
}
