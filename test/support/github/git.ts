// Puts real git behind a repository of the stand-in.
//
//   const hosted = hostOnGitHub(github, checkout, { ci: (commit) => [{ name: "test" }] });
//
// The checkout's remote reads https://github.com/owner/repo.git, and git rewrites that to a bare repository beside it.
// Before each request, open PRs follow their branches: head, base, conflicts, checks and merge state.
import { gitSync } from "../scratch";
import type { GitHub } from "./server";
import type { CheckSpec, Pr } from "./state";

export interface HostOptions {
  name?: string;
  remote?: string;
  /** The first checks of a PR's head, or of a merge. Change `repo.commitChecks[commit]` afterwards. */
  ci?: (commit: string, bare: string) => CheckSpec[];
}

const bares = new WeakMap<object, string>();

export function hostOnGitHub(github: GitHub, checkout: string, options: HostOptions = {}) {
  const { name = "owner/repo", remote = "origin", ci = () => [] } = options;
  const [bare, url] = [`${checkout}.${name.replace("/", "-")}.git`, `https://github.com/${name}.git`];
  gitSync(checkout, "clone", "-q", "--bare", ".", bare);
  gitSync(checkout, "config", `url.${bare}.insteadOf`, url);
  gitSync(checkout, "remote", "add", remote, url);
  gitSync(checkout, "fetch", "-q", remote);
  gitSync(checkout, "remote", "set-head", remote, "--auto");
  const git = (...args: string[]) => gitSync(bare, ...args);
  const repo = github.repo(name);
  const bareOf = (pr: Pr) => bares.get(github.repo(pr.headRepo ?? name)) ?? bare;
  bares.set(repo, bare);

  const compared = new Map<string, { tree: string | null; isBehind: boolean; commitCount: number }>();
  function compare({ number, headSha, baseSha, headRef }: Pr, from: string) {
    const key = `${number} ${headSha} ${baseSha}`;
    if (!compared.has(key)) {
      git("fetch", "-q", from, `+refs/heads/${headRef}:refs/pull/${number}/head`);
      const [behind, ahead] = git("rev-list", "--left-right", "--count", `${baseSha}...${headSha}`).split("\t");
      const merge = Bun.spawnSync(["git", "merge-tree", "--write-tree", baseSha, headSha], { cwd: bare });
      const tree = merge.success ? merge.stdout.toString().trim() : null;
      compared.set(key, { tree, isBehind: behind !== "0", commitCount: Number(ahead) });
    }
    return compared.get(key)!;
  }

  function readBranches(of: string) {
    const lines = gitSync(of, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads").split("\n");
    return Object.fromEntries(lines.map((line) => line.split(" ")));
  }

  function stateOf(pr: Pr, isBehind: boolean) {
    const { requiresStrictStatusChecks, requiredStatusCheckContexts = [] } = repo.protection ?? {};
    const passes = (check: CheckSpec) =>
      (check.status ?? "COMPLETED") === "COMPLETED" && (check.state ?? check.conclusion ?? "SUCCESS") === "SUCCESS";
    const isMet = (context: string) => pr.checks.some((check) => check.name === context && passes(check));
    if (pr.draft) return "DRAFT";
    if (requiresStrictStatusChecks && isBehind) return "BEHIND";
    if (!(requiredStatusCheckContexts as string[]).every(isMet)) return "BLOCKED";
    return pr.checks.every(passes) ? "CLEAN" : "UNSTABLE";
  }

  function sync() {
    repo.branches = readBranches(bare);
    for (const pr of repo.prs.filter(({ state }) => state === "OPEN")) {
      const head = (bareOf(pr) === bare ? repo.branches : readBranches(bareOf(pr)))[pr.headRef];
      if (!head) continue;
      Object.assign(pr, { headSha: head, baseSha: repo.branches[pr.baseRef] });
      const { tree, isBehind, commitCount } = compare(pr, bareOf(pr));
      // A PR in conflict gets no CI.
      if (tree) repo.commitChecks[head] ??= ci(head, bare);
      pr.checks = repo.commitChecks[head] ?? [];
      pr.commitCount = commitCount;
      pr.mergeable = tree ? "MERGEABLE" : "CONFLICTING";
      pr.mergeStateStatus = tree ? stateOf(pr, isBehind) : "DIRTY";
    }
  }

  const commit = (pr: Pr, parents: string[], message: string) =>
    git(
      "commit-tree",
      compare(pr, bareOf(pr)).tree ?? "",
      ...parents.flatMap((parent) => ["-p", parent]),
      "-m",
      message,
    );
  repo.git = {
    sync,
    createRef: (ref, oid) => void git("update-ref", ref, oid),
    update(pr) {
      const updated = commit(pr, [pr.headSha, pr.baseSha], `Merge ${pr.baseRef}`);
      git("push", "-q", bareOf(pr), `${updated}:refs/heads/${pr.headRef}`);
      sync();
    },
    merge(pr, method) {
      const merged = commit(
        pr,
        method === "MERGE" ? [pr.baseSha, pr.headSha] : [pr.baseSha],
        `${pr.title} (#${pr.number})`,
      );
      git("update-ref", `refs/heads/${pr.baseRef}`, merged, pr.baseSha);
      repo.commitChecks[merged] ??= ci(merged, bare);
      return merged;
    },
  };
  sync();
  return { repo, bare, git };
}
