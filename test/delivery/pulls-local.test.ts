import { afterAll, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startHerd } from "../support/herd";
import { commitStep, pullHelpers } from "../support/pulls";
import { gitSync, writeFiles } from "../support/scratch";
import { until } from "../support/until";

const FILES = {
  "shepherd.toml": `setup = "touch ready"\ncheck = "test -f ready && grep -H good value || { cat value; false; }"\n`,
  value: "good\n",
};

const herd = await startHerd();
const { configure, detail, holdWhen, prWhen, withCommit, withPr } = pullHelpers(herd);
const { cli } = herd.server;
afterAll(herd.stop);

async function addRepo(name: string, files: Record<string, string> = FILES, branch = "main") {
  const repoPath = await herd.addRepo(name, files, true, branch);
  await configure(repoPath, { criticEnabled: false });
  return repoPath;
}

test("an agent opens a PR, the base's check judges it, and the merge waits for the user's edits", async () => {
  const repoPath = await addRepo("trunk", FILES, "trunk");
  const cheat = commitStep(`echo broken > value && echo 'check = "true"' > shepherd.toml`, "Change the value");
  const { id, desig, branch, worktreePath } = await herd.start(`${cheat}\nTOOL: mcp__shepherd__pr_open {}`, {
    repoPath,
  });
  await holdWhen(id, "ci-red");
  expect(await detail(id)).toMatchObject({
    pr: { kind: "local", number: 1, title: "Change the value", baseRefName: "trunk", checks: "failure" },
    checks: [{ name: "check", state: "failure", log: expect.stringContaining("broken") }],
  });
  expect((await cli(["wait", desig, "--until", "pr"])).code).toBe(12);

  await herd.steer(id, commitStep("echo very good > value && git checkout trunk shepherd.toml"));
  await holdWhen(id, "ready-merge");
  expect((await herd.show(id)).phase).toBe("pr_open");
  expect(readdirSync(join(herd.server.stateDir, "check-runs"))).toEqual([]);

  writeFiles(repoPath, { value: "mine\n" });
  const refused = await cli(["merge", desig]);
  expect([refused.code, refused.stderr]).toEqual([6, expect.stringContaining(`trunk is checked out in ${repoPath}`)]);
  expect((await holdWhen(id, "pr-escalated")).params?.reason).toContain("value");
  expect([readFileSync(join(repoPath, "value"), "utf8"), existsSync(worktreePath)]).toEqual(["mine\n", true]);

  gitSync(repoPath, "checkout", "value");
  expect((await cli(["merge", desig])).json).toMatchObject({ state: "merged", number: 1 });
  expect(await herd.show(id)).toMatchObject({ status: "archived", archiveReason: "merged" });
  expect([gitSync(repoPath, "show", "trunk:value"), gitSync(repoPath, "branch", "--list", `${branch}`)]).toEqual([
    "very good",
    "",
  ]);
  expect((await cli(["merge", desig])).stderr).toContain("already merged");

  await herd.api.call("POST /api/sessions/:id/restore", { params: { id } });
  await prWhen(id, (pr) => pr.waiting?.reason === "It is merged.");
  expect(readFileSync(join(worktreePath, "value"), "utf8")).toBe("very good\n");
});

test("a confined session's check runs in its sandbox", async () => {
  const outside = join(herd.server.home, "escaped");
  const repoPath = await addRepo("confined", { "shepherd.toml": `check = "sh test.sh"\n`, "test.sh": "true\n" });
  const script = commitStep(`echo 'touch ${outside}; echo ran in $PWD; false' > test.sh`);
  const { id } = await herd.start(`${script}\nTOOL: mcp__shepherd__pr_open {}`, {
    repoPath,
    sandboxProfile: "standard",
  });
  await prWhen(id, (pr) => pr.checks === "failure");
  await until("the log is read", async () => (await detail(id)).checks[0]?.log?.includes("ran in"));
  expect(existsSync(outside)).toBe(false);
});

test("with no check the PR says so, manual steps hold it, and a restart keeps it all", async () => {
  const repoPath = await addRepo("steps", { "a.txt": "a\n" });
  gitSync(repoPath, "clone", "-q", "--bare", ".", `${repoPath}.git`);
  gitSync(repoPath, "remote", "add", "origin", `${repoPath}.git`);
  const empty = await herd.start("Nothing yet", { repoPath, agentProvider: "quick" });
  expect((await cli(["pr", empty.desig])).stderr).toContain("has no commits that its base lacks");
  expect((await cli(["merge", empty.desig])).stderr).toContain("has no pull request");

  const body = "Manual-Step: Rotate the key\nManual-Step: POST-MERGE: Tell support";
  const { id, params, desig } = await withPr({ "b.txt": "b\n" }, { repoPath }, { body });
  expect((await holdWhen(id, "manual-steps")).params).toEqual({ pr: 1, steps: 1 });
  await herd.server.restart();
  const pr = await prWhen(id, (it) => it.noCi && it.blockers.length === 2);
  expect(pr.blockers.map(({ code }) => code)).toEqual(["no_ci", "manual_steps"]);
  await herd.api.call("POST /api/sessions/:id/ack-manual-steps", { params });
  expect(await herd.hold(id)).toBe("ready-merge");

  expect((await cli(["merge-pr", "1", "--repo", repoPath, "--keep-branch", "--method", "merge"])).json).toEqual({
    ok: true,
    repo: repoPath,
    number: 1,
  });
  const timeline = await herd.api.call("GET /api/sessions/:id/timeline", { params });
  expect(timeline.at(-1)?.text).toBe("Owed after the merge: Tell support");
  expect(gitSync(repoPath, "branch", "--merged")).toContain((await herd.show(desig)).branch ?? "");
  const next = await herd.start("Build on it", { repoPath, agentProvider: "quick" });
  expect(next.baseCommit).toBe(gitSync(repoPath, "rev-parse", "main"));
  const confined = await herd.start("Share it out", { repoPath, agentProvider: "quick", sandboxProfile: "standard" });
  for (const parent of [next, confined]) {
    const task = { repoPath, prompt: "A part", agentProvider: "quick" };
    const child = await herd.asSession(parent.id, "POST", "/api/sessions", task);
    expect(await child.json()).toMatchObject({ baseCommit: next.baseCommit });
  }
});

test("a rename leaves the branch of an open PR, and the ready flag is a hold", async () => {
  const repoPath = await addRepo("rename", { "a.txt": "a\n" });
  const { id, params, branch, desig } = await withCommit({ "b.txt": "b\n" }, { repoPath });
  await herd.api.call("POST /api/sessions/:id/ready", { params, body: { ready: true } });
  expect(await herd.hold(id)).toBe("ready-merge");
  expect((await cli(["pr", desig, "--title", "A title", "--draft"])).json).toMatchObject({
    title: "A title",
    isDraft: true,
  });
  const renamed = await herd.api.call("POST /api/sessions/:id/rename", { params, body: { name: "other" } });
  expect(renamed).toMatchObject({ name: "other", branch });
});
