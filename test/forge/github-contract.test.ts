import { afterAll, describe } from "bun:test";
import { startGitHub } from "../support/github/server";
import { fakeSha } from "../support/github/state";
import { cleanEnv } from "../support/scratch";
import { forgeContract, type World } from "./contract";
import { openGitHub } from "./open-github";

const github = startGitHub();
const repo = github.repo("owner/repo", { collaborators: { reviewer: "WRITE" } });
const filesOf: Record<string, { path: string }[]> = {};

/** The stand-in has no git, so this does to PRs what a push or a status would. */
function syncPrs() {
  for (const pr of repo.prs) {
    pr.headSha = repo.branches[pr.headRef];
    pr.checks = repo.commitChecks[pr.headSha];
    pr.files = filesOf[pr.headRef];
  }
}
github.inject({ before: syncPrs });

const world: World = {
  forge: await openGitHub(github),
  withWrongToken: () => openGitHub(github, { env: { ...cleanEnv("/nonexistent"), ...github.env, GH_TOKEN: "wrong" } }),
  async push(branch, path) {
    const commit = fakeSha(`${branch} ${path}`);
    repo.branches[branch] = commit;
    repo.commitChecks[commit] = [];
    filesOf[branch] = [...(filesOf[branch] ?? []), { path }];
    return commit;
  },
  async report(commit, name, state) {
    const others = repo.commitChecks[commit].filter((check) => check.name !== name);
    repo.commitChecks[commit] = [...others, { kind: "commit_status", name, state: state.toUpperCase() }];
  },
  async requestChanges(number, path, body) {
    const pr = repo.prs.find((candidate) => candidate.number === number);
    pr?.reviews.push({ id: `PRR_${number}`, state: "CHANGES_REQUESTED" });
    pr?.threads.push({
      id: `PRRT_${number}`,
      path,
      line: 2,
      reviewId: `PRR_${number}`,
      comments: [{ id: `PRRC_${number}`, body }],
    });
  },
};

afterAll(github.stop);
describe("GitHub", () => forgeContract(() => world));
