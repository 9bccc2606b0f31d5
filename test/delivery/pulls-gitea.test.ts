import { expect, test } from "bun:test";
import { startGitea } from "../support/gitea";
import { startHerd } from "../support/herd";
import { findProgram } from "../support/programs";
import { pullHelpers, WEBHOOK_SECRET } from "../support/pulls";
import { gitSync, scratch } from "../support/scratch";
import { until } from "../support/until";

const program = findProgram("gitea");

test.skipIf(!program)("on Gitea: open, a signed webhook, a review of a PR with no session, and the merge", async () => {
  using folder = scratch();
  const gitea = await startGitea(program ?? "");
  await using _stop = { [Symbol.asyncDispose]: gitea.stop };
  const { path, pushUrl } = await gitea.addRepo("sample");
  const call = (method: string, below: string, body?: unknown) => gitea.owner.api(method, path + below, body);
  await using herd = await startHerd({
    env: { ...gitea.forgesEnv(folder.dir), SHEPHERD_WEBHOOK_SECRET: WEBHOOK_SECRET },
  });
  const { configure, prWhen, withPr } = pullHelpers(herd);
  gitSync(herd.repo, "remote", "add", "origin", pushUrl);
  gitSync(herd.repo, "push", "-qf", "origin", "main");
  const config = { url: `${herd.server.url}/api/webhooks/forge`, content_type: "json", secret: WEBHOOK_SECRET };
  await call("POST", "/hooks", { type: "gitea", active: true, events: ["pull_request"], config });

  const { id, desig, pr, branch } = await withPr({ "a.txt": "a\n" });
  expect(pr).toMatchObject({ kind: "gitea", url: `${gitea.url}/owner/sample/pulls/1`, checks: "none", noCi: false });
  await call("PATCH", "/pulls/1", { title: "Renamed outside" });
  // Sooner than the watcher's next round.
  await until(
    "the webhook shows it",
    async () => (await herd.api.call("GET /api/git"))[id]?.title === "Renamed outside",
    20_000,
  );

  const { commit } = await call("POST", "/contents/b.txt", {
    branch: "main",
    new_branch: "theirs",
    content: btoa("b\n"),
  });
  await call("POST", `/statuses/${commit.sha}`, { context: "test", state: "success" });
  await call("POST", "/pulls", { title: "Theirs", head: "theirs", base: "main" });
  herd.model.role("critic", { summary: "One gap.", findings: [{ file: "b.txt", text: "Explain b." }] });
  await configure(herd.repo, { criticAllPrs: true });
  const comment = await until("the verdict is posted", async () => (await call("GET", "/issues/2/comments"))[0]);
  expect(comment.body).toMatch(/^<!-- shepherd-critic -->[^]*- b\.txt: Explain b\./);

  await prWhen(id, (it) => it.mergeable);
  expect((await herd.server.cli(["merge", desig])).json).toMatchObject({ state: "merged" });
  expect((await herd.show(id)).archiveReason).toBe("merged");
  expect(gitSync(herd.repo, "ls-remote", "--heads", "origin", `${branch}`)).toBe("");
});
