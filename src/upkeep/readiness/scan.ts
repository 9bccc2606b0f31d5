// A repository's readiness, from the files that git tracks in its main checkout.
import { join } from "node:path";
import { readTextFile } from "../../base/files";
import { git } from "../../base/git";
import { statOf } from "../../herd/worktree/disk";
import type { Readiness } from "../wire";
import { CHECKS } from "./checks";

const MANIFESTS = [
  ["js-ts", "package.json"],
  ["rust", "Cargo.toml"],
] as const;
/** Files that name the tools in use. */
const TELLING =
  /^([^/]+\/){0,2}(package\.json|Cargo\.toml)$|^(\.husky|\.githooks|\.ci|\.\w+\/workflows)\/|^(\.?lefthook\.|\.pre-commit-config\.|Makefile$|[jJ]ustfile$)/;
const LOCKFILES = { "bun.lock": "bun", "bun.lockb": "bun", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn" };
const MAX_EVIDENCE = 3;
const MAX_FILE_BYTES = 1 << 20;

export async function scanReadiness(repoPath: string): Promise<Readiness> {
  const paths = (await git(repoPath, ["ls-files", "-z"])).split("\0").filter((path) => !path.includes("node_modules/"));
  const telling = paths.filter((path) => TELLING.test(path));
  const [ecosystem = null] =
    MANIFESTS.find(([, name]) => telling.includes(name)) ??
    MANIFESTS.find(([, name]) => telling.some((path) => path.endsWith(`/${name}`))) ??
    [];
  const texts = telling.flatMap((path) => {
    const stat = statOf(join(repoPath, path));
    return stat?.isFile() && stat.size < MAX_FILE_BYTES
      ? [{ path, text: readTextFile(join(repoPath, path)) ?? "" }]
      : [];
  });
  const lockfile = Object.entries(LOCKFILES).find(([name]) => paths.some((path) => `/${path}`.endsWith(`/${name}`)));
  const tool = ecosystem === "rust" ? "cargo" : (lockfile?.[1] ?? "npm");
  const all = CHECKS.flatMap(({ id, label, weight, paths: shape, words, advice: [forJs, forRust] }) => {
    const advice = ecosystem === "rust" ? forRust : forJs;
    if (!advice) return [];
    const named = texts.filter(({ text }) => words?.test(text)).map(({ path }) => path);
    const evidence = [...new Set([...paths.filter((path) => shape?.test(path)), ...named])].slice(0, MAX_EVIDENCE);
    const prompt = `${advice}. This repository uses ${tool}; prefer the tools that it has. Run what you add, and make it pass.`;
    return [{ id, label, weight, evidence, present: evidence.length > 0, prompt }];
  });
  const checks = ecosystem ? all : [];
  const gaps = checks.filter(({ present }) => !present);
  const weigh = (some: typeof all): number => some.reduce((sum, { weight }) => sum + weight, 0);
  const lines = gaps.map(({ prompt }) => `- ${prompt.split(". ")[0]}.\n`).join("");
  return {
    applicable: ecosystem !== null,
    ecosystem,
    score: ecosystem ? Math.round(100 * (1 - weigh(gaps) / weigh(checks))) : 0,
    checks,
    hasAgentInstructions: all.some(({ id, present }) => id === "agent_instructions" && present),
    claudeMd: lines && `## Guardrails to add\n\nThis repository uses ${tool}.\n\n${lines}`,
  };
}
