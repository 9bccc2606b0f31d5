import { existsSync, readdirSync, rmSync } from "node:fs";
import { openForge } from "../../forge/open";
import { usageFault } from "../exit";
import { currentBranch, type Host, readReference } from "../session";
import { StateDir } from "./state";

export type CleanVariant = "pr" | "branch" | "current" | "repo" | "all";

export interface CleanResult {
  ok: true;
  variant: CleanVariant;
  dryRun: boolean;
  base: string;
  target: string;
  /** In a dry run, what would be. */
  deleted: string[];
  /** What was not there. */
  skipped: string[];
}

/** Removes local state. It sends no request. */
export async function clean(
  host: Host,
  variant: CleanVariant,
  value: string | undefined,
  dryRun: boolean,
): Promise<CleanResult> {
  if (value !== undefined && variant !== "pr" && variant !== "branch")
    throw usageFault(`clean ${variant} takes no argument.`);
  const state = new StateDir(host.cwd, host.env);
  const { target, paths } = await locate(host, state, variant, value);
  const deleted = paths.filter((path) => existsSync(path));
  if (!dryRun) for (const path of deleted) rmSync(path, { recursive: true, force: true });
  const skipped = paths.filter((path) => !deleted.includes(path));
  return { ok: true, variant, dryRun, base: state.base, target, deleted, skipped };
}

async function locate(
  { cwd, env }: Host,
  state: StateDir,
  variant: CleanVariant,
  value: string | undefined,
): Promise<{ target: string; paths: string[] }> {
  if (variant === "all") return { target: state.base, paths: Object.values(state.folders) };
  const reference = variant === "pr" && value !== undefined ? readReference(value) : null;
  const { repo } = await openForge({ cwd, env, repo: reference?.repo });
  const dir = reference ? state.prDir(repo, reference.number) : state.repoDir(repo);
  if (reference || variant === "repo") return { target: dir, paths: [dir] };

  const branch = value ?? (await currentBranch(cwd));
  const numbers = existsSync(dir) ? readdirSync(dir).map(Number) : [];
  const paths = numbers.filter((number) => state.branchOf(repo, number) === branch).map((it) => state.prDir(repo, it));
  return { target: paths[0] ?? dir, paths };
}
