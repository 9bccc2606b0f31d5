import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { systemClock } from "../../src/base/clock";
import { openForge } from "../../src/forge/open";
import { type Gitea, type GiteaUser, startGitea } from "../support/gitea";
import { findProgram } from "../support/programs";
import { cleanEnv, gitSync, makeRepo, scratch } from "../support/scratch";
import { until } from "../support/until";
import { forgeContract, type World } from "./contract";

const program = findProgram("gitea");

describe.skipIf(!program)("Gitea", () => {
  const home = scratch();
  let gitea: Gitea;
  let reviewer: GiteaUser;
  let shared: World;
  let strict: Awaited<ReturnType<typeof makeWorld>>;

  async function makeWorld(name: string) {
    const { path } = await gitea.addRepo(name);
    const api = (method: string, below: string, body?: unknown) => gitea.owner.api(method, path + below, body);
    await api("PUT", "/collaborators/reviewer", { permission: "write" });
    const cwd = makeRepo(`${home.dir}/${name}`);
    gitSync(cwd, "remote", "add", "origin", `${gitea.url}/owner/${name}.git`);
    const open = (user = gitea.owner, clock = systemClock) =>
      openForge({ cwd, clock, env: { ...cleanEnv(home.dir), ...gitea.forgesEnv(home.dir, user) } });
    const branches = new Set(["main"]);
    return {
      api,
      open,
      path,
      forge: await open(),
      withWrongToken: () => open({ ...reviewer, token: "0".repeat(40) }),
      async push(branch: string, file: string, text = "one\ntwo\nthree\n") {
        const target = branches.has(branch) ? { branch } : { branch: "main", new_branch: branch };
        branches.add(branch);
        return (await api("POST", `/contents/${file}`, { ...target, content: btoa(text) })).commit.sha;
      },
      report: (commit: string, context: string, state: string) =>
        api("POST", `/statuses/${commit}`, { context, state }),
      requestChanges: (number: number, file: string, body: string) =>
        reviewer.api("POST", `${path}/pulls/${number}/reviews`, {
          event: "REQUEST_CHANGES",
          body: "See my comment.",
          comments: [{ path: file, new_position: 2, body }],
        }),
    };
  }

  beforeAll(async () => {
    gitea = await startGitea(program as string);
    reviewer = await gitea.addUser("reviewer");
    shared = await makeWorld("shared");
    strict = await makeWorld("strict");
  });
  afterAll(async () => {
    await gitea?.stop();
    home.remove();
  });

  forgeContract(() => shared);

  const openPr = (head: string, base = "main") => strict.forge.createPr({ title: head, body: "", head, base });
  const reaches = (number: number, state: string, forge = strict.forge) =>
    until(`it is ${state}`, async () => (await forge.readMergeability(number)).mergeStateStatus === state);

  test("a conflict is believed only once Gitea has had time to test for it", async () => {
    await strict.push("clash", "same.txt", "ours\n");
    await strict.push("main", "same.txt", "theirs\n");
    const { number } = await openPr("clash");
    const { updated_at } = await strict.api("GET", `/pulls/${number}`);
    const at = (offsetMs: number) =>
      strict.open(gitea.owner, { ...systemClock, now: () => Date.parse(updated_at) + offsetMs });
    expect((await (await at(0)).readPr(number)).mergeable).toBe("UNKNOWN");
    expect(await (await at(3600_000)).readPr(number)).toMatchObject({
      mergeable: "CONFLICTING",
      mergeStateStatus: "DIRTY",
    });
  });

  test("the merge state follows the branch's rules and the PR's dependencies", async () => {
    const { api, forge, push, report, path } = strict;
    await push("guarded", "guarded.txt");
    await push("release/1%#", "release.txt");
    const pr = await openPr("guarded", "release/1%#");
    await api("POST", "/branch_protections", {
      rule_name: "release/*",
      enable_status_check: true,
      status_check_contexts: ["test *", "lint"],
      required_approvals: 1,
      block_on_outdated_branch: true,
    });
    await reaches(pr.number, "BEHIND");
    await forge.updateBranch(pr);
    await reaches(pr.number, "BLOCKED");
    const { headRefOid: head } = await forge.readHeader(pr.number);

    await report(head, "test (linux)", "success");
    await api("POST", `/pulls/${pr.number}/requested_reviewers`, { reviewers: ["reviewer"] });
    expect(await (await strict.open(reviewer)).readPr(pr.number)).toMatchObject({
      rules: { isProtected: true, requiredChecks: ["test (linux)", "lint"], requiredApprovals: 1 },
      reviewDecision: "REVIEW_REQUIRED",
      requestedReviewers: ["reviewer"],
      viewer: { login: "reviewer", permission: "WRITE", canAdminister: false },
    });
    await report(head, "lint", "success");
    await reviewer.api("POST", `${path}/pulls/${pr.number}/reviews`, { event: "APPROVED" });
    await reaches(pr.number, "CLEAN");
    expect(await forge.readPr(pr.number)).toMatchObject({ reviewDecision: "APPROVED", requestedReviewers: [] });
    await report(head, "optional", "warning");
    await reaches(pr.number, "UNSTABLE");

    const issue = await api("POST", "/issues", { title: "First this" });
    await api("POST", `/issues/${pr.number}/dependencies`, { owner: "owner", repo: "strict", index: issue.number });
    await reaches(pr.number, "BLOCKED");
    await expect(forge.merge(pr, { headOid: head })).rejects.toThrow(`depends on #${issue.number}`);
  });

  test("every page of checks is read", async () => {
    const head = await strict.push("many", "many.txt");
    for (let index = 0; index < 52; index++)
      await strict.report(head, `job ${index}`, index === 0 ? "error" : "success");
    const checks = await strict.forge.readChecks(head);
    expect(checks).toHaveLength(52);
    expect(checks.filter(({ conclusion }) => conclusion === "FAILURE")).toMatchObject([{ name: "job 0" }]);
  });

  test("a reply reaches a thread on an older commit, and never submits a pending review", async () => {
    const { api, forge, push } = strict;
    await push("older", "older.txt");
    const pr = await openPr("older");
    await strict.requestChanges(pr.number, "older.txt", "Delete this file.");
    const { sha } = await api("GET", "/contents/older.txt?ref=older");
    await api("DELETE", "/contents/older.txt", { branch: "older", sha });
    await push("older", "newer.txt");
    const [{ id }] = (await forge.readPr(pr.number)).threads;
    expect((await forge.mutateReviews(pr.number, [{ kind: "reply", id, body: "Gone." }])).failed).toEqual([]);

    await api("POST", `/pulls/${pr.number}/reviews`, {
      body: "Draft",
      comments: [{ path: "newer.txt", new_position: 1, body: "Private" }],
    });
    const { failed } = await forge.mutateReviews(pr.number, [{ kind: "reply", id, body: "Again." }]);
    expect(failed[0].message).toContain("pending review");
    expect((await forge.readPr(pr.number)).threads).toMatchObject([{ id, comments: [{}, { body: "Gone." }] }]);
  });

  test("what Gitea cannot do is reported", async () => {
    const [pr] = await strict.forge.listOpenPrs();
    await expect(strict.forge.merge(pr, { headOid: pr.headRefOid, mode: "auto" })).rejects.toMatchObject({
      code: "forge_unsupported",
    });
    expect((await strict.forge.markFilesViewed(pr, ["a"])).failed[0].message).toContain("cannot mark");
    expect((await strict.forge.mutateReviews(pr.number, [{ kind: "minimize", id: "comment-1" }])).failed).toHaveLength(
      1,
    );
  });
});
